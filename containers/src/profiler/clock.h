/* Time in ticks: the cycle counter where it can be trusted, and otherwise nanoseconds of the system clock. */
#pragma once

#include "interpose.h"

extern bool clock_counts_cycles;

uint64_t monotonic_ns(void);
void clock_start(void);

/* Measured against the system clock over all the time since clock_start. */
double clock_ns_per_tick(void);

HOT uint64_t ticks(void)
{
#ifdef __x86_64__
    if (__builtin_expect(clock_counts_cycles, 1))
        return __builtin_ia32_rdtsc();
#endif
    return monotonic_ns();
}
