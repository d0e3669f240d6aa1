#include "markers.h"

#include <stdlib.h>

#include "common.h"

/* The potential's slope at mid-radius: weights stay near 0.03, and the response linear. */
static const double INITIAL_SLOPE = 0.01;
static const double MOST_MARKERS = 1e9;

enum { RADIUS_STREAM, THETA_STREAM, ZETA_STREAM, PARALLEL_STREAM, PERPENDICULAR_STREAM };

/* A volume element is r / B^2, whose integral over a surface goes as r (1 - e^2)^(-3/2), with e = r / R. */
static double radius_at(const Torus *torus, double volume_share)
{
    double inner = 1 / sqrt(1 - pow(torus->inner_radius / torus->major_radius, 2));
    double outer = 1 / sqrt(1 - pow((torus->inner_radius + torus->radial_cells) / torus->major_radius, 2));
    return torus->major_radius * sqrt(1 - 1 / pow(inner + volume_share * (outer - inner), 2));
}

/* Inverting the integral of 1 / (1 - e cos theta)^2 from 0 to pi is Kepler's problem. */
static double theta_at(double e, double volume_share)
{
    double mean = M_PI * volume_share, eccentric = mean;
    for (int newton_step = 0; newton_step < 3; newton_step++)
        eccentric -= (eccentric + e * sin(eccentric) - mean) / (1 + e * cos(eccentric));
    return 2 * atan(sqrt((1 - e) / (1 + e)) * tan(eccentric / 2));
}

/* Minus the divergence of the wanted slope. */
static double weight_at(const Torus *torus, double radius)
{
    double wavenumber = M_PI / torus->radial_cells, phase = wavenumber * (radius - torus->inner_radius);
    return -INITIAL_SLOPE * (wavenumber * cos(phase) + sin(phase) / radius);
}

/* The second is the first's mirror image in the midplane, moving the other way. Their radial drifts cancel,
 * which takes most of the sampling noise out of the zonal flow. */
static void load_pair(Markers *markers, const Torus *torus, int32_t first, int plane, uint64_t number)
{
    double radius = radius_at(torus, sd_random_uniform(RADIUS_STREAM, number));
    double theta = theta_at(radius / torus->major_radius, sd_random_uniform(THETA_STREAM, number));
    double strength = field_strength(torus, radius, cos(theta)), weight = weight_at(torus, radius);
    double parallel = sd_random_normal(PARALLEL_STREAM, number) / strength;
    double gyroradius = sqrt(-2 * log(sd_random_uniform(PERPENDICULAR_STREAM, number)) / strength);
    for (int mirrored = 0; mirrored < 2; mirrored++) {
        int32_t i = first + mirrored;
        double zeta = plane + sd_random_uniform(ZETA_STREAM, 2 * number + mirrored);
        markers->state[START][RADIUS][i] = radius;
        markers->state[START][THETA][i] = mirrored ? 2 * M_PI - theta : theta;
        markers->state[START][ZETA][i] = zeta < plane + 1 ? zeta : plane;
        markers->state[START][PARALLEL][i] = mirrored ? -parallel : parallel;
        markers->state[START][WEIGHT][i] = weight;
        markers->gyroradius[i] = gyroradius;
        markers->invariant[i] = markers_invariant(markers, torus, i);
    }
}

Markers markers_load(const Torus *torus, int64_t pairs_per_plane)
{
    int64_t first_pair = sd_split_start(pairs_per_plane, torus->particle_domains, torus->particle_domain);
    int64_t pairs = sd_split_count(pairs_per_plane, torus->particle_domains, torus->particle_domain);
    double count = 2.0 * (double)pairs * torus->own_planes, most = sd_max(count);
    if (most > MOST_MARKERS)
        sd_refuse("a rank would hold %.3g markers, and can hold %.3g; use more ranks or fewer --markers",
                  most, MOST_MARKERS);

    /* Markers are spread evenly round the torus, so a rank's count varies only by chance. */
    Markers markers = {.count = (int32_t)count, .capacity = (int32_t)(1.01 * count + 12 * sqrt(count) + 64)};
    for (int real = 0; real < MARKER_REALS; real++)
        markers.reals[real] = SD_NEW(double, markers.capacity);
    markers.indices = SD_NEW(int32_t, markers.capacity);
#pragma omp parallel for schedule(static)
    for (int32_t pair = 0; pair < markers.count / 2; pair++) {
        int plane = torus->first_plane + (int)(pair / pairs);
        load_pair(&markers, torus, 2 * pair, plane, plane * pairs_per_plane + first_pair + pair % pairs);
    }
    return markers;
}

void markers_free(Markers *markers)
{
    for (int real = 0; real < MARKER_REALS; real++)
        free(markers->reals[real]);
    free(markers->indices);
}

double markers_invariant(const Markers *markers, const Torus *torus, int32_t i)
{
    double *const *state = markers->state[START];
    double strength = field_strength(torus, state[RADIUS][i], cos(state[THETA][i]));
    double velocity = state[PARALLEL][i] * strength, gyroradius = markers->gyroradius[i];
    return (velocity * velocity + gyroradius * gyroradius * strength) / 2 + log1p(-state[WEIGHT][i]);
}
