/* The solve of one cell by diamond differences. A cell is crossed in four ways: along x, y, z and time. Each
 * way has an inflow, an outflow and a coefficient k, which is the direction's cosine over the cell's width,
 * or for time 1 / (v dt). With u for twice the cell's flux, and `total` for the total cross section, the
 * cell's particle balance is
 *
 *     (total / 2) u + sum of k (outflow - inflow) = source,   outflow = u - inflow.
 *
 * An outflow can come out negative. The usual fix-up sets such outflows to zero and solves again, until none
 * is left. That loop ends at the root of the same balance with outflow = max(u - inflow, 0), whose left side
 * rises with u. So an outflow survives exactly when the left side, evaluated at u = that way's inflow, is at
 * most the source. Four such tests find the same root without a loop or a branch, and the time taken does not
 * depend on the data. */
#include "cells.h"

#include "product.h"
#include "vector.h"

enum { X, Y, Z, TIME, WAYS };

/* u, not yet divided. */
typedef struct {
    vector gain, loss;
} fraction;

INLINE fraction twice_the_flux(vector source, vector half_total, const vector k[WAYS], const vector in[WAYS],
                               bool fixup)
{
    vector carried = k[Y] * in[Y] + k[Z] * in[Z] + k[TIME] * in[TIME] + k[X] * in[X];
    vector gain = source + carried, full_gain = gain + carried, loss = half_total;
    if (!fixup)
        return (fraction){full_gain, loss + k[X] + k[Y] + k[Z] + k[TIME]};

    vector xy = larger(in[X], in[Y]), xz = larger(in[X], in[Z]), xt = larger(in[X], in[TIME]);
    vector yz = larger(in[Y], in[Z]), yt = larger(in[Y], in[TIME]), zt = larger(in[Z], in[TIME]);
    const vector needed[WAYS] = {
        (half_total + k[X]) * in[X] + k[Y] * xy + k[Z] * xz + k[TIME] * xt,
        (half_total + k[Y]) * in[Y] + k[X] * xy + k[Z] * yz + k[TIME] * yt,
        (half_total + k[Z]) * in[Z] + k[X] * xz + k[Y] * yz + k[TIME] * zt,
        (half_total + k[TIME]) * in[TIME] + k[X] * xt + k[Y] * yt + k[Z] * zt,
    };
    for (int way = 0; way < WAYS; way++) {
        vector kept = kept_where((mask)(needed[way] <= full_gain), k[way]);
        gain += kept * in[way];
        loss += kept;
    }
    return (fraction){gain, loss};
}

INLINE vector outflow(vector u, vector inflow, bool fixup)
{
    return fixup ? larger(u - inflow, splat(0)) : u - inflow;
}

typedef struct {
    vector *flows[WAYS];
    vector *value; /* the source, then the flux */
    double total;
} cell;

INLINE void solve_cell(cell c, const vector *const k_space[3], double k_time, int vectors, bool fixup,
                       bool closing)
{
    /* Two loops, since one chain of dependent operations would be too long for a core to overlap. */
    fraction fractions[MAX_ANGLES / LANES];
    for (int v = 0; v < vectors; v++) {
        const vector k[WAYS] = {k_space[X][v], k_space[Y][v], k_space[Z][v], splat(k_time)};
        const vector in[WAYS] = {c.flows[X][v], c.flows[Y][v], c.flows[Z][v], c.flows[TIME][v]};
        fractions[v] = twice_the_flux(c.value[v], splat(c.total / 2), k, in, fixup);
    }
    for (int v = 0; v < vectors; v++) {
        __builtin_prefetch((double *)(c.flows[TIME] + v) + ANGULAR_AHEAD);
        vector u = fractions[v].gain / fractions[v].loss;
        c.value[v] = u / 2;
        for (int way = 0; way < (closing ? WAYS : TIME); way++)
            c.flows[way][v] = outflow(u, c.flows[way][v], fixup);
    }
}

/* `first` is the index of the plane's first cell, and `k` its place along z. */
INLINE void solve_plane(const problem *p, const stage *at, const workspace *work, size_t first, int k,
                        double *angular, bool fixup, bool closing)
{
    int chunk = p->given.chunk, rows = p->grid.local[Y], vectors = p->set.count / LANES, octant = at->octant;
    const vector *const k_space[3] = {(vector *)p->streaming[X], (vector *)p->streaming[Y],
                                      (vector *)p->streaming[Z]};
    const double totals[MATERIALS] = {total_cross_section(BACKGROUND, at->group),
                                      total_cross_section(BLOCK, at->group)};
    double k_time = time_coefficient(p, at->group);
    vector *x_face = (vector *)work->faces[X] + (size_t)k * rows * vectors;
    vector *y_face = (vector *)work->faces[Y] + (size_t)k * chunk * vectors;
    vector *z_face = (vector *)work->faces[Z], *plane = (vector *)work->plane, *earlier = (vector *)angular;
    for (int row = 0; row < rows; row++)
        for (int column = 0; column < chunk; column++, earlier += vectors) {
            int j = in_turn(octant, Y, rows, row), i = in_turn(octant, X, chunk, column);
            int place = j * chunk + i;
            cell c = {{x_face + j * vectors, y_face + i * vectors, z_face + place * vectors, earlier},
                      plane + place * vectors,
                      totals[p->material[first + place]]};
            solve_cell(c, k_space, k_time, vectors, fixup, closing);
        }
}

void sweep_chunk(const problem *p, const stage *at, const workspace *work)
{
    const angles *set = &p->set;
    int planes = p->grid.local[Z], chunk = in_turn(at->octant, X, p->chunks, at->turn);
    const product_shape expand = {p->plane_cells, set->moments, set->count, set->padded, false};
    const product_shape project = {p->plane_cells, set->count, set->padded, set->count, at->octant > 0};
    for (int turn = 0; turn < planes; turn++) {
        int k = in_turn(at->octant, Z, planes, turn);
        size_t first = ((size_t)chunk * planes + k) * p->plane_cells;
        double *angular =
            angular_of(p, at->group, at->octant, ((size_t)at->turn * planes + turn) * p->plane_cells);

        small_product(expand, moments_of(p, p->source, at->group, first), set->expansion[at->octant],
                      work->plane);
        /* Constant flags give each case a loop of its own, free of branches. */
        if (at->fixup && at->closing)
            solve_plane(p, at, work, first, k, angular, true, true);
        else if (at->fixup)
            solve_plane(p, at, work, first, k, angular, true, false);
        else if (at->closing)
            solve_plane(p, at, work, first, k, angular, false, true);
        else
            solve_plane(p, at, work, first, k, angular, false, false);
        small_product(project, work->plane, set->projection[at->octant],
                      moments_of(p, p->flux, at->group, first));
    }
}
