#include "atom.h"

#include "random.h"

enum { DEPTH_STREAM = 3 }; /* 0 to 2 are the displacement's */
static const double LEAST_DEPTH_RY = 0.5, DEPTH_RANGE_RY = 0.7, MOST_DISPLACEMENT_BOHR = 0.15;

/* The wave j - i k t h outside meets a regular one inside with the same logarithmic slope. */
void well_scattering(double depth_ry, double complex k, double complex t[L_MAX + 1])
{
    double complex q = csqrt(k * k + depth_ry), inside[L_MAX + 2], j[L_MAX + 2], h[L_MAX + 2];
    radial_functions(REGULAR, q * WELL_RADIUS_BOHR, L_MAX + 1, inside);
    radial_functions(REGULAR, k * WELL_RADIUS_BOHR, L_MAX + 1, j);
    radial_functions(OUTGOING, k * WELL_RADIUS_BOHR, L_MAX + 1, h);
    for (int l = 0; l <= L_MAX; l++) {
        double complex a = q * inside[l + 1], b = k * inside[l];
        t[l] = (a * j[l] - b * j[l + 1]) / (I * k * (a * h[l] - b * h[l + 1]));
    }
}

/* Moves the wave to the well, scatters it, and moves it back, which is the transposed translation. */
void displace(const double complex centred[], double complex k, const double displacement[3], Block *t)
{
    Block there, back;
    translation(as_matrix(&there), REGULAR, k, displacement, 1);
    for (int i = 0; i < CHANNELS; i++)
        for (int j = 0; j < CHANNELS; j++)
            set_entry(as_matrix(&back), i, j, -entry(as_matrix(&there), j, i) * centred[degree_of(j)]);
    *t = (Block){0};
    subtract_product(as_matrix(t), as_matrix(&back), as_matrix(&there), CHANNELS, CHANNELS, CHANNELS);
}

void atom_t_matrix(int64_t atom, double complex k, Block *t)
{
    double displacement[3];
    for (int d = 0; d < 3; d++)
        displacement[d] = MOST_DISPLACEMENT_BOHR * (2 * sd_random_uniform(d, atom) - 1);
    double complex centred[L_MAX + 1];
    well_scattering(LEAST_DEPTH_RY + DEPTH_RANGE_RY * sd_random_uniform(DEPTH_STREAM, atom), k, centred);
    displace(centred, k, displacement, t);
}
