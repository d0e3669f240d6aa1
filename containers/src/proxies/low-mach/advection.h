/* Godunov's method of second order: limited straight lines in the cells, and the upwind value at a face. */
#pragma once

#include "flow.h"

/* to = (1 - weight) to + weight (from + dt x what advection, buoyancy and the forces do to `from`). */
void advect(const flow *fluid, double *const from[VARIABLES], double *const to[VARIABLES], double dt,
            double weight);

/* Collective. A step short enough that advection makes no new extreme. */
double stable_step(const flow *fluid);
