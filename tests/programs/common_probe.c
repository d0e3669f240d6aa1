/* Exercises the common library for test_common.py. */
#include <stdlib.h>
#include <unistd.h>

#include "common.h"

enum { HALO, NAN_ON_LAST_RANK, NO_CHECK, PHASES, RANDOM, DELIVER, TRANSPOSE };

/* What a cell of a padded array must hold: its global number, or -1 where nothing may write. */
static double expected(const sd_grid *grid, const sd_halo *halo, const sd_halo_spec *spec, size_t index,
                       bool exchanged)
{
    double number = 0;
    int axes_outside = 0;
    for (int d = grid->dimensions - 1; d >= 0; d--) {
        int local = (int)(index / halo->stride[d]) - spec->depth[d], global = grid->start[d] + local;
        index %= halo->stride[d];
        axes_outside += local < 0 || local >= grid->local[d];
        if (!grid->periodic[d] && (global < 0 || global >= grid->global[d]))
            return -1;
        number = number * grid->global[d] + (global + grid->global[d]) % grid->global[d];
    }
    return axes_outside > (!exchanged ? 0 : spec->corners ? SD_DIMS : 1) ? -1 : number;
}

static int64_t wrong_ghosts(const sd_grid *grid, const sd_halo_spec *spec)
{
    sd_halo halo = sd_halo_create(grid, spec);
    double *u = SD_NEW(double, halo.cells), *v = SD_NEW(double, halo.cells);
    for (size_t i = 0; i < halo.cells; i++)
        v[i] = 2 * (u[i] = expected(grid, &halo, spec, i, false));
    sd_halo_exchange(&halo, (void *[]){u, v});
    int64_t wrong = 0;
    for (size_t i = 0; i < halo.cells; i++)
        wrong += u[i] != expected(grid, &halo, spec, i, true) || v[i] != 2 * u[i];
    free(u);
    free(v);
    sd_halo_free(&halo);
    return wrong;
}

static void halos(const int cells[SD_DIMS])
{
    int64_t wrong = 0;
    for (int dimensions = 1; dimensions <= SD_DIMS; dimensions++)
        for (int periodic = 0; periodic < 1 << dimensions; periodic++) {
            sd_grid_spec box = {.dimensions = dimensions, .min_cells = 2};
            for (int d = 0; d < dimensions; d++) {
                box.cells[d] = cells[d];
                box.periodic[d] = periodic >> d & 1;
            }
            sd_grid grid = sd_grid_create(&box);
            wrong += sd_total(grid.local_cells) != grid.global_cells;
            wrong += sd_split_owner(grid.global[0], grid.ranks[0], grid.start[0]) != grid.coords[0];
            wrong += wrong_ghosts(&grid, &(sd_halo_spec){.depth = {1, 2, 0, 1}, .variables = 2});
            wrong +=
                wrong_ghosts(&grid, &(sd_halo_spec){.depth = {2, 1, 2, 1}, .variables = 2, .corners = true});
        }
    sd_check_within("wrong cells", (double)wrong, 0);
}

static void uneven_phases(void)
{
    sd_phase_begin("warm-up");
    sd_phase_end("warm-up");
    sd_phases_reset();
    const char *name = sd_rank() == sd_ranks() - 1 ? "last" : "others";
    sd_phase_begin("all");
    sd_phase_begin(name);
    usleep(sd_rank() == sd_ranks() - 1 ? 50000 : 0);
    sd_phase_end(name);
    sd_phase_end("all");
    sd_check(sd_phase_seconds("all") >= sd_phase_seconds(name), "a \"quoted\" detail");
}

static void moments(void)
{
    enum { COUNT = 100000 };
    double uniform = 0, square = 0;
    for (int64_t i = sd_rank(); i < COUNT; i += sd_ranks()) {
        uniform += sd_random_uniform(1, i) / COUNT;
        square += pow(sd_random_normal(2, i), 2) / COUNT;
    }
    sd_check_within("error of the uniform mean", sd_sum(uniform) - 0.5, 0.005);
    sd_check_within("error of the normal variance", sd_sum(square) - 1, 0.02);
}

