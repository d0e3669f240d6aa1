#include "sort.h"

#include <omp.h>
#include <stdlib.h>

#include "common.h"

enum { SECTORS = 8 };

static inline int bin_of(const Markers *markers, const Torus *torus, int32_t i)
{
    double *const *state = markers->state[START];
    int ring = (int)clamp(state[RADIUS][i] - torus->inner_radius, 0, torus->radial_cells - 1);
    int plane = (int)clamp(state[ZETA][i] - torus->first_plane, 0, torus->own_planes - 1);
    int sector = (int)clamp(state[THETA][i] * (SECTORS / (2 * M_PI)), 0, SECTORS - 1);
    return (ring * torus->own_planes + plane) * SECTORS + sector;
}

/* A counting sort, which leaves each marker's new place in markers->indices. */
static void find_places(Markers *markers, const Torus *torus)
{
    size_t bins = (size_t)torus->radial_cells * torus->own_planes * SECTORS;
    int32_t *counts = SD_NEW(int32_t, bins *sd_threads()), *place = markers->indices, total = markers->count;
#pragma omp parallel
    {
        int thread = omp_get_thread_num(), threads = omp_get_num_threads();
        int32_t first = (int32_t)sd_split_start(total, threads, thread);
        int32_t end = (int32_t)sd_split_start(total, threads, thread + 1), *mine = counts + bins * thread;
#pragma omp simd
        for (int32_t i = first; i < end; i++)
            place[i] = bin_of(markers, torus, i);
        for (int32_t i = first; i < end; i++)
            mine[place[i]]++;
#pragma omp barrier
#pragma omp single
        for (size_t bin = 0, filled = 0; bin < bins; bin++)
            for (int other = 0; other < threads; other++) {
                int32_t count = counts[bins * other + bin];
                counts[bins * other + bin] = (int32_t)filled;
                filled += count;
            }
        for (int32_t i = first; i < end; i++)
            place[i] = mine[place[i]]++;
    }
    free(counts);
}

static void rearrange(Markers *markers, double **array)
{
    double *unsorted = *array, *sorted = markers->state[MIDPOINT][0];
#pragma omp parallel for schedule(static)
    for (int32_t i = 0; i < markers->count; i++)
        sorted[markers->indices[i]] = unsorted[i];
    *array = sorted;
    markers->state[MIDPOINT][0] = unsorted;
}

void sort_markers(Markers *markers, const Torus *torus)
{
    find_places(markers, torus);
    for (int c = 0; c < COORDINATES; c++)
        rearrange(markers, &markers->state[START][c]);
    rearrange(markers, &markers->gyroradius);
    rearrange(markers, &markers->invariant);
}
