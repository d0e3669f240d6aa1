/* Unpreconditioned conjugate gradients from x = 0, for a fixed number of iterations. Each has one halo
 * exchange and two 8-byte reductions. */
#pragma once

#include "problem.h"

enum { ITERATIONS = 149 };

typedef struct {
    const problem *system;
    double *x, *residual, *product;
    double *direction;                     /* with ghost planes */
    double residual_norms[ITERATIONS + 1]; /* after so many updates of x */
} solver;

solver solver_create(const problem *system);
void solver_free(solver *cg);
/* Collective. */
void solver_run(solver *cg, int iterations);