/* Item n starts on rank n / EACH. Some rounds send nothing, and none waits for the one before. */
static void deliveries(void)
{
    enum { EACH = 5 };
    int wrong = 0;
    for (int round = 0; round < 60; round++) {
        int items[EACH], destination[EACH], count = round % (EACH + 1);
        for (int i = 0; i < count; i++) {
            items[i] = sd_rank() * EACH + i;
            destination[i] = (int)sd_random_below(round, items[i], sd_ranks());
        }
        size_t arrived, due = 0;
        int *got = sd_deliver(MPI_COMM_WORLD, items, count, sizeof(int), destination, &arrived);
        for (int n = 0; n < EACH * sd_ranks(); n++)
            if (n % EACH < count && (int)sd_random_below(round, n, sd_ranks()) == sd_rank())
                wrong += due >= arrived || got[due++] != n;
        wrong += due != arrived;
        free(got);
    }
    sd_check_within("wrong items", wrong, 0);
}

/* From rows, axis 0 fastest, to columns, axis 1 fastest; and back. */
static void transposes(const int cells[])
{
    sd_grid rows =
        sd_grid_create(&(sd_grid_spec){.dimensions = 2, .cells = {cells[0], cells[1]}, .ranks = {1, 0}});
    sd_grid columns =
        sd_grid_create(&(sd_grid_spec){.dimensions = 2, .cells = {cells[0], cells[1]}, .ranks = {0, 1}});
    sd_box from = {.start = {0, rows.start[1]}, .cells = {cells[0], rows.local[1]}};
    sd_box to = {{columns.start[0], 0}, {columns.local[0], cells[1]}, {cells[1], 1}};
    sd_transpose *plan = sd_transpose_create(MPI_COMM_WORLD, 2, &from, &to, sizeof(double));
    double *a = SD_NEW(double, rows.local_cells), *b = SD_NEW(double, columns.local_cells);
    int wrong = 0;
    for (int i = 0; i < rows.local_cells; i++)
        a[i] = rows.start[1] * cells[0] + i;
    sd_transpose_forward(plan, a, b);
    for (int i = 0; i < columns.local_cells; i++) {
        wrong += b[i] != i % cells[1] * cells[0] + columns.start[0] + i / cells[1];
        b[i] = -b[i];
    }
    sd_transpose_backward(plan, b, a);
    for (int i = 0; i < rows.local_cells; i++)
        wrong += a[i] != -(rows.start[1] * cells[0] + i);
    sd_check_within("wrong cells", wrong, 0);
    sd_transpose_free(plan);
    free(a);
    free(b);
}

int main(int argc, char **argv)
{
    int test = HALO, cells[SD_DIMS] = {13, 11, 9, 7};
    int64_t bytes = 0;
    double real = 1;
    bool flag = false;
    const sd_option options[] = {
        SD_CHOICE("test", &test, "halo|nan|no-check|phases|random|deliver|transpose", "what to try"),
        SD_EXTENT("cells", cells, SD_DIMS, 1, 100, "the box"),
        SD_SIZE("bytes", &bytes, 0, 1 << 30, "a size"),
        SD_REAL("real", &real, 0, 2, "a number"),
        SD_FLAG("flag", &flag, "a switch"),
        SD_END,
    };
    sd_start(argc, argv, "probe", "Tries the common library", options);
    if (test == HALO)
        halos(cells);
    else if (test == NAN_ON_LAST_RANK)
        sd_check_within("error", sd_rank() == sd_ranks() - 1 ? NAN : 0, 1);
    else if (test == PHASES)
        uneven_phases();
    else if (test == RANDOM)
        moments();
    else if (test == DELIVER)
        deliveries();
    else if (test == TRANSPOSE)
        transposes(cells);
    sd_figure("merit", real, "1", SD_HIGHER);
    return sd_finish();
}
