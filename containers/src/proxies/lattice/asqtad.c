#include "asqtad.h"

#include <stdlib.h>

#include "common.h"

static const double ONE_LINK = 5.0 / 8, THREE_STAPLE = 1.0 / 16, FIVE_STAPLE = 1.0 / 64,
                    SEVEN_STAPLE = 1.0 / 384, LEPAGE = -1.0 / 16, NAIK = -1.0 / 24;

/* A backward long link starts three sites behind the block; Lepage's staple reaches two to either side. */
enum { MARGIN_BEHIND = 3, MARGIN_AHEAD = 2 };

/* The box wraps around. Where it is less than the lattice, that spoils only links that nobody asks for. */
static long neighbour(const Asqtad *box, long index, int mu, int steps)
{
    int here = (int)(index / box->stride[mu] % box->extent[mu]);
    return index + (wrap(here + steps, box->extent[mu]) - here) * box->stride[mu];
}

static long index_of(const Asqtad *box, Site site)
{
    long index = 0;
    for (int mu = 0; mu < DIMS; mu++)
        index += wrap(site.x[mu] - box->origin[mu], box->gauge->extent[mu]) * box->stride[mu];
    return index;
}

static void start_from_thin(const Asqtad *box, Matrix *sum, double weight, int mu)
{
#pragma omp parallel for schedule(static)
    for (long i = 0; i < box->sites; i++)
        sum[i] = matrix_scaled(weight, box->thin[mu][i]);
}

/* Adds the two detours that step aside along `nu`, follow `middle` along `mu`, and step back. */
static void add_staples(const Asqtad *box, Matrix *sum, double weight, const Matrix *middle, int mu, int nu)
{
    const Matrix *side = box->thin[nu];
#pragma omp parallel for schedule(static)
    for (long i = 0; i < box->sites; i++) {
        long ahead = neighbour(box, i, mu, 1), above = neighbour(box, i, nu, 1);
        long below = neighbour(box, i, nu, -1), below_ahead = below + ahead - i;
        Matrix upper = matrix_product(side[i], middle[above]);
        Matrix lower = matrix_product(matrix_adjoint(side[below]), middle[below]);
        matrix_accumulate(&sum[i], weight, matrix_product(upper, matrix_adjoint(side[ahead])));
        matrix_accumulate(&sum[i], weight, matrix_product(lower, side[below_ahead]));
    }
}

/* Staples are linear in their middle link, so the longer ones nest inside the shorter, as in Horner's rule.
 */
static void fatten(Asqtad *box, int mu, Matrix *inner, Matrix *innermost)
{
    /* Nesting a direction in itself also makes six paths that double back to the bare link. */
    start_from_thin(box, box->fat[mu], ONE_LINK - 6 * LEPAGE, mu);
    for (int nu = 0; nu < DIMS; nu++) {
        if (nu == mu)
            continue;
        start_from_thin(box, inner, THREE_STAPLE, mu);
        add_staples(box, inner, LEPAGE, box->thin[mu], mu, nu);
        for (int rho = 0; rho < DIMS; rho++) {
            if (rho == mu || rho == nu)
                continue;
            int sigma = (0 + 1 + 2 + 3) - mu - nu - rho;
            start_from_thin(box, innermost, FIVE_STAPLE, mu);
            add_staples(box, innermost, SEVEN_STAPLE, box->thin[mu], mu, sigma);
            add_staples(box, inner, 1, innermost, mu, rho);
        }
        add_staples(box, box->fat[mu], 1, inner, mu, nu);
    }
}

static void draw_thin_links(Asqtad *box, int mu)
{
#pragma omp parallel for schedule(static)
    for (long i = 0; i < box->sites; i++) {
        Site site;
        for (int nu = 0; nu < DIMS; nu++)
            site.x[nu] = box->origin[nu] + (int)(i / box->stride[nu] % box->extent[nu]);
        box->thin[mu][i] = gauge_link(box->gauge, site, mu);
    }
}

Asqtad asqtad_smear(const Gauge *gauge, const Block *block)
{
    Asqtad box = {.gauge = gauge, .sites = 1};
    for (int mu = 0; mu < DIMS; mu++) {
        int padded = MARGIN_BEHIND + block->grid.local[mu] + MARGIN_AHEAD;
        box.origin[mu] = block->grid.start[mu] - MARGIN_BEHIND;
        box.extent[mu] = padded < gauge->extent[mu] ? padded : gauge->extent[mu];
        box.stride[mu] = box.sites;
        box.sites *= box.extent[mu];
    }
    for (int mu = 0; mu < DIMS; mu++) {
        box.thin[mu] = sd_alloc(box.sites, sizeof(Matrix));
        box.fat[mu] = sd_alloc(box.sites, sizeof(Matrix));
        draw_thin_links(&box, mu);
    }
    Matrix *inner = sd_alloc(box.sites, sizeof(Matrix)), *innermost = sd_alloc(box.sites, sizeof(Matrix));
    for (int mu = 0; mu < DIMS; mu++)
        fatten(&box, mu, inner, innermost);
    free(inner);
    free(innermost);
    return box;
}

void asqtad_free(Asqtad *links)
{
    for (int mu = 0; mu < DIMS; mu++) {
        free(links->thin[mu]);
        free(links->fat[mu]);
    }
}

Matrix asqtad_hop(const Asqtad *links, Site site, int mu, int steps)
{
    if (steps < 0)
        return matrix_scaled(-1, matrix_adjoint(asqtad_hop(links, site_moved(site, mu, steps), mu, -steps)));

    double staggered_sign = 1;
    for (int nu = 0; nu < mu; nu++)
        staggered_sign *= site.x[nu] % 2 ? -1 : 1;
    long start = index_of(links, site);
    if (steps == 1)
        return matrix_scaled(staggered_sign, links->fat[mu][start]);
    Matrix line = links->thin[mu][start];
    for (int step = 1; step < steps; step++)
        line = matrix_product(line, links->thin[mu][neighbour(links, start, mu, step)]);
    return matrix_scaled(staggered_sign * NAIK, line);
}
