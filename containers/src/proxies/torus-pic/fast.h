/* The fast form of the deposit and the push, for vector units. Its answers are those of plain.h, apart from
 * rounding.
 *
 * Markers are taken in batches. Finding their cells and moving them is vectorized across the markers. The
 * scatter and the gather are instead vectorized across the four corners of a cell, and for that each cell
 * stores its own copy of its four corner values, side by side. A marker then needs 8 vector accesses in place
 * of 32 scalar ones. The price is that the grids are four times the size. */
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
