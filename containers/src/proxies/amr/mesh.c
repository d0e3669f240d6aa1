#include "mesh.h"

#include <stdlib.h>

static void free_plans(mesh *grid)
{
    for (int axis = 0; axis < 3; axis++)
        for (cargo carried = GHOSTS; carried <= FLUXES; carried++)
            if (grid->plans[axis][carried])
                gather_free(grid->plans[axis][carried]);
}

void mesh_connect(mesh *grid)
{
    free_plans(grid);
    for (int axis = 0; axis < 3; axis++)
        for (cargo carried = GHOSTS; carried <= FLUXES; carried++)
            grid->plans[axis][carried] = gather_create(&grid->trees, axis, carried);
}

mesh mesh_create(const int roots[3], int levels)
{
    mesh grid = {.trees = forest_create(roots, levels)};
    grid.blocks = SD_NEW(block *, grid.trees.count);
    for (int i = 0; i < grid.trees.count; i++)
        grid.blocks[i] = sd_alloc_untouched(1, sizeof(block));
    mesh_connect(&grid);
    return grid;
}

void mesh_free(mesh *grid)
{
    for (int i = 0; i < grid->trees.count; i++)
        free(grid->blocks[i]);
    free(grid->blocks);
    free_plans(grid);
    forest_free(&grid->trees);
}

static double *amounts_of(const mesh *grid, int64_t cell)
{
    return (double *)grid->blocks[cell / CELLS]->cells + cell % CELLS;
}

static void find_centre(const mesh *grid, int64_t cell, double place[3])
{
    const leaf *one = &grid->trees.own[cell / CELLS];
    int corner[3];
    forest_corner(&grid->trees, one, corner);
    for (int d = 0; d < 3; d++, cell /= SIDE)
        place[d] = (double)SIDE * corner[d] + ((double)(cell % SIDE) + 0.5) * leaf_size(&grid->trees, one);
}

void mesh_fill(mesh *grid, const gas_flow *flow)
{
#pragma omp parallel for
    for (int64_t cell = 0; cell < mesh_cells(grid); cell++) {
        double place[3];
        find_centre(grid, cell, place);
        gas_state state = flow->at(flow, place, 0);
        gas_set(amounts_of(grid, cell), CELLS, &state, GAS_AIR_GAMMA);
    }
}

gas_state mesh_state(const mesh *grid, int64_t cell, double place[3])
{
    find_centre(grid, cell, place);
    return gas_get(amounts_of(grid, cell), CELLS, GAS_AIR_GAMMA);
}

double mesh_volume(const mesh *grid, int64_t cell)
{
    return (double)keys_at(&grid->trees, grid->trees.own[cell / CELLS].level);
}

gas_totals mesh_totals(const mesh *grid)
{
    gas_totals totals = {0};
    for (int64_t cell = 0; cell < mesh_cells(grid); cell++)
        gas_add(&totals, amounts_of(grid, cell), CELLS, GAS_VARIABLES, mesh_volume(grid, cell));
    return totals;
}
