#include "fast.h"

#include <omp.h>
#include <stdlib.h>
#include <string.h>

#include "common.h"

enum { BATCH = 64 };
/* A ring's four points lie at three radii and three angles. */
enum { LESS, CENTRE, MORE, PLACES };
enum { INWARD, OUTWARD, BACKWARD, FORWARD, RING_POINTS };

/* Where a batch of markers lies: positions within cells, from 0 to 1, and the cells. */
typedef struct {
    _Alignas(64) double radial[PLACES][BATCH];
    double poloidal[WAYS][PLACES][BATCH];
    double plane_share[WAYS][BATCH]; /* of each ring point */
    uint32_t cell[WAYS][RING_POINTS][BATCH];
} Batch;

Cells cells_create(const Torus *torus)
{
    size_t count = (size_t)(torus->own_planes + 1) * torus->radial_cells * torus->poloidal_cells;
    return (Cells){count, SD_NEW(Corners, count * sd_threads()), SD_NEW(Corners, count * SLOPES)};
}

void cells_free(Cells *cells)
{
    free(cells->charge);
    free(cells->slopes);
}

static inline int radial_cell(double x, double cells, double *within)
{
    x = clamp(x, 0, cells);
    double ring = floor(x < cells - 1 ? x : cells - 1);
    *within = x - ring;
    return (int)ring;
}

static inline int poloidal_cell(double y, int cells, double *within)
{
    double node = floor(y);
    *within = y - node;
    return (int)node & (cells - 1);
}

/* Cells are numbered `spacing` apart. */
static inline void locate(const Torus *torus, const Move *move, ptrdiff_t first, int count, int spacing,
                          Batch *restrict batch)
{
    const int cells = torus->poloidal_cells, plane_cells = cells * torus->radial_cells;
    const double rings = torus->radial_cells, nodes_per_radian = cells / (2 * M_PI);
    const double first_plane = torus->first_plane, last_plane = torus->own_planes - 1;
#pragma omp simd
    for (int k = 0; k < count; k++) {
        double radius = move->at[RADIUS][first + k], gyroradius = move->gyroradius[first + k];
        double z = move->at[ZETA][first + k] - first_plane, plane = floor(clamp(z, 0, last_plane));
        z -= plane;
        batch->plane_share[BEHIND][k] = (1 - z) / RING_POINTS;
        batch->plane_share[AHEAD][k] = z / RING_POINTS;

        double x = radius - torus->inner_radius;
        int inner = cells * radial_cell(x - gyroradius, rings, &batch->radial[LESS][k]);
        int middle = cells * radial_cell(x, rings, &batch->radial[CENTRE][k]);
        int outer = cells * radial_cell(x + gyroradius, rings, &batch->radial[MORE][k]);

        double y = move->at[THETA][first + k] * nodes_per_radian,
               reach = gyroradius / radius * nodes_per_radian;
        double nodes_per_plane = twist(torus, radius) * (torus->plane_angle * nodes_per_radian);
#pragma GCC unroll 2
        for (int way = BEHIND; way < WAYS; way++) {
            double centre = y + nodes_per_plane * (way - z);
            int start = ((int)plane + way) * plane_cells;
            int before = start + poloidal_cell(centre - reach, cells, &batch->poloidal[way][LESS][k]);
            int level = start + poloidal_cell(centre, cells, &batch->poloidal[way][CENTRE][k]);
            int after = start + poloidal_cell(centre + reach, cells, &batch->poloidal[way][MORE][k]);
            batch->cell[way][INWARD][k] = spacing * (inner + level);
            batch->cell[way][OUTWARD][k] = spacing * (outer + level);
            batch->cell[way][BACKWARD][k] = spacing * (middle + before);
            batch->cell[way][FORWARD][k] = spacing * (middle + after);
        }
    }
}

static inline Corners radial_shares(double x)
{
    return (Corners){1, 0, 1, 0} + (Corners){-1, 1, -1, 1} * x;
}

static inline Corners poloidal_shares(double y)
{
    return (Corners){1, 1, 0, 0} + (Corners){-1, -1, 1, 1} * y;
}

