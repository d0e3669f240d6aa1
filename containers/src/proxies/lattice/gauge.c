#include "gauge.h"

#include <math.h>
#include <stdint.h>

#include "common.h"

/* Streams 0 to 3 are the links. */
enum { NOISE_STREAM = DIMS, FIRST_ROTATION_STREAM };

static uint64_t site_number(const Gauge *gauge, Site site)
{
    uint64_t number = 0;
    for (int mu = DIMS - 1; mu >= 0; mu--)
        number = number * (uint64_t)gauge->extent[mu] + (uint64_t)wrap(site.x[mu], gauge->extent[mu]);
    return number;
}

/* Every real and imaginary part is uniform in (-1, 1). */
static Vector random_vector(uint64_t stream, uint64_t number)
{
    Vector v;
    for (uint64_t i = 0; i < COLOURS; i++) {
        uint64_t draw = REALS_PER_VECTOR * number + 2 * i;
        v.c[i] = CMPLX(2 * sd_random_uniform(stream, draw) - 1, 2 * sd_random_uniform(stream, draw + 1) - 1);
    }
    return v;
}

static double complex inner_product(const double complex *a, const double complex *b)
{
    return complex_product(conj(a[0]), b[0]) + complex_product(conj(a[1]), b[1]) +
           complex_product(conj(a[2]), b[2]);
}

static void normalize(double complex *row)
{
    double scale = 1 / sqrt(creal(inner_product(row, row)));
    for (int j = 0; j < COLOURS; j++)
        row[j] *= scale;
}

/* Two disturbed rows of the unit matrix, made orthonormal, and the third that gives determinant 1. */
static Matrix random_su3(uint64_t stream, uint64_t number, double roughness)
{
    Matrix u;
    for (int i = 0; i < 2; i++) {
        Vector noise = random_vector(stream, 2 * number + (uint64_t)i);
        for (int j = 0; j < COLOURS; j++)
            u.e[i][j] = (i == j) + roughness * noise.c[j];
    }
    normalize(u.e[0]);
    double complex overlap = inner_product(u.e[0], u.e[1]);
    for (int j = 0; j < COLOURS; j++)
        u.e[1][j] -= complex_product(overlap, u.e[0][j]);
    normalize(u.e[1]);
    for (int j = 0; j < COLOURS; j++) {
        int k = (j + 1) % COLOURS, l = (j + 2) % COLOURS;
        u.e[2][j] = conj(complex_product(u.e[0][k], u.e[1][l]) - complex_product(u.e[0][l], u.e[1][k]));
    }
    return u;
}

static Matrix rotation(const Gauge *gauge, Site site)
{
    return random_su3(FIRST_ROTATION_STREAM + (uint64_t)gauge->rotation_seed, site_number(gauge, site), 10);
}

Matrix gauge_link(const Gauge *gauge, Site site, int mu)
{
    Matrix link = random_su3((uint64_t)mu, site_number(gauge, site), gauge->roughness);
    if (gauge->rotation_seed) {
        Matrix far_end = matrix_adjoint(rotation(gauge, site_moved(site, mu, 1)));
        link = matrix_product(matrix_product(rotation(gauge, site), link), far_end);
    }
    bool crosses_boundary = mu == TIME && wrap(site.x[TIME] + 1, gauge->extent[TIME]) == 0;
    return crosses_boundary ? matrix_scaled(-1, link) : link;
}

Vector gauge_noise(const Gauge *gauge, Site site)
{
    return random_vector(NOISE_STREAM, site_number(gauge, site));
}

Vector gauge_source(const Gauge *gauge, Site site)
{
    Vector source =
        gauge->point_source ? (Vector){{site_number(gauge, site) == 0}} : gauge_noise(gauge, site);
    return gauge->rotation_seed ? matrix_apply(rotation(gauge, site), source) : source;
}
