#include "problem.h"

#include <stdlib.h>

static void position_of(const sd_grid *grid, int row, int at[3])
{
    at[0] = row % grid->local[0];
    at[1] = row / grid->local[0] % grid->local[1];
    at[2] = row / grid->local[0] / grid->local[1];
}

static bool in_box(const sd_grid *grid, int axis, int local)
{
    int global = grid->start[axis] + local;
    return global >= 0 && global < grid->global[axis];
}

static int stencil_row(const void *context, int row, int32_t columns[], double values[])
{
    const problem *system = context;
    const sd_grid *grid = &system->grid;
    int at[3], count = 0;
    position_of(grid, row, at);
    for (int k = at[2] - 1; k <= at[2] + 1; k++)
        for (int j = at[1] - 1; j <= at[1] + 1; j++)
            for (int i = at[0] - 1; i <= at[0] + 1; i++)
                if (in_box(grid, 0, i) && in_box(grid, 1, j) && in_box(grid, 2, k)) {
                    columns[count] = (int32_t)sd_halo_index(&system->halo, i, j, k);
                    values[count++] = i == at[0] && j == at[1] && k == at[2] ? 27.0 : -1.0;
                }
    return count;
}

/* From the geometry and not from the stored matrix, whose mistakes would otherwise cancel. */
static double row_sum(const sd_grid *grid, int row)
{
    int at[3], cells_in_reach = 1;
    position_of(grid, row, at);
    for (int axis = 0; axis < 3; axis++)
        cells_in_reach *= 1 + in_box(grid, axis, at[axis] - 1) + in_box(grid, axis, at[axis] + 1);
    return 27 - (cells_in_reach - 1);
}

problem problem_create(const int cells[3], bool weak)
{
    problem system = {0};
    system.grid = sd_grid_create(&(sd_grid_spec){
        .dimensions = 3, .cells = {cells[0], cells[1], cells[2]}, .weak = weak, .ranks = {1, 1, 0}});
    double indexed = sd_max((double)cells[0] * cells[1] * (system.grid.local[2] + 2));
    if (indexed > INT32_MAX - 2 * SLICE)
        sd_refuse("%.3g cells per rank are too many for 32-bit columns; lower --cells", indexed);
    system.halo = sd_halo_create(&system.grid, &(sd_halo_spec){.depth = {0, 0, 1}});

    int rows = (int)system.grid.local_cells;
    system.a = matrix_assemble(rows, stencil_row, &system);
    system.b = SD_NEW(double, rows);
#pragma omp parallel for schedule(static)
    for (int row = 0; row < rows; row++)
        system.b[row] = row_sum(&system.grid, row);
    return system;
}

void problem_free(problem *system)
{
    sd_halo_free(&system->halo);
    matrix_free(&system->a);
    free(system->b);
}
