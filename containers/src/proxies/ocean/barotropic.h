/* The implicit free surface. With H for the depth, and `transport` for the predicted velocity summed over the
 * depth, the change in the surface's height during a step solves
 *
 *     (1 - g dt^2 div H grad) change = -dt div transport.
 *
 * On the B grid, the operator on the left is a nine-point stencil. */
#pragma once

#include "basin.h"

typedef struct {
    double *inverse_diagonal, *residual, *scaled, *product, *direction, *direction_product;
    double (*thread_sums)[16];
} barotropic;

/* Collective. */
barotropic barotropic_create(const basin *sea);
void barotropic_free(const basin *sea, barotropic *solver);

/* Collective. Sets the right-hand side from the predicted transport. */
void barotropic_prepare(const basin *sea, const barotropic *solver);
/* Collective. A fixed number of iterations from zero, which set change_m and its rim. */
void barotropic_solve(const basin *sea, const barotropic *solver);
/* Collective. Moves the surface by the divergence of the corrected transport, which conserves volume however
 * far the solve got. Returns the largest gap on this rank between that and the solution, in metres: the true
 * residual, found without the solver's matrix. */
double barotropic_move_surface(const basin *sea);
