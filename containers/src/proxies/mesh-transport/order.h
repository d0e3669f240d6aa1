/* The sweep order of a rank's cells for one direction: each cell comes after the cells that flow into it.
 *
 * Where faces are not flat, cells can flow into each other in a cycle, which the code calls a ring. A ring is
 * broken by lagging: one of its cells is solved early, and takes the missing inflow from the previous
 * iteration. */
#pragma once

#include "mesh.h"

typedef struct {
    int *cells;
    int lagged_count, *lagged_rows; /* corners that are read before they are solved */
} order;

order order_create(const mesh *part, const double direction[3]);
void order_free(order *sequence);
