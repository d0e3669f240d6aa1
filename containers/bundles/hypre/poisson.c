#include "poisson.h"

#include <math.h>
#include <stdlib.h>

/* Each axis leans differently, so that no mirrored or transposed numbering gives the same answer. */
static const double LEAN[3] = {0.25, 0.5, -0.25};

typedef struct {
    double solution, source;
} exact;

static void locate(const sd_grid *grid, int64_t cell, int at[3])
{
    for (int axis = 0; axis < 3; axis++) {
        at[axis] = (int)(cell % grid->local[axis]);
        cell /= grid->local[axis];
    }
}

/* Along each axis the factor is 4 t (1 - t) (1 + lean t), with t from 0 at one wall to 1 at the other. */
static exact exact_at(const sd_grid *grid, int64_t cell)
{
    int at[3];
    double f[3], curvature[3];
    locate(grid, cell, at);
    for (int axis = 0; axis < 3; axis++) {
        double step = 1.0 / (grid->global[axis] + 1), t = (grid->start[axis] + at[axis] + 1) * step;
        f[axis] = 4 * t * (1 - t) * (1 + LEAN[axis] * t);
        curvature[axis] = 8 * (LEAN[axis] - 1 - 3 * LEAN[axis] * t) * step * step;
    }
    return (exact){
        .solution = f[0] * f[1] * f[2],
        .source = -(curvature[0] * f[1] * f[2] + f[0] * curvature[1] * f[2] + f[0] * f[1] * curvature[2]),
    };
}

static ptrdiff_t place_in(const sd_halo *halo, const sd_grid *grid, int64_t cell)
{
    int at[3];
    locate(grid, cell, at);
    return sd_halo_index(halo, at[0], at[1], at[2]);
}

static HYPRE_IJMatrix assemble_matrix(const sd_grid *grid, const HYPRE_BigInt rows[])
{
    enum { BEYOND_WALL = -1 };
    sd_halo halo = sd_halo_create(grid, &(sd_halo_spec){.depth = {1, 1, 1}, .cell_bytes = sizeof *rows});
    HYPRE_BigInt *numbers = SD_NEW(HYPRE_BigInt, halo.cells);
    for (size_t place = 0; place < halo.cells; place++)
        numbers[place] = BEYOND_WALL;
    for (int64_t cell = 0; cell < grid->local_cells; cell++)
        numbers[place_in(&halo, grid, cell)] = rows[cell];
    sd_halo_exchange(&halo, (void *[]){numbers});

    HYPRE_IJMatrix a;
    HYPRE_BigInt last = rows[grid->local_cells - 1];
    HYPRE_IJMatrixCreate(MPI_COMM_WORLD, rows[0], last, rows[0], last, &a);
    HYPRE_IJMatrixSetObjectType(a, HYPRE_PARCSR);
    HYPRE_Int *lengths = SD_NEW(HYPRE_Int, grid->local_cells);
    for (int64_t cell = 0; cell < grid->local_cells; cell++)
        lengths[cell] = 7;
    HYPRE_IJMatrixSetRowSizes(a, lengths);
    HYPRE_IJMatrixInitialize(a);
    for (int64_t cell = 0; cell < grid->local_cells; cell++) {
        const double weights[7] = {6, -1, -1, -1, -1, -1, -1};
        const HYPRE_BigInt *own = numbers + place_in(&halo, grid, cell);
        HYPRE_BigInt columns[7] = {*own};
        HYPRE_Int length = 1;
        for (int axis = 0; axis < 3; axis++)
            for (int side = -1; side <= 1; side += 2)
                if (own[side * halo.stride[axis]] != BEYOND_WALL)
                    columns[length++] = own[side * halo.stride[axis]];
        HYPRE_IJMatrixSetValues(a, 1, &length, own, columns, weights);
    }
    HYPRE_IJMatrixAssemble(a);
    free(lengths);
    free(numbers);
    sd_halo_free(&halo);
    return a;
}

static HYPRE_IJVector assemble_vector(HYPRE_Int count, const HYPRE_BigInt rows[], const double values[])
{
    HYPRE_IJVector vector;
    HYPRE_IJVectorCreate(MPI_COMM_WORLD, rows[0], rows[count - 1], &vector);
    HYPRE_IJVectorSetObjectType(vector, HYPRE_PARCSR);
    HYPRE_IJVectorInitialize(vector);
    HYPRE_IJVectorSetValues(vector, count, rows, values);
    HYPRE_IJVectorAssemble(vector);
    return vector;
}

static void require_that_hypre_can_count(const sd_grid *grid)
{
    if (grid->global_cells > INT32_MAX)
        sd_refuse("%lld rows are more than hypre's 32-bit indices can number; lower --cells or use fewer ranks",
                  (long long)grid->global_cells);
    if (7 * sd_max((double)grid->local_cells) > INT32_MAX)
        sd_refuse("a rank has more matrix entries than hypre's 32-bit indices can number; lower --cells");
}

poisson poisson_create(const int cells[3], bool weak)
{
    sd_grid_spec spec = {.dimensions = 3, .cells = {cells[0], cells[1], cells[2]}, .weak = weak, .min_cells = 1};
    poisson system = {.grid = sd_grid_create(&spec)};
    require_that_hypre_can_count(&system.grid);

    int count = (int)system.grid.local_cells, end;
    MPI_Scan(&count, &end, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    system.rows = SD_NEW(HYPRE_BigInt, count);
    for (HYPRE_Int cell = 0; cell < count; cell++)
        system.rows[cell] = end - count + cell;
    system.a = assemble_matrix(&system.grid, system.rows);

    double *values = SD_NEW(double, count);
    system.x = assemble_vector(count, system.rows, values);
    for (HYPRE_Int cell = 0; cell < count; cell++)
        values[cell] = exact_at(&system.grid, cell).source;
    system.b = assemble_vector(count, system.rows, values);
    free(values);
    return system;
}

void poisson_free(poisson *system)
{
    HYPRE_IJMatrixDestroy(system->a);
    HYPRE_IJVectorDestroy(system->b);
    HYPRE_IJVectorDestroy(system->x);
    free(system->rows);
}

double poisson_error(const poisson *system)
{
    HYPRE_Int count = (HYPRE_Int)system->grid.local_cells;
    double *x = SD_NEW(double, count), error = 0;
    HYPRE_IJVectorGetValues(system->x, count, system->rows, x);
    for (HYPRE_Int cell = 0; cell < count; cell++)
        error = sd_worse(error, fabs(x[cell] - exact_at(&system->grid, cell).solution));
    free(x);
    return error;
}
