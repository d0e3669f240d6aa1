#include "reference.h"

#include <math.h>
#include <stdlib.h>

/* A step of a path is +-(direction + 1). */
enum { LONGEST_PATH = 7 };

static void add_path(const Gauge *gauge, Site site, const int *path, int length, double weight, Vector *sum)
{
    Matrix carried = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
    for (int i = 0; i < length; i++) {
        int mu = abs(path[i]) - 1;
        Site next = site_moved(site, mu, path[i] > 0 ? 1 : -1);
        Matrix link = path[i] > 0 ? gauge_link(gauge, site, mu) : matrix_adjoint(gauge_link(gauge, next, mu));
        carried = matrix_product(carried, link);
        site = next;
    }
    Vector term = matrix_apply(carried, gauge_noise(gauge, site));
    for (int i = 0; i < COLOURS; i++)
        sum->c[i] += weight * term.c[i];
}

/* The staple that goes out by the first `depth` steps of `aside`, and all that extend it in new directions.
 */
static void add_staples(const Gauge *gauge, Site site, int step, int *aside, int depth, double sign,
                        Vector *sum)
{
    static const double weights[] = {5.0 / 8, 1.0 / 16, 1.0 / 64, 1.0 / 384};
    int path[LONGEST_PATH];
    for (int i = 0; i < depth; i++) {
        path[i] = aside[i];
        path[2 * depth - i] = -aside[i];
    }
    path[depth] = step;
    add_path(gauge, site, path, 2 * depth + 1, sign * weights[depth], sum);
    if (depth == 1)
        add_path(gauge, site, (int[]){aside[0], aside[0], step, -aside[0], -aside[0]}, 5, -sign / 16, sum);

    for (int next = -DIMS; next <= DIMS && depth < DIMS - 1; next++) {
        bool is_new = next != 0 && abs(next) != abs(step);
        for (int i = 0; i < depth; i++)
            is_new = is_new && abs(next) != abs(aside[i]);
        if (is_new) {
            aside[depth] = next;
            add_staples(gauge, site, step, aside, depth + 1, sign, sum);
        }
    }
}

Vector reference_dslash(const Gauge *gauge, Site site)
{
    Vector sum = {0};
    for (int mu = 0, earlier_coordinates = 0; mu < DIMS; earlier_coordinates += site.x[mu++])
        for (int way = -1; way <= 1; way += 2) {
            int step = way * (mu + 1), aside[DIMS - 1];
            double sign = earlier_coordinates % 2 ? -way : way;
            add_staples(gauge, site, step, aside, 0, sign, &sum);
            add_path(gauge, site, (int[]){step, step, step}, 3, -sign / 24, &sum);
        }
    return sum;
}

static double sum_over_momenta(const int lattice[DIMS], int mu, double eigenvalue)
{
    if (mu == DIMS)
        return 1 / eigenvalue;
    double sum = 0;
    for (int n = 0; n < lattice[mu]; n++) {
        double p = 2 * acos(-1) * (n + (mu == TIME ? 0.5 : 0)) / lattice[mu];
        double hop = 9.0 / 8 * sin(p) - sin(3 * p) / 24;
        sum += sum_over_momenta(lattice, mu + 1, eigenvalue + 4 * hop * hop);
    }
    return sum / lattice[mu];
}

double reference_free_propagator(const int lattice[DIMS], double mass)
{
    return sum_over_momenta(lattice, 0, 4 * mass * mass);
}
