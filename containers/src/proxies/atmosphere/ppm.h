/* Conservative, monotone transport along LANES lines of cells at once, by the piecewise-parabolic method with
 * mass as the coordinate. It serves along circles, along meridians, and down columns for the remap. */
#pragma once

#include "sphere.h"

typedef enum {
    CIRCULAR,
    CLOSED, /* nothing crosses the ends */
    GIVEN,  /* the caller fills GHOSTS values, and one mass, beyond each end */
} line_ends;

typedef struct {
    int cells;
    vector *mass;
    vector *flux; /* the mass that moves from cell i - 1 to cell i, for i from 0 to `cells` */
    vector *values[MOST_TRACERS + 1];
    vector *moved, *share, *per_new_mass, *memory;
} line;

/* For one thread. */
line line_create(int cells, int fields);
void line_free(line *along);

/* Updates `mass` and the first `fields` of `values`. Where more than a cell would leave a cell, a line moves
 * in several equal passes, which GIVEN ends don't allow. Returns whether it could be done; if not, as when a
 * cell would be emptied, the result means nothing. */
bool line_transport(const line *along, int fields, line_ends ends);
