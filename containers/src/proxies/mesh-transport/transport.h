/* Steady multigroup transport with isotropic scattering, by source iteration. In an iteration all ranks sweep
 * at once, each from the fluxes that its neighbours gave in the last. */
#pragma once

#include "boundary.h"
#include "cells.h"
#include "order.h"

/* Cross sections are per mean cell edge. A group scatters into itself and into the next. */
typedef struct {
    double total[MAX_GROUPS], within[MAX_GROUPS], onward[MAX_GROUPS];
    double emission[MAX_GROUPS];
} material;

/* Fields are [corner][group]. */
typedef struct {
    const mesh *part;
    material medium;
    int directions, groups;
    double (*direction)[3], *weight;
    order *orders;
    double **ring_flux; /* [direction]: of its order's lagged rows */
    boundary edge;
    double *strength; /* [corner]: multiplies the emission; 1 at first */
    double *phi, *source;
    int teams;           /* threads that sweep */
    double **psi, **sum; /* each one's angular flux, and its part of the next phi */
} transport;

/* `angles` counts the directions in each octant. */
transport transport_create(const mesh *part, const material *medium, int angles, int groups);
void transport_free(transport *problem);

/* Back to no flux, as at first, but for what enters at walls. */
void transport_forget(transport *problem);
/* Collective. Returns the last iteration's largest change in phi, over the largest phi. */
double transport_solve(transport *problem, int iterations);
