/* The potential of charges in open space, by Hockney's method: a cyclic convolution with the Green function
 * on a mesh of twice the extent, whose other seven eighths hold no charge. */
#pragma once

#include "mesh.h"

typedef struct Convolution Convolution;

/* Collective. Transforms the Green function, once: another scale only divides it. */
Convolution *convolution_create(const Mesh *mesh);
void convolution_free(Convolution *convolution);

/* Collective. Sets the own nodes' potential to `factor` times the sum of charge times green_function. */
void convolve(const Convolution *convolution, const double *charge, double factor, double *potential);
