/* Horizontal transport of the tracers. It runs once per step, with the mass fluxes that the dynamics has
 * summed over its substeps. */
#pragma once

#include "sphere.h"

/* Before the substeps: notes each cell's mass, and clears the fluxes. */
void tracers_begin(const sphere *globe);

/* One sweep of each kind follows them. Each returns whether it could be done. The `last` expresses the
 * tracers against the dynamics' own thickness, so a constant stays constant only if the two agree. */
bool tracers_sweep_circles(const sphere *globe, bool last);
/* The ghost rows of the tracers and of `mass` must be current. */
bool tracers_sweep_meridians(const sphere *globe, bool last);
