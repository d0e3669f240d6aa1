/* The phases of a rank, and its wall time inside and outside MPI in each. A phase holds for all threads. */
#pragma once

#include "clock.h"
#include "tables.h"

enum { PHASE_NAME_BYTES = 64 };

struct phase {
    char name[PHASE_NAME_BYTES];
    bool confirmed; /* It was left by the name that it was entered by. */
    int parent;
    uint64_t ticks;
};

extern struct phase phases[MAX_PHASES];
extern int phase_count;
extern _Atomic int current_phase;

/* The program has MPI_THREAD_MULTIPLE, so calls may overlap. */
extern bool concurrent;

void phases_start(uint64_t now);
void phases_stop(uint64_t now);
void phase_control(int level, word maybe_name);

/* A phase that was never confirmed counts as part of the one around it. */
const char *phase_name(int phase);

/* Overlapping calls count once towards a rank's time in MPI. One word holds how many threads are inside and
 * since when, so that both change together. The last thread out takes the credit. */
enum { INSIDE_BITS = 12, INSIDE_MASK = (1 << INSIDE_BITS) - 1 };
extern _Atomic uint64_t occupancy;

HOT void credit_occupancy(uint64_t state, uint64_t now)
{
    int64_t elapsed = (int64_t)((now << INSIDE_BITS) - (state & ~(uint64_t)INSIDE_MASK));
    if (elapsed > 0)
        this_thread->occupied[current_phase] += (uint64_t)elapsed >> INSIDE_BITS;
}

HOT uint64_t occupy(void)
{
    uint64_t state = occupancy, now;
    do
        now = ticks();
    while (!atomic_compare_exchange_weak(&occupancy, &state,
                                         state & INSIDE_MASK ? state + 1 : now << INSIDE_BITS | 1));
    return now;
}

HOT void vacate(uint64_t now)
{
    uint64_t state = occupancy--;
    if ((state & INSIDE_MASK) == 1)
        credit_occupancy(state, now);
}
