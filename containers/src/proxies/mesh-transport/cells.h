/* Simple corner balance: the sweep of one direction through a rank's cells.
 *
 * In each corner, outflow less inflow plus collisions equals the source. An outer facet carries the flux of
 * the corner upstream of it, and an inner one the mean of its two corners'. That couples a cell's corners. */
#pragma once

#include "mesh.h"
#include "vector.h"

/* Of a cell, direction and group: 16 for the diagonal, 24 for 12 inflows, 112 to eliminate the even corners,
 * 62 to solve for the odd, 28 to substitute back and 16 for the scalar flux. A division counts as one. */
enum { FLOPS_PER_CELL = 258 };
enum { MAX_GROUPS = 256 };

/* Arrays are [row][group], with the groups in whole vectors. */
typedef struct {
    const mesh *part;
    int groups;
    const double *total;  /* [group]: the cross section */
    const double *source; /* times the corner's volume */
    double *psi;          /* the angular flux; rows that come from elsewhere must be filled in */
    double *phi;          /* gains psi times the direction's weight */
} fields;

void cells_sweep(const fields *on, const int sequence[], const double direction[3], double weight);

static inline void copy_row(double to[], size_t to_row, const double from[], size_t from_row, int groups)
{
    for (int group = 0; group < groups; group += LANES)
        *(vector *)(to + to_row * groups + group) = *(const vector *)(from + from_row * groups + group);
}
