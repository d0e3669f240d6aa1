#include "field.h"

#include <stdlib.h>

static int in_whole_vectors(int cells)
{
    return (cells + LANES - 1) / LANES * LANES;
}

field field_create(const sd_grid *grid, int variables, int shared, const int depth[3])
{
    field made = {.pitch = in_whole_vectors(grid->local[0]) + in_whole_vectors(2 * depth[0])};
    /* Rows a multiple of a large power of two apart would fight for one set of the cache. */
    made.pitch += made.pitch % 32 ? 0 : LANES;
    made.halo = sd_halo_create(grid, &(sd_halo_spec){.depth = {depth[0], depth[1], depth[2]},
                                                     .variables = shared,
                                                     .row_cells = variables * (int)made.pitch});
    made.memory = SD_NEW(double, made.halo.cells + LANES);
    for (int v = 0; v < variables; v++)
        made.arrays[v] = made.memory + in_whole_vectors(depth[0]) - depth[0] + v * made.pitch;
    return made;
}

void field_free(field *values)
{
    sd_halo_free(&values->halo);
    free(values->memory);
}
