/* A rank's particles, with the deposit of their charge on the mesh and the push by the mesh's force. Both use
 * cloud-in-cell (trilinear) weights. A particle fills one cache line, and its three coordinates are treated
 * as one vector, so no gather instruction is needed. */
#pragma once

#include "field.h"
#include "vector.h"

typedef struct {
    Quad position; /* then the particle's number */
    Quad velocity; /* then 0 */
} Particle;

typedef struct {
    size_t *index, count, room;
} Strays;

typedef struct {
    Particle *all, *spare; /* the sort goes from one to the other */
    size_t count, room;
    Strays *strays; /* for each thread, ascending: those that the last deposit found outside the block */
} Particles;

/* From positions to cells, at the mesh's present scale. */
typedef struct {
    Quad per_length, centre;
    int start[3], cells[3];
    ptrdiff_t origin, row, plane; /* the index of the global node 0, 0, 0, and the strides */
} Locator;

typedef int Cell __attribute__((vector_size(4 * sizeof(int))));

Locator locator_of(const Mesh *mesh);

/* The global cell, and how far across it the particle lies. */
INLINE Cell locate(const Locator *locator, Quad position, Quad *fraction)
{
    Quad in_cells = position * locator->per_length + locator->centre;
    Cell cell = __builtin_convertvector(in_cells, Cell);
    *fraction = in_cells - __builtin_convertvector(cell, Quad);
    return cell;
}

INLINE bool in_block(const Locator *locator, Cell cell)
{
    bool inside = true;
    for (int d = 0; d < 3; d++)
        inside &= (unsigned)cell[d] - locator->start[d] < (unsigned)locator->cells[d];
    return inside;
}

INLINE ptrdiff_t node_of(const Locator *locator, Cell cell)
{
    return locator->origin + cell[0] + cell[1] * locator->row + cell[2] * locator->plane;
}

INLINE Quad between(Quad low, Quad high, double fraction)
{
    return low + fraction * (high - low);
}

/* `low` is the cell's first corner, and `f` the fraction across it. */
INLINE Quad interpolated(const Locator *locator, const Quad *low, Quad f)
{
    const Quad *high = low + locator->plane;
    ptrdiff_t y = locator->row;
    return between(between(between(low[0], low[1], f[0]), between(low[y], low[y + 1], f[0]), f[1]),
                   between(between(high[0], high[1], f[0]), between(high[y], high[y + 1], f[0]), f[1]), f[2]);
}

Particles particles_create(void);
void particles_free(Particles *particles);
/* Makes room for this many in all. */
void particles_reserve(Particles *particles, size_t count);

/* Deposits the particles from `first` on, after clearing the charge if that is 0, and lists the strays. */
void particles_deposit(Particles *particles, size_t first, Field *field);
/* Kicks for one time, by the field and by a force of -focusing * position, then drifts for another. Returns
 * the least scale at which the mesh holds this rank's particles. */
double particles_push(Particles *particles, const Field *field, Quad focusing, double kick, double drift);
