/* A check against a known solution, on the run's own grid, ranks, angles and groups.
 *
 * The angular flux is chosen as shape(position) x a factor for the group x a sum of Legendre polynomials
 * about a slanted axis. The flux at the start of the time step is then set so that this solves the
 * transport equation, with the scattering worked out analytically and not through moments. One iteration from
 * the exact moments, without fix-up, must give them back. It does so to rounding if the shape is linear,
 * and to second order in the cell's width if it is smooth. */
#pragma once

#include "wavefront.h"

/* The value and the gradient at a point of the unit cube, which stands for the box. */
typedef double shape_function(const double point[3], double gradient[3]);

shape_function linear_shape;

/* Collective. The largest error in any moment on this rank. It overwrites the problem's fluxes. */
double manufactured_error(const wavefront *w, shape_function *shape);
