/* The timed problem: a sheared wind over a lattice of light and heavy blobs, and of heaters and coolers.
 * Blobs are about 16 cells wide on any grid, so a cell's work is the same at every size. */
#pragma once

#include "flow.h"

typedef struct {
    double mass, kinetic_energy, tracer_variance; /* each a mean over the cells */
    double tracer_excess;                         /* how far the tracer strays from between 0 and 1 */
} totals;

/* Both are collective. */
flow plumes_create(const sd_grid *grid);
totals totals_of(const flow *fluid);
