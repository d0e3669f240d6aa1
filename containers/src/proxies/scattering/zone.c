#include "zone.h"

#include <string.h>

#include "common.h"
#include "lu.h"

static const double CUBE_EDGE_BOHR = 6.8;

Zone zone_create(int shells)
{
    Zone zone = {0};
    /* In half edges, the sites are the integer points of even sum, and shell s lies at distance^2 = 2 s. */
    for (int shell = 0; shell <= shells; shell++)
        for (int point = 0; point < 9 * 9 * 9; point++) {
            int at[3] = {point % 9 - 4, point / 9 % 9 - 4, point / 81 - 4};
            if (at[0] * at[0] + at[1] * at[1] + at[2] * at[2] != 2 * shell)
                continue;
            for (int d = 0; d < 3; d++) {
                zone.step[zone.sites][d] = (at[0] + at[1] + at[2]) / 2 - at[d];
                zone.position_bohr[zone.sites][d] = at[d] * CUBE_EDGE_BOHR / 2;
            }
            zone.sites++;
        }
    return zone;
}

Equations equations_create(const Zone *zone)
{
    int order = zone->sites * CHANNELS;
    return (Equations){zone, order, .propagator = matrix_create(order, order),
                       .system = matrix_create(order, order + CHANNELS),
                       .panel = matrix_create(GRAIN, order)};
}

void equations_free(Equations *equations)
{
    matrix_free(equations->propagator);
    matrix_free(equations->system);
    matrix_free(equations->panel);
}

/* G is symmetric, and zero from a site to itself. */
static void fill_propagator(Matrix propagator, const Zone *zone, double complex k)
{
    for (int to = 0; to < zone->sites; to++)
        for (int source = 0; source < to; source++) {
            double shift[3];
            for (int d = 0; d < 3; d++)
                shift[d] = zone->position_bohr[to][d] - zone->position_bohr[source][d];
            Matrix block = from(propagator, to * CHANNELS, source * CHANNELS);
            translation(block, OUTGOING, k, shift, -I * k);
            for (int i = 0; i < CHANNELS; i++)
                for (int j = 0; j < CHANNELS; j++)
                    set_entry(propagator, source * CHANNELS + i, to * CHANNELS + j, entry(block, j, i));
        }
}

void equations_build(Equations *equations, double complex k, const Block *const t[])
{
    if (k != equations->k)
        fill_propagator(equations->propagator, equations->zone, k);
    equations->k = k;
    for (int first = 0; first < equations->order; first += CHANNELS) {
        Matrix rows = from(equations->system, first, 0);
        memset(rows.re, 0, CHANNELS * rows.stride * sizeof(double));
        for (int i = 0; i < CHANNELS; i++)
            set_entry(rows, i, first + i, 1);
        subtract_product(rows, as_matrix(t[first / CHANNELS]), from(equations->propagator, first, 0),
                         CHANNELS, equations->order, CHANNELS);
    }
    for (int i = 0; i < CHANNELS; i++)
        for (int j = 0; j < CHANNELS; j++)
            set_entry(equations->system, i, equations->order + j, entry(as_matrix(t[0]), i, j));
}

Matrix equations_solve(Equations *equations)
{
    lu_solve(equations->system, equations->order, CHANNELS, equations->panel);
    return from(equations->system, 0, equations->order);
}

static double complex row_times(Matrix m, int row, Matrix x, int count)
{
    Matrix a = from(m, row, 0);
    double re = 0, im = 0;
#pragma omp simd reduction(+ : re, im)
    for (int j = 0; j < count; j++) {
        re += a.re[j] * x.re[j] - a.im[j] * x.im[j];
        im += a.re[j] * x.im[j] + a.im[j] * x.re[j];
    }
    return CMPLX(re, im);
}

double equations_residual(const Equations *equations, const Block *const t[])
{
    int order = equations->order;
    Matrix mix = from(equations->panel, 0, 0), x = from(equations->panel, 1, 0);
    Matrix incoming = from(equations->panel, 2, 0);
    for (int j = 0; j < CHANNELS; j++)
        set_entry(mix, 0, j, 1 + sd_random_uniform(0, j));
    for (int i = 0; i < order; i++)
        set_entry(x, 0, i, row_times(from(equations->system, 0, order), i, mix, CHANNELS));
    for (int i = 0; i < order; i++)
        set_entry(incoming, 0, i, row_times(equations->propagator, i, x, order));
    double worst = 0, size = 0;
    for (int i = 0; i < order; i++) {
        int site = i / CHANNELS, channel = i % CHANNELS;
        double complex side = site ? 0 : row_times(as_matrix(t[0]), channel, mix, CHANNELS);
        Matrix here = from(incoming, 0, site * CHANNELS);
        double complex scattered = row_times(as_matrix(t[site]), channel, here, CHANNELS);
        worst = sd_worse(worst, cabs(entry(x, 0, i) - scattered - side));
        size = sd_worse(size, cabs(side));
    }
    return worst / size;
}
