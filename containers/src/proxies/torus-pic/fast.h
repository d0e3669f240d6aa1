/* Deposit and push for vector units. The answers are those of plain.h, but for rounding.
 *
 * Markers go in batches. Finding their cells and moving them is vectorized across markers. The scatter and
 * gather in between are vectorized across a cell's four corners, which each cell keeps a copy of side by
 * side: 8 vector accesses in place of 32 scalar ones, for grids four times the size. */
#pragma once

#include "field.h"

/* A value at each corner: inner, outer, then inner and outer one node further round. */
typedef double Corners __attribute__((vector_size(4 * sizeof(double))));

typedef struct {
    size_t count;    /* in the domain's planes and the next */
    Corners *charge; /* a grid for each thread */
    Corners *slopes; /* SLOPES for each cell */
} Cells;

Cells cells_create(const Torus *torus);
void cells_free(Cells *cells);

void fast_deposit(const Torus *torus, const Markers *markers, Stage stage, Field *field, Cells *cells);
void fast_push(const Torus *torus, Markers *markers, Stage stage, const Field *field, double time_step,
               Cells *cells);