/* How marker k's ring points divide among the corners of their cells on one plane. */
static inline void share_out(const Batch *batch, int k, int way, Corners shares[RING_POINTS])
{
    Corners level = batch->plane_share[way][k] * poloidal_shares(batch->poloidal[way][CENTRE][k]);
    Corners middle = batch->plane_share[way][k] * radial_shares(batch->radial[CENTRE][k]);
    shares[INWARD] = level * radial_shares(batch->radial[LESS][k]);
    shares[OUTWARD] = level * radial_shares(batch->radial[MORE][k]);
    shares[BACKWARD] = middle * poloidal_shares(batch->poloidal[way][LESS][k]);
    shares[FORWARD] = middle * poloidal_shares(batch->poloidal[way][MORE][k]);
}

static void deposit_batch(const Torus *torus, const Move *move, ptrdiff_t first, int count,
                          Corners *restrict charge)
{
    Batch batch;
    locate(torus, move, first, count, 1, &batch);
    for (int way = BEHIND; way < WAYS; way++)
#pragma omp simd
        for (int k = 0; k < count; k++)
            batch.plane_share[way][k] *= move->at[WEIGHT][first + k];
    for (int k = 0; k < count; k++) {
        for (int way = BEHIND; way < WAYS; way++) {
            Corners shares[RING_POINTS];
            share_out(&batch, k, way, shares);
            for (int point = 0; point < RING_POINTS; point++)
                charge[batch.cell[way][point][k]] += shares[point];
        }
    }
}

/* Adds two corners of a row of cells to a ring of nodes. */
static void add_corners(double *nodes, const Corners *row, int cells, int outer)
{
    for (int j = 0; j < cells; j++)
        nodes[j] += row[j][outer] + row[(j - 1) & (cells - 1)][2 + outer];
}

static void collect_ring(const Torus *torus, const Cells *cells, int plane, int ring, Field *field)
{
    int length = torus->poloidal_cells;
    double *nodes =
        memset(field->charge + plane * torus->plane_nodes + ring * length, 0, length * sizeof *nodes);
    for (int thread = 0; thread < omp_get_num_threads(); thread++) {
        const Corners *outside =
            cells->charge + thread * cells->count + (plane * torus->radial_cells + ring) * length;
        if (ring < torus->radial_cells)
            add_corners(nodes, outside, length, 0);
        if (ring > 0)
            add_corners(nodes, outside - length, length, 1);
    }
}

void fast_deposit(const Torus *shared, const Markers *markers, Stage stage, Field *field, Cells *cells)
{
#pragma omp parallel
    {
        const Torus torus = *shared;
        const Move move = move_of(markers, stage, 0);
        Corners *charge =
            memset(cells->charge + cells->count * omp_get_thread_num(), 0, cells->count * sizeof *charge);
#pragma omp for schedule(static)
        for (int32_t first = 0; first < markers->count; first += BATCH)
            deposit_batch(&torus, &move, first, SD_MIN(BATCH, markers->count - first), charge);
#pragma omp for schedule(static) collapse(2)
        for (int plane = 0; plane <= torus.own_planes; plane++)
            for (int ring = 0; ring <= torus.radial_cells; ring++)
                collect_ring(&torus, cells, plane, ring, field);
    }
}

static void spread_ring(const Torus *torus, const Field *field, int plane, int ring, Cells *cells)
{
    int length = torus->poloidal_cells;
    const double *inner = field->slopes + SLOPES * (plane * torus->plane_nodes + ring * length);
    const double *outer = inner + SLOPES * length;
    Corners *row = cells->slopes + SLOPES * (plane * torus->radial_cells + ring) * length;
    for (int j = 0; j < length; j++)
        for (int slope = 0; slope < SLOPES; slope++) {
            int here = SLOPES * j + slope, next = SLOPES * ((j + 1) & (length - 1)) + slope;
            row[here] = (Corners){inner[here], outer[here], inner[next], outer[next]};
        }
}

