/* Checks that the equations are the right ones, which a small residual cannot show. Both are collective. */
#pragma once

#include "crystal.h"

/* Holds the propagator, the well and the solver to closed forms. */
void check_closed_forms(double complex k);
/* Compares the zones' t-matrices, as the last group left them, with ones computed here. */
void check_neighbours(const Crystal *crystal, const double complex k[], int energies);
