/* The projection, which applies the pressure force: it corrects the velocity so that it meets the constraint
 * on its divergence. */
#pragma once

#include "flow.h"

/* Collective. Takes (beta/rho) grad phi from the velocity of `state`, so that div(beta u) = beta S, and then
 * fills the ghosts of `state`. `density` must have its ghosts. */
void project(flow *fluid, double *const state[VARIABLES], const double *density);
