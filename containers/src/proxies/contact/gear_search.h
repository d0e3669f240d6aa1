/* The workload `contact-search`: the proximity search alone, on turning gears. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Collective. Runs, checks and reports. `total` counts the gears of all ranks. */
void gear_search_run(int64_t total, int detail, int steps, bool exhaustive);
