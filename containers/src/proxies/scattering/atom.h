/* The model atom: a spherical square well, a little off its lattice site, which makes its t-matrix dense. */
#pragma once

#include <stdint.h>

#include "waves.h"

#define WELL_RADIUS_BOHR 2.1

typedef struct {
    double re[CHANNELS * CHANNELS], im[CHANNELS * CHANNELS];
} Block;

static inline Matrix as_matrix(const Block *block)
{
    return (Matrix){(double *)block->re, (double *)block->im, CHANNELS};
}

/* t[l] = -exp(i delta) sin(delta) / k of a centred well, whose phase shift is delta. */
void well_scattering(double depth_ry, double complex k, double complex t[L_MAX + 1]);
/* The t-matrix about a site, of a scatterer that is displaced from it. */
void displace(const double complex centred[], double complex k, const double displacement[3], Block *t);
/* About the site. The depth and the displacement are random functions of the atom's number. */
void atom_t_matrix(int64_t atom, double complex k, Block *t);
