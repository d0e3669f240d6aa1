/* Free spherical waves f_l(k r) Y_lm(r), and their expansion about another centre. The harmonics are real,
 * and l, m is channel l (l + 1) + m. Lengths are in bohr and energies in rydberg, so that E = k^2. */
#pragma once

#include "product.h"

enum { L_MAX = 3, CHANNELS = (L_MAX + 1) * (L_MAX + 1) };

/* Bessel's j, for |k r| up to about 10; or Hankel's h of the first kind. */
typedef enum { REGULAR, OUTGOING } Wave;

static inline int degree_of(int channel)
{
    return (int)__builtin_sqrt(channel);
}

/* f[l] for l from 0 to `last`, which is at least 1. */
void radial_functions(Wave wave, double complex x, int last, double complex f[]);
/* y[channel] for l from 0 to `last`, in the direction of r. Returns r's length. */
double harmonics(const double r[3], int last, double y[]);

/* A rule that integrates harmonics up to degree 23 over the unit sphere. Returns the point's weight. */
enum { SPHERE_RINGS = 12, SPHERE_POINTS = 2 * SPHERE_RINGS * SPHERE_RINGS };
double sphere_point(int point, double direction[3]);

/* Tabulates the integrals of three harmonics. Call it once, before `translation`. */
void waves_prepare(void);
/* Column c of the block gets `factor` times the wave c at r + shift, as a sum of regular waves at r. */
void translation(Matrix block, Wave wave, double complex k, const double shift[3], double complex factor);
