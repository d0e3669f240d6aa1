/* The pipelined sweep of Koch, Baker and Alcouffe. For each octant, group and chunk of x, a rank receives
 * two faces from upwind, sweeps the chunk and sends two faces downwind, by blocking Recv and Send.
 *
 * Threads take a group each. The main thread passes the messages of them all, which are the same whatever
 * the number of threads. */
#pragma once

#include "cells.h"

typedef struct {
    const problem *p;
    int lanes; /* groups under way at once: the same on every rank, or their messages would cross */
    workspace *work;
    int face_values[3];
    int neighbors[3][2]; /* [axis][below, above] */
} wavefront;

/* The angular flux that enters the box at a point on a wall. */
typedef double inflow_function(const void *context, int group, const double position_cm[3],
                               const double direction[3]);

typedef struct {
    const int *groups;
    int count;
    bool fixup, closing;
    inflow_function *inflow; /* vacuum if left out */
    const void *context;
} sweep_order;

/* Collective. */
wavefront wavefront_create(const problem *p);
void wavefront_free(wavefront *w);

/* Collective. Turns the groups' `source` into their `flux`. A closing sweep returns the rate at which
 * particles leave through this rank's part of the walls, per cell volume. */
double wavefront_sweep(const wavefront *w, const sweep_order *order);
