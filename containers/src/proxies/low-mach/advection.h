/* Advection by Godunov's method, of second order. Each variable is taken to vary linearly within a cell, with
 * its slope limited so that it adds no new extremum. The flux through a face uses the value on the upwind
 * side. */
#pragma once

#include "flow.h"

/* to = (1 - weight) to + weight (from + dt x what advection, buoyancy and the forces do to `from`). */
void advect(const flow *fluid, double *const from[VARIABLES], double *const to[VARIABLES], double dt,
            double weight);

/* Collective. A step short enough that advection makes no new extreme. */
double stable_step(const flow *fluid);