/* For theta from 0 to 2 pi, to within 1e-15: Taylor series of a quarter of theta - pi, doubled twice. */
static inline void sine_and_cosine(double theta, double *sine, double *cosine)
{
    double x = (theta - M_PI) / 4, xx = x * x;
    static const double INVERSE_FACTORIALS[] = {
        1.0,
        1.0,
        1.0 / 2,
        1.0 / 6,
        1.0 / 24,
        1.0 / 120,
        1.0 / 720,
        1.0 / 5040,
        1.0 / 40320,
        1.0 / 362880,
        1.0 / 3628800,
        1.0 / 39916800,
        1.0 / 479001600,
        1.0 / 6227020800,
        1.0 / 87178291200,
        1.0 / 1307674368000,
        1.0 / 20922789888000,
    };
    double s = INVERSE_FACTORIALS[15];
    double c = INVERSE_FACTORIALS[14] - xx * INVERSE_FACTORIALS[16];
#pragma GCC unroll 7
    for (int power = 12; power >= 0; power -= 2) {
        s = INVERSE_FACTORIALS[power + 1] - xx * s;
        c = INVERSE_FACTORIALS[power] - xx * c;
    }
    s *= x;
    double half_sine = 2 * s * c, half_cosine = 1 - 2 * s * s;
    *sine = -2 * half_sine * half_cosine;
    *cosine = 2 * half_sine * half_sine - 1;
}

static inline void gather_batch(const Batch *batch, int count, const Corners *slopes,
                                double felt[restrict SLOPES][BATCH])
{
    Corners by_corner[SLOPES][BATCH];
    for (int k = 0; k < count; k++) {
        Corners sums[SLOPES] = {0};
        for (int way = BEHIND; way < WAYS; way++) {
            Corners shares[RING_POINTS];
            share_out(batch, k, way, shares);
            for (int point = 0; point < RING_POINTS; point++)
                for (int slope = 0; slope < SLOPES; slope++)
                    sums[slope] += shares[point] * (slopes + batch->cell[way][point][k])[slope];
        }
        for (int slope = 0; slope < SLOPES; slope++)
            by_corner[slope][k] = sums[slope];
    }
    for (int slope = 0; slope < SLOPES; slope++) {
        const double *corners = (const double *)by_corner[slope];
#pragma omp simd
        for (ptrdiff_t k = 0; k < count; k++)
            felt[slope][k] =
                (corners[4 * k] + corners[4 * k + 1]) + (corners[4 * k + 2] + corners[4 * k + 3]);
    }
}

static void push_batch(const Torus *torus, const Move *move, ptrdiff_t first, int count,
                       const Corners *slopes)
{
    Batch batch;
    _Alignas(64) double felt[SLOPES][BATCH], sine[BATCH], cosine[BATCH];
    locate(torus, move, first, count, SLOPES, &batch);
    gather_batch(&batch, count, slopes, felt);
#pragma omp simd
    for (int k = 0; k < count; k++)
        sine_and_cosine(move->at[THETA][first + k], &sine[k], &cosine[k]);
    /* Copies, which the compiler can see that the stores leave alone. */
    const Torus geometry = *torus;
    const Move arrays = *move;
#pragma omp simd
    for (int k = 0; k < count; k++)
        move_marker(&geometry, &arrays, first + k, sine[k], cosine[k], felt[BY_RADIUS][k], felt[BY_THETA][k],
                    felt[ALONG_LINE][k]);
}

void fast_push(const Torus *shared, Markers *markers, Stage stage, const Field *field, double time_step,
               Cells *cells)
{
#pragma omp parallel
    {
        const Torus torus = *shared;
        const Move move = move_of(markers, stage, time_step);
#pragma omp for schedule(static) collapse(2)
        for (int plane = 0; plane <= torus.own_planes; plane++)
            for (int ring = 0; ring < torus.radial_cells; ring++)
                spread_ring(&torus, field, plane, ring, cells);
#pragma omp for schedule(static)
        for (int32_t first = 0; first < markers->count; first += BATCH)
            push_batch(&torus, &move, first, SD_MIN(BATCH, markers->count - first), cells->slopes);
    }
}
