/* Tridiagonal systems, one in each lane of a vector, with two right-hand sides: the implicit vertical step
 * of a column model. Thomas's algorithm does not pivot, so a matrix must be diagonally dominant or have a
 * positive definite symmetric part.
 *
 * It goes a row at a time, so that the caller may lay the rows out as it likes, and take many systems down
 * together to hide each division. */
#pragma once

#include "vector.h"

typedef struct {
    vector upper, x[2];
} sd_tridiagonal_row;

/* On the way down: lower x[k-1] + diagonal x[k] + upper x[k+1] = right. Above the first row goes one of
 * zeros. */
INLINE void sd_tridiagonal_eliminate(sd_tridiagonal_row *row, const sd_tridiagonal_row *above, vector lower,
                                     vector diagonal, vector upper, vector first_right, vector second_right)
{
    vector inverse = 1 / (diagonal - lower * above->upper);
    row->upper = upper * inverse;
    row->x[0] = (first_right - lower * above->x[0]) * inverse;
    row->x[1] = (second_right - lower * above->x[1]) * inverse;
}

/* On the way up, from the last row but one. Leaves the two solutions in x. */
INLINE void sd_tridiagonal_substitute(sd_tridiagonal_row *row, const sd_tridiagonal_row *below)
{
    row->x[0] -= row->upper * below->x[0];
    row->x[1] -= row->upper * below->x[1];
}
