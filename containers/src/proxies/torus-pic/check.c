#include "check.h"

#include <stdlib.h>
#include <string.h>

#include "common.h"
#include "plain.h"

enum { SAMPLED_MARKERS = 4096 };

static void check_count(const Plasma *plasma)
{
    const double *zeta = plasma->markers.state[START][ZETA];
    int first = plasma->torus.first_plane, end = first + plasma->torus.own_planes;
    int64_t at_home = 0;
    for (int32_t i = 0; i < plasma->markers.count; i++)
        at_home += zeta[i] >= first && zeta[i] < end;
    at_home = sd_total(at_home);
    int64_t held = sd_total(plasma->markers.count);
    sd_check(held == plasma->total_markers && at_home == held, "%lld of %lld markers in their domains",
             (long long)at_home, (long long)plasma->total_markers);
}

static double invariant_drift(const Plasma *plasma)
{
    double sum = 0;
#pragma omp parallel for schedule(static) reduction(+ : sum)
    for (int32_t i = 0; i < plasma->markers.count; i++)
        sum += fabs(markers_invariant(&plasma->markers, &plasma->torus, i) - plasma->markers.invariant[i]);
    return sd_sum(sum) / (double)plasma->total_markers;
}

/* The midpoint rule's error has a part that comes and goes with each orbit, and a smaller one that builds up.
 * This is about 1e-4 for a short run at the default step. */
static double drift_limit(const Plasma *plasma, int steps)
{
    double step_squared = pow(plasma->time_step / plasma->torus.major_radius, 2);
    return 0.04 * step_squared * (1 + steps * step_squared / 2);
}

static double charge_error(const Plasma *plasma)
{
    long double carried = 0, magnitude = 0, deposited = 0;
    for (int32_t i = 0; i < plasma->markers.count; i++) {
        carried += plasma->markers.state[START][WEIGHT][i];
        magnitude += fabs(plasma->markers.state[START][WEIGHT][i]);
    }
    for (size_t node = 0; node < plasma->torus.plane_nodes * plasma->torus.own_planes; node++)
        deposited += plasma->field.charge[node];
    double difference = sd_sum((double)(deposited / plasma->torus.particle_domains - carried));
    return difference / sd_sum((double)magnitude);
}

/* The gather is the deposit's transpose, so markers and grid must agree on the total force. They do so only
 * if each domain's copy of its neighbour's plane is right. */
static double force_mismatch(const Plasma *plasma)
{
    const Torus *torus = &plasma->torus;
    double excess[SLOPES] = {0}, magnitude[SLOPES] = {0}, worst = 0;
#pragma omp parallel for schedule(static) reduction(+ : excess[ : SLOPES], magnitude[ : SLOPES])
    for (int32_t i = 0; i < plasma->markers.count; i++) {
        double slopes[SLOPES], weight = plasma->markers.state[START][WEIGHT][i];
        plain_gather(torus, &plasma->markers, START, i, &plasma->field, slopes);
        for (int slope = 0; slope < SLOPES; slope++) {
            excess[slope] += weight * slopes[slope];
            magnitude[slope] += fabs(weight * slopes[slope]);
        }
    }
    for (int slope = 0; slope < SLOPES; slope++) {
        double on_grid = 0;
        for (size_t node = 0; node < torus->plane_nodes * torus->own_planes; node++)
            on_grid += plasma->field.charge[node] * plasma->field.slopes[SLOPES * node + slope];
        double difference = sd_sum(excess[slope] - on_grid / torus->particle_domains);
        worst = sd_worse(worst, fabs(difference) / sd_sum(magnitude[slope]));
    }
    return worst;
}

/* The field equation by differences on the grid, where the solver used transforms. */
static double field_residual(const Torus *torus, const Field *field)
{
    int cells = torus->poloidal_cells;
    double worst = 0, largest_term = 0;
    for (int plane = 0; plane < torus->own_planes; plane++)
        for (int ring = 1; ring < torus->radial_cells; ring++) {
            size_t first = plane * torus->plane_nodes + ring * cells;
            const double *phi = field->potential + first;
            double r = torus->inner_radius + ring, arc = 2 * M_PI * r / cells;
            for (int j = 0; j < cells; j++) {
                double radial = ((r + 0.5) * phi[j + cells] + (r - 0.5) * phi[j - cells]) / r - 2 * phi[j];
                double poloidal =
                    (phi[(j + 1) % cells] + phi[(j + cells - 1) % cells] - 2 * phi[j]) / (arc * arc);
                double density = field->charge[first + j] / field->background[ring * cells + j];
                double residual = phi[j] - field->zonal_potential[ring] - radial - poloidal - density;
                worst = sd_worse(worst, fabs(residual));
                largest_term = sd_worse(largest_term, fabs(density) + fabs(phi[j]) * (1 + 1 / (arc * arc)));
            }
        }
    return worst / sd_max(largest_term);
}

/* Summed round the torus, the potential times its slope along the field lines is zero. */
static double circulation(const Torus *torus, const Field *field)
{
    double sum = 0, magnitude = 0;
    for (size_t node = 0; node < torus->plane_nodes * torus->own_planes; node++) {
        double product = field->potential[node] * field->slopes[SLOPES * node + ALONG_LINE];
        sum += product;
        magnitude += fabs(product);
    }
    sum = sd_sum(sum);
    return sum / sd_sum(magnitude);
}

/* Pushes a few markers to the midpoint in both forms, and compares where they land. */
static double forms_mismatch(Plasma *plasma)
{
    Markers sample = plasma->markers;
    sample.count = SD_MIN(sample.count, SAMPLED_MARKERS);
    plain_push(&plasma->torus, &sample, START, &plasma->field, plasma->time_step);
    double (*expected)[SAMPLED_MARKERS] = sd_alloc(COORDINATES, sizeof *expected), worst = 0;
    for (int c = 0; c < COORDINATES; c++)
        memcpy(expected[c], sample.state[MIDPOINT][c], sample.count * sizeof(double));
    fast_push(&plasma->torus, &sample, START, &plasma->field, plasma->time_step, &plasma->cells);
    for (int c = 0; c < COORDINATES; c++)
        for (int32_t i = 0; i < sample.count; i++)
            worst = sd_worse(worst, fabs(sample.state[MIDPOINT][c][i] - expected[c][i]) /
                                        (1 + fabs(expected[c][i])));
    free(expected);
    return worst;
}

void check_plasma(Plasma *plasma, int steps)
{
    check_count(plasma);
    sd_check_within("orbit drift", invariant_drift(plasma), drift_limit(plasma, steps));
    sd_check_within("charge error", charge_error(plasma), 1e-12);
    sd_check_within("force mismatch", force_mismatch(plasma), 1e-10);
    sd_check_within("field residual", field_residual(&plasma->torus, &plasma->field), 1e-11);
    sd_check_within("circulation", circulation(&plasma->torus, &plasma->field), 1e-10);
    if (!plasma->plain)
        sd_check_within("distance from the plain push", forms_mismatch(plasma), 1e-12);
}
