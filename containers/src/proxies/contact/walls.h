/* The workload `contact`: two walls of bricks collide. */
#pragma once

#include <stdint.h>

/* Collective. Runs, checks and reports. `total` counts the bricks of all ranks. */
void walls_run(int64_t total, const int elements[3], int steps, int collisions);
