/* Finds what recurs at a steady interval among one core's detours. It needs no MPI. */
#pragma once

#include <stddef.h>

typedef struct {
    double start, length; /* seconds */
} detour;

typedef struct {
    double period, mean_length; /* seconds */
} periodic_source;

/* `detours` are in order of time, within `duration` from 0; those that a source explains are removed. Gives
 * up to `most` sources, looking among the longest detours first, and returns how many. */
int find_periods(detour detours[], size_t count, double duration, periodic_source sources[], int most);
