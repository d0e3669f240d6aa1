/* The order in which to solve a rank's cells for one direction: each after those that feed it.
 *
 * Faces that are not flat let cells feed each other in a ring. A ring is broken by lagging: a cell goes
 * early, and takes some of its inflow from the last iteration. */
#pragma once

#include "mesh.h"

typedef struct {
    int *cells;
    int lagged_count, *lagged_rows; /* corners that are read before they are solved */
} order;

order order_create(const mesh *part, const double direction[3]);
void order_free(order *sequence);
