/* Poisson's equation in a box with zero walls, by the 7-point stencil, assembled as a general sparse matrix.
 *
 * The solution is a cubic along each axis, for which the stencil is exact. So the right-hand side comes from
 * calculus and not from the matrix, and a wrong matrix can't cancel. */
#pragma once

#include <HYPRE.h>
#include <HYPRE_IJ_mv.h>

#include "common.h"

typedef struct {
    sd_grid grid;
    HYPRE_BigInt *rows; /* the global number of each of this rank's cells */
    HYPRE_IJMatrix a;
    HYPRE_IJVector b, x;
} poisson;

/* Collective. Refuses a grid with more rows than hypre can number. */
poisson poisson_create(const int cells[3], bool weak);
void poisson_free(poisson *system);

/* This rank's largest error in x. The solution's largest value is between 1 and 2. */
double poisson_error(const poisson *system);
