/* The time step of a dimension-split run, and the order of its sweeps. */
#pragma once

#include <math.h>
#include <stdbool.h>

#include "phases.h"
#include "program.h"

/* Start it at zero. The first step is then of no length: it only finds the signal speeds. */
typedef struct {
    double time, step; /* `step` is the next one's length */
    int steps;
} gas_clock;

/* Sweeps go x y z, then z y x, which makes the splitting second-order. */
static inline int gas_clock_axis(const gas_clock *clock, int turn)
{
    return clock->steps % 2 ? 2 - turn : turn;
}

/* Collective. Ends a step in which this rank's fastest signal crossed `fastest` cells in unit time. That is
 * a step old when it is used, so steps start short and grow slowly. */
static inline void gas_clock_tick(gas_clock *clock, double fastest)
{
    const double courant = 0.6, first_share = 0.3, growth = 1.25;
    sd_phase_begin("reduce");
    double longest = courant / sd_max(fastest);
    sd_phase_end("reduce");
    clock->time += clock->step;
    clock->step = clock->steps++ ? fmin(longest, growth * clock->step) : first_share * longest;
}

/* Whether a check should step on; it shortens the last step. A broken run's steps may shrink without end,
 * so their number is bounded. */
static inline bool gas_clock_before(gas_clock *clock, double end)
{
    clock->step = fmin(clock->step, end - clock->time);
    return clock->time < end * (1 - 1e-12) && clock->steps < 100 + 20 * end;
}
