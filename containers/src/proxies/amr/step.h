#pragma once

#include "mesh.h"

/* All are collective. */

/* One time step, of the same length at every level. If `marking`, each leaf is also told the level that it
 * wants. */
void take_step(mesh *grid, bool marking);
/* The same, and every few steps a regridding that follows the flow. */
void take_adaptive_step(mesh *grid);
/* Fills a new mesh, and refines it where the flow needs it. */
void start_flow(mesh *grid, const gas_flow *flow);
