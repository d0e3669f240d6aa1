/* A rank's part of a mesh of distorted hexahedra, numbered at random and known only by its tables.
 *
 * A cell is cut into eight corners, one at each vertex. Bit d of a corner's number is set on the cell's far
 * side along its axis d. A corner has three outer facets, which are quarters of the cell's faces, and three
 * inner ones, which it shares with other corners of the cell. Faces are not flat, so each facet has its own
 * normal. Lengths are in mean cell edges. */
#pragma once

#include "common.h"

enum { CORNERS = 8, OUTER = 24, INNER = 12, FACETS = 40 /* both, in whole vectors */, SIDES = 6 };

/* Outer facet CORNERS x axis + corner points out of the cell. Inner facet OUTER + 4 x axis + i points from
 * the corner even_corner(i) to its neighbour along that axis. */
typedef struct {
    double area[3][FACETS]; /* area times normal */
    double volume[CORNERS];
    int beyond[OUTER]; /* the row across each outer facet */
} cell;

/* The outer facets on one side of the rank's part, as OUTER x cell + facet, in the neighbour's order. */
typedef struct {
    int rank; /* MPI_PROC_NULL at a wall */
    int count, *facets;
} side;

/* A flux has a row for each corner, CORNERS x cell + corner; then one for each facet on a side; then one of
 * zeros. */
typedef struct {
    sd_grid grid;
    int cells, corners, zero_row;
    cell *cell;
    double (*vertex)[3]; /* of each corner */
    side sides[SIDES];   /* 2d is the near side along axis d, and 2d + 1 the far */
} mesh;

/* The four corners with an even number of bits set touch only the four others. */
static inline int even_corner(int i)
{
    return 2 * i + (i == 1 || i == 2);
}

static inline int corner_of(int facet)
{
    return facet / OUTER * CORNERS + facet % CORNERS;
}

/* What a unit flux along `direction` carries through a facet. It is exactly opposite on its two sides. */
static inline double flow_through(const cell *one, int facet, const double direction[3])
{
    return direction[0] * one->area[0][facet] + direction[1] * one->area[1][facet] +
           direction[2] * one->area[2][facet];
}

/* Collective. `jitter` is how far a vertex may stray along each axis, on top of a smooth warp. */
mesh mesh_create(const int cells[3], bool weak, double jitter);
void mesh_free(mesh *part);
