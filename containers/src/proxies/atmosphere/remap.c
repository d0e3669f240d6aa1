#include "remap.h"

#include "ppm.h"

void remap_prepare(const sphere *globe)
{
    const block *layers = &globe->layers;
#pragma omp parallel for
    for (int j = 0; j < globe->rows; j++) {
        const double *dp = row_of(layers, DP, j, 0);
        double *at_u = row_of(layers, DP_AT_U, j, 0), *at_v = row_of(layers, DP_AT_V, j, 0);
        for (ptrdiff_t at = 0; at < layers->slab - MARGIN; at++) {
            at_u[at] = 0.5 * (dp[at] + dp[at - 1]);
            at_v[at] = 0.5 * (dp[at] + dp[at - layers->slab]);
        }
    }
}

/* Moving an interface to its place is the same as moving the mass between the two across it. */
static bool remap_fields(const block *columns, const line *along, int i, int j, int thickness, int first,
                         int count)
{
    const int levels = columns->levels;
    vector total = splat(0);
    for (int k = 0; k < levels; k++) {
        along->mass[k] = lanes_from(columns, row_of(columns, thickness, j, k), i);
        total += along->mass[k];
        for (int n = 0; n < count; n++)
            along->values[n][k] = LANES_AT(row_of(columns, first + n, j, k) + i);
    }
    const vector even = total / splat(levels);
    along->flux[0] = along->flux[levels] = splat(0);
    for (int k = 1; k < levels; k++)
        along->flux[k] = along->flux[k - 1] + (along->mass[k - 1] - even);
    bool done = line_transport(along, count, CLOSED);
    for (int k = 0; k < levels; k++) {
        LANES_AT(row_of(columns, thickness, j, k) + i) = even;
        for (int n = 0; n < count; n++)
            LANES_AT(row_of(columns, first + n, j, k) + i) = along->values[n][k];
    }
    return done;
}

bool remap_columns(const sphere *globe)
{
    const block *columns = &globe->columns;
    bool done = true;
#pragma omp parallel reduction(&& : done)
    {
        line along = line_create(globe->levels, 1 + globe->tracers);
#pragma omp for collapse(2) nowait
        for (int j = 0; j < globe->rows; j++)
            for (int i = 0; i < columns->longitudes; i += LANES) {
                done &= remap_fields(columns, &along, i, j, DP_AT_U, U, 1);
                done &= remap_fields(columns, &along, i, j, DP_AT_V, V, 1);
                done &= remap_fields(columns, &along, i, j, DP, THETA, 1 + globe->tracers);
            }
        line_free(&along);
    }
    return done;
}
