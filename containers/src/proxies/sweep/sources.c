#include "sources.h"

#include "vector.h"

/* Groups that are summed at once, so that each flux is loaded once for them all. */
enum { TOGETHER = 8 };

INLINE void scatter_into(const problem *p, size_t cell, int first, int count, int v)
{
    int material = p->material[cell];
    vector sums[TOGETHER] = {0};
    for (int from = 0; from < p->given.groups; from++) {
        vector flux = ((vector *)moments_of(p, p->flux, from, cell))[v];
        for (int i = 0; i < count; i++)
            sums[i] += ((vector *)transfer_of(p, material, from, first + i))[v] * flux;
    }
    for (int i = 0; i < count; i++)
        ((vector *)moments_of(p, p->outer_source, first + i, cell))[v] = sums[i];
}

void gather_outer_sources(const problem *p)
{
    int groups = p->given.groups;
#pragma omp parallel for schedule(static)
    for (size_t cell = 0; cell < p->cells; cell++) {
        for (int v = 0; v < p->set.padded / LANES; v++) {
            int to = 0;
            for (; to + TOGETHER <= groups; to += TOGETHER)
                scatter_into(p, cell, to, TOGETHER, v);
            for (; to < groups; to++)
                scatter_into(p, cell, to, 1, v);
        }
        double emitted = emission_rate(p->material[cell]);
        for (int group = 0; group < groups; group++)
            moments_of(p, p->outer_source, group, cell)[0] += emitted;
    }
}

void add_self_scattering(const problem *p, const int groups[], int group_count)
{
    /* Dealt as the sweep deals them, so that a group stays in one core's cache. */
#pragma omp parallel for schedule(static, 1)
    for (int i = 0; i < group_count; i++)
        for (size_t cell = 0; cell < p->cells; cell++) {
            const vector *scattering = (vector *)self_scattering_of(p, p->material[cell], groups[i]);
            const vector *flux = (vector *)moments_of(p, p->flux, groups[i], cell);
            const vector *outer = (vector *)moments_of(p, p->outer_source, groups[i], cell);
            vector *source = (vector *)moments_of(p, p->source, groups[i], cell);
            for (int v = 0; v < p->set.padded / LANES; v++)
                source[v] = outer[v] + scattering[v] * flux[v];
        }
}
