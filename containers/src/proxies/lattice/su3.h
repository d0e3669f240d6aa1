/* Three-colour vectors and matrices, for set-up and checks. The timed kernel has its own arithmetic. */
#pragma once

#include <complex.h>

enum { COLOURS = 3, REALS_PER_VECTOR = 2 * COLOURS };

typedef struct {
    double complex c[COLOURS];
} Vector;

typedef struct {
    double complex e[COLOURS][COLOURS];
} Matrix;

/* C's own product guards against infinities, at the price of a library call. */
static inline double complex complex_product(double complex a, double complex b)
{
    return CMPLX(creal(a) * creal(b) - cimag(a) * cimag(b), creal(a) * cimag(b) + cimag(a) * creal(b));
}

static inline Matrix matrix_product(Matrix a, Matrix b)
{
    Matrix product;
    for (int i = 0; i < COLOURS; i++)
        for (int j = 0; j < COLOURS; j++)
            product.e[i][j] = complex_product(a.e[i][0], b.e[0][j]) + complex_product(a.e[i][1], b.e[1][j]) +
                              complex_product(a.e[i][2], b.e[2][j]);
    return product;
}

static inline Matrix matrix_adjoint(Matrix a)
{
    Matrix adjoint;
    for (int i = 0; i < COLOURS; i++)
        for (int j = 0; j < COLOURS; j++)
            adjoint.e[i][j] = conj(a.e[j][i]);
    return adjoint;
}

static inline Matrix matrix_scaled(double factor, Matrix a)
{
    for (int i = 0; i < COLOURS; i++)
        for (int j = 0; j < COLOURS; j++)
            a.e[i][j] *= factor;
    return a;
}

static inline void matrix_accumulate(Matrix *sum, double weight, Matrix a)
{
    for (int i = 0; i < COLOURS; i++)
        for (int j = 0; j < COLOURS; j++)
            sum->e[i][j] += weight * a.e[i][j];
}

static inline Vector matrix_apply(Matrix a, Vector v)
{
    Vector result = {0};
    for (int i = 0; i < COLOURS; i++)
        for (int j = 0; j < COLOURS; j++)
            result.c[i] += complex_product(a.e[i][j], v.c[j]);
    return result;
}
