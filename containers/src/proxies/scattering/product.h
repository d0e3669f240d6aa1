/* Dense complex matrices and their product. Real and imaginary parts are stored in separate arrays, so that
 * vector arithmetic on them needs no shuffles. */
#pragma once

#include <complex.h>
#include <stddef.h>

/* Every count of rows, columns or terms is a multiple of this, so rows end on a whole vector. */
enum { GRAIN = 8 };

/* A matrix stored by rows, or a part of one. */
typedef struct {
    double *re, *im;
    ptrdiff_t stride;
} Matrix;

Matrix matrix_create(int rows, int columns);
void matrix_free(Matrix matrix);

/* The part that begins at this row and column. */
static inline Matrix from(Matrix m, int row, int column)
{
    return (Matrix){m.re + row * m.stride + column, m.im + row * m.stride + column, m.stride};
}

static inline double complex entry(Matrix m, int row, int column)
{
    return CMPLX(m.re[row * m.stride + column], m.im[row * m.stride + column]);
}

static inline void set_entry(Matrix m, int row, int column, double complex value)
{
    m.re[row * m.stride + column] = creal(value);
    m.im[row * m.stride + column] = cimag(value);
}

/* c -= a b, where c has `rows` and `columns`, and each entry sums `terms` products. */
void subtract_product(Matrix c, Matrix a, Matrix b, int rows, int columns, int terms);
