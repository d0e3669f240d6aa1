#include "particles.h"

#include <omp.h>
#include <stdlib.h>
#include <string.h>

/* A batch is located before any of it is used. One loop would be a chain too long for the processor to
 * overlap one particle's cache misses with the next one's. */
enum { BATCH = 32, AHEAD = 2 * BATCH };

typedef double Pair __attribute__((vector_size(2 * sizeof(double)), aligned(sizeof(double))));

Locator locator_of(const Mesh *mesh)
{
    const sd_grid *grid = &mesh->grid;
    Locator locator = {.origin = sd_halo_index(&mesh->halo, 0, -grid->start[1], -grid->start[2]),
                       .row = mesh->halo.stride[1],
                       .plane = mesh->halo.stride[2]};
    for (int d = 0; d < 3; d++) {
        locator.per_length[d] = 1 / (mesh->scale * CELL_SHAPE[d]);
        locator.centre[d] = (grid->global[d] - 1) / 2.0;
        locator.start[d] = SD_MAX(grid->start[d], 1);
        locator.cells[d] = SD_MIN(grid->start[d] + grid->local[d], grid->global[d] - 2) - locator.start[d];
    }
    return locator;
}

Particles particles_create(void)
{
    return (Particles){.strays = SD_NEW(Strays, sd_threads())};
}

void particles_free(Particles *particles)
{
    for (int thread = 0; thread < sd_threads(); thread++)
        free(particles->strays[thread].index);
    free(particles->strays);
    free(particles->all);
    free(particles->spare);
}

void particles_reserve(Particles *particles, size_t count)
{
    if (particles->all && count <= particles->room)
        return;
    particles->room = count + count / 8;
    free(particles->spare);
    Particle *all = SD_NEW(Particle, particles->room + AHEAD);
    if (particles->count)
        memcpy(all, particles->all, particles->count * sizeof(Particle));
    free(particles->all);
    particles->all = all;
    particles->spare = SD_NEW(Particle, particles->room + AHEAD);
}

static void add_stray(Strays *strays, size_t index)
{
    if (strays->count == strays->room) {
        strays->room = 2 * strays->room + 1024;
        strays->index = sd_resize(strays->index, strays->room, sizeof(size_t));
    }
    strays->index[strays->count++] = index;
}

INLINE void deposit_batch(const Locator *locator, const Particle *all, size_t first, size_t end,
                          double *charge, Strays *strays)
{
    Quad fractions[BATCH];
    double *corners[BATCH];
    ptrdiff_t y = locator->row, z = locator->plane;
    int count = 0;
    for (size_t i = first; i < end; i++) {
        __builtin_prefetch(&all[i + AHEAD]);
        Cell cell = locate(locator, all[i].position, &fractions[count]);
        if (__builtin_expect(in_block(locator, cell), 1))
            corners[count++] = charge + node_of(locator, cell);
        else
            add_stray(strays, i);
    }
    for (int i = 0; i < count; i++) {
        double *node = corners[i], *f = (double *)&fractions[i];
        Pair along_x = {1 - f[0], f[0]}, high = f[2] * along_x, low = along_x - high;
        *(Pair *)node += low - f[1] * low;
        *(Pair *)(node + y) += f[1] * low;
        *(Pair *)(node + z) += high - f[1] * high;
        *(Pair *)(node + z + y) += f[1] * high;
    }
}

void particles_deposit(Particles *particles, size_t first, Field *field)
{
#pragma omp parallel
    {
        const Locator locator = locator_of(field->mesh);
        size_t nodes = field->mesh->halo.cells, count = particles->count;
        double *charge = field->charge + omp_get_thread_num() * nodes;
        Strays strays = particles->strays[omp_get_thread_num()];
        strays.count = 0;
        if (!first)
            memset(charge, 0, nodes * sizeof *charge);
#pragma omp for schedule(static) nowait
        for (size_t i = first; i < count; i += BATCH)
            deposit_batch(&locator, particles->all, i, SD_MIN(i + BATCH, count), charge, &strays);
        particles->strays[omp_get_thread_num()] = strays;
    }
}

INLINE void gather_batch(const Locator *locator, const Quad *force, const Particle *batch, int count,
                         Quad found[])
{
    const Quad *corners[BATCH];
    for (int i = 0; i < count; i++) {
        __builtin_prefetch(&batch[i + AHEAD]);
        corners[i] = force + node_of(locator, locate(locator, batch[i].position, &found[i]));
    }
    for (int i = 0; i < count; i++)
        found[i] = interpolated(locator, corners[i], found[i]);
}

/* A Quad as one or two of the processor's vectors, for which there is a maximum. */
typedef union {
    Quad quad;
    vector parts[(4 + LANES - 1) / LANES];
} Extent;

double particles_push(Particles *particles, const Field *field, Quad focusing, double kick, double drift)
{
    double scale = 0;
#pragma omp parallel reduction(max : scale)
    {
        const Locator locator = locator_of(field->mesh);
        const Quad kicks = {kick, kick, kick, 0};
        Extent farthest = {.parts = {{0}}}, square = farthest;
#pragma omp for schedule(static) nowait
        for (size_t first = 0; first < particles->count; first += BATCH) {
            Particle *batch = particles->all + first;
            int count = (int)SD_MIN(BATCH, particles->count - first);
            Quad force[BATCH];
            gather_batch(&locator, field->force, batch, count, force);
            for (int i = 0; i < count; i++) {
                batch[i].velocity += kicks * (force[i] - focusing * batch[i].position);
                batch[i].position += drift * batch[i].velocity;
                square.quad = batch[i].position * batch[i].position;
                for (int part = 0; part * LANES < 4; part++)
                    farthest.parts[part] = larger(farthest.parts[part], square.parts[part]);
            }
        }
        Quad squares = farthest.quad;
        for (int d = 0; d < 3; d++)
            scale = fmax(scale, sqrt(squares[d]) / mesh_reach(field->mesh, d));
    }
    return scale;
}
