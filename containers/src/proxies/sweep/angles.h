/* Directions and spherical harmonics.
 *
 * The quadrature is Gauss-Legendre in the z cosine times even steps in azimuth, and its weights sum to 1
 * over the sphere. Bit d of an octant's number is set where it travels down axis d. The harmonics are real,
 * and scaled so that the sum over m of Y_lm(a) Y_lm(b) is the Legendre polynomial P_l(a.b). */
#pragma once

#include <stdbool.h>

enum { OCTANTS = 8, MAX_ORDERS = 4, MAX_MOMENTS = MAX_ORDERS * MAX_ORDERS };

typedef struct {
    int count;           /* in each octant */
    int moments, padded; /* orders squared; and that in whole vectors, which is a cell's stride in memory */
    double *cosines[3];  /* [angle], all positive */
    double *weights;     /* [angle] */
    double *expansion[OCTANTS];  /* [moment][angle]: (2l + 1) Y */
    double *projection[OCTANTS]; /* [angle][padded moment]: weight x Y */
} angles;

angles angles_create(int count, int orders);
void angles_free(angles *set);
void angles_direction(const angles *set, int octant, int angle, double direction[3]);
void spherical_harmonics(const double direction[3], double values[MAX_MOMENTS]);

static inline bool travels_down(int octant, int axis)
{
    return octant >> axis & 1;
}

static inline int order_of(int moment)
{
    return (moment >= 1) + (moment >= 4) + (moment >= 9);
}
