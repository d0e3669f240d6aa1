#include "plain.h"

#include <omp.h>
#include <string.h>

enum { RING_POINTS = 4, TOUCHED_NODES = RING_POINTS * 2 * 4 };

typedef struct {
    int node[TOUCHED_NODES];
    double share[TOUCHED_NODES];
} Footprint;

static inline void find_footprint(const Torus *torus, const Markers *markers, Stage stage, int32_t i,
                                  Footprint *footprint)
{
    static const double outward[RING_POINTS] = {1, 0, -1, 0}, sideways[RING_POINTS] = {0, 1, 0, -1};
    double *const *state = markers->state[stage];
    double radius = state[RADIUS][i], gyroradius = markers->gyroradius[i], gyro_angle = gyroradius / radius;
    double z = state[ZETA][i] - torus->first_plane;
    int plane = (int)clamp(z, 0, torus->own_planes - 1), cells = torus->poloidal_cells, touched = 0;
    z -= plane;
    for (int point = 0; point < RING_POINTS; point++) {
        double x = clamp(radius + outward[point] * gyroradius - torus->inner_radius, 0, torus->radial_cells);
        int ring = (int)clamp(x, 0, torus->radial_cells - 1);
        x -= ring;
        for (int ahead = 0; ahead < 2; ahead++) {
            double theta = state[THETA][i] + sideways[point] * gyro_angle +
                           twist(torus, radius) * (ahead - z) * torus->plane_angle;
            double y = theta * (cells / (2 * M_PI));
            int j = (int)floor(y), row = (plane + ahead) * (torus->radial_cells + 1) + ring;
            y -= j;
            for (int out = 0; out < 2; out++)
                for (int side = 0; side < 2; side++, touched++) {
                    footprint->node[touched] = (row + out) * cells + ((j + side) & (cells - 1));
                    footprint->share[touched] =
                        (ahead ? z : 1 - z) / RING_POINTS * (out ? x : 1 - x) * (side ? y : 1 - y);
                }
        }
    }
}

void plain_deposit(const Torus *torus, const Markers *markers, Stage stage, Field *field, double *scratch)
{
    size_t nodes = torus->plane_nodes * (torus->own_planes + 1);
#pragma omp parallel
    {
        double *charge = memset(scratch + nodes * omp_get_thread_num(), 0, nodes * sizeof(double));
#pragma omp for schedule(static)
        for (int32_t i = 0; i < markers->count; i++) {
            Footprint footprint;
            find_footprint(torus, markers, stage, i, &footprint);
            double weight = markers->state[stage][WEIGHT][i];
            for (int k = 0; k < TOUCHED_NODES; k++)
                charge[footprint.node[k]] += weight * footprint.share[k];
        }
        int threads = omp_get_num_threads();
#pragma omp for schedule(static)
        for (size_t node = 0; node < nodes; node++) {
            field->charge[node] = 0;
            for (int thread = 0; thread < threads; thread++)
                field->charge[node] += scratch[nodes * thread + node];
        }
    }
}

void plain_gather(const Torus *torus, const Markers *markers, Stage stage, int32_t i, const Field *field,
                  double slopes[SLOPES])
{
    Footprint footprint;
    find_footprint(torus, markers, stage, i, &footprint);
    double sums[SLOPES] = {0};
    for (int k = 0; k < TOUCHED_NODES; k++)
        for (int slope = 0; slope < SLOPES; slope++)
            sums[slope] += footprint.share[k] * field->slopes[SLOPES * footprint.node[k] + slope];
    memcpy(slopes, sums, sizeof sums);
}

void plain_push(const Torus *torus, Markers *markers, Stage stage, const Field *field, double time_step)
{
    const Move move = move_of(markers, stage, time_step);
#pragma omp parallel for schedule(static)
    for (int32_t i = 0; i < markers->count; i++) {
        double slopes[SLOPES], theta = move.at[THETA][i];
        plain_gather(torus, markers, stage, i, field, slopes);
        move_marker(torus, &move, i, sin(theta), cos(theta), slopes[BY_RADIUS], slopes[BY_THETA],
                    slopes[ALONG_LINE]);
    }
}
