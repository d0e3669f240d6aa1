#include "manufactured.h"

#include <complex.h>

#include "projection.h"
#include "stepping.h"

enum { PRESSURE = VARIABLES, FIELDS, COARSE = 16, FINE = 32, SPOTS = 2 * (FINE + 2 * GHOSTS) };

/* The pattern's speed along x. */
static const double drift = 0.75;

typedef struct {
    double value, slope[3];
} sample;

typedef struct {
    double wavenumber[3], height;
    double complex phase[FIELDS][2];
    /* exp(i k x) and the background, at every half cell of the block and its ghosts */
    double complex wave[3][SPOTS];
    double resting[SPOTS], beta[SPOTS];
} pattern;

static pattern pattern_at(const sd_grid *grid, double time)
{
    pattern made = {.height = grid->global[2]};
    for (int d = 0; d < 3; d++) {
        /* A block holds the same waves on any layout, so the ratio of errors hardly depends on the ranks. */
        made.wavenumber[d] = (d == VERTICAL ? 1 : 2) * M_PI * grid->ranks[d] / grid->global[d];
        const double first = grid->start[d] - GHOSTS - (d ? 0 : drift * time);
        for (int n = 0; n < SPOTS; n++)
            made.wave[d][n] = cexp(I * made.wavenumber[d] * (first + n / 2.));
    }
    for (int n = 0; n < SPOTS; n++) {
        made.resting[n] = exp(-(2 * (grid->start[2] - GHOSTS) + n) / made.height);
        made.beta[n] = exp(-0.6 * (2 * (grid->start[2] - GHOSTS) + n) / made.height);
    }
    for (int f = 0; f < FIELDS; f++)
        for (int d = 0; d < 2; d++)
            made.phase[f][d] = cexp(I * (1 + f) * (0.9 + 1.3 * d));
    return made;
}

/* `spot` is in half cells. Two unequal waves cross, so crests lie at every offset from the cells' centres:
 * the limiter's error depends on that offset, and would otherwise not fall smoothly. */
INLINE sample sample_of(const pattern *given, int f, const int spot[3])
{
    static const double mean[FIELDS] = {0.4, -0.4, 0, 1, 0.5, 0};
    const double complex x = given->wave[0][spot[0]], y = given->wave[1][spot[1]];
    const double complex one = 0.2 * given->phase[f][0] * x * y;
    const double complex other = 0.1 * given->phase[f][1] * x * conj(y);
    const double complex z = given->wave[2][spot[2]] * (f == VERTICAL ? -I : 1);
    const double *k = given->wavenumber;
    sample found = {mean[f] + creal(one + other) * creal(z),
                    {-k[0] * cimag(one + other) * creal(z), -k[1] * cimag(one - other) * creal(z),
                     -k[2] * creal(one + other) * cimag(z)}};
    if (f == DENSITY) {
        found.slope[VERTICAL] -= 2 / given->height * found.value;
        found.value *= given->resting[spot[2]];
        for (int d = 0; d < 3; d++)
            found.slope[d] *= given->resting[spot[2]];
    }
    return found;
}

/* Where the variable `v` of a cell lies. */
#define SPOT(v, i, j, k) \
    ((int[]){2 * (i + GHOSTS) + (v != 0), 2 * (j + GHOSTS) + (v != 1), 2 * (k + GHOSTS) + (v != 2)})

static double force_on(const pattern *given, int v, const int spot[3], double gravity)
{
    const sample own = sample_of(given, v, spot);
    double force = -drift * own.slope[0];
    for (int d = 0; d < 3; d++) {
        const sample speed = sample_of(given, d, spot);
        force += speed.value * own.slope[d] + (v == DENSITY ? own.value * speed.slope[d] : 0);
    }
    if (v < 3) {
        const double density = sample_of(given, DENSITY, spot).value;
        force += given->beta[spot[2]] / density * sample_of(given, PRESSURE, spot).slope[v];
        force += v == VERTICAL ? gravity * (density - given->resting[spot[2]]) / density : 0;
    }
    return force;
}

static void set_forces(const flow *fluid, const pattern *given)
{
#pragma omp parallel for
    FOR_EACH_CELL(fluid->grid, i, j, k)
        for (int v = 0; v < VARIABLES; v++)
            fluid->force[v][sd_halo_index(&fluid->halo, i, j, k)] =
                force_on(given, v, SPOT(v, i, j, k), fluid->gravity);
}

static void set_expansion(const flow *fluid, const pattern *given)
{
    FOR_EACH_CELL(fluid->grid, i, j, k) {
        const int *centre = SPOT(DENSITY, i, j, k);
        double expansion = -1.2 / given->height * sample_of(given, VERTICAL, centre).value;
        for (int d = 0; d < 3; d++)
            expansion += sample_of(given, d, centre).slope[d];
        fluid->expansion[sd_halo_index(&fluid->halo, i, j, k)] = expansion;
    }
}

/* A block's edges are too few cells for a fault there to spoil the order, so ghosts are checked outright. */
static void check_ghosts(const flow *fluid, const pattern *given)
{
    const sd_grid *grid = &fluid->grid;
    const int top = SD_MIN(grid->local[2] + GHOSTS, grid->global[2] - grid->start[2]);
    double error = 0;
    for (int v = 0; v < VARIABLES; v++)
        for (int k = SD_MAX(-GHOSTS, -grid->start[2]); k < top; k++)
            for (int j = -GHOSTS; j < grid->local[1] + GHOSTS; j++)
                for (int i = -GHOSTS; i < grid->local[0] + GHOSTS; i++)
                    error = sd_worse(error, fabs(fluid->state[v][sd_halo_index(&fluid->halo, i, j, k)] -
                                                 sample_of(given, v, SPOT(v, i, j, k)).value));
    sd_check_within("error in the ghosts", error, 1e-10);
}

/* Each variable's mean absolute error. The finer grid takes twice the steps, each as long in its units. */
static void find_errors(const sd_grid *layout, int cells, double errors[VARIABLES])
{
    const sd_grid grid = grid_of_bricks((int[]){cells, cells, cells}, true, layout->ranks);
    const double dt = 0.4;
    flow fluid = flow_create(&grid, 4. / cells);
    pattern exact = pattern_at(&grid, 0);
    for (int v = 0; v < VARIABLES; v++) {
        fluid.force[v] = array_create(&fluid.halo);
        FOR_EACH_CELL(grid, i, j, k)
            fluid.state[v][sd_halo_index(&fluid.halo, i, j, k)] =
                sample_of(&exact, v, SPOT(v, i, j, k)).value;
    }
    fill_ghosts(&fluid, fluid.state);
    if (cells == COARSE)
        check_ghosts(&fluid, &exact);
    set_forces(&fluid, &exact);
    for (int step = 1; step <= cells / 8; step++) {
        exact = pattern_at(&grid, step * dt);
        set_expansion(&fluid, &exact);
        predict(&fluid, dt);
        set_forces(&fluid, &exact);
        correct(&fluid, dt);
    }
    for (int v = 0; v < VARIABLES; v++) {
        double sum = 0;
        FOR_EACH_CELL(grid, i, j, k)
            sum += fabs(fluid.state[v][sd_halo_index(&fluid.halo, i, j, k)] -
                        sample_of(&exact, v, SPOT(v, i, j, k)).value);
        errors[v] = sd_sum(sum) / (double)grid.global_cells;
        array_free(&fluid.halo, fluid.force[v]);
    }
    flow_free(&fluid);
}

void check_second_order(const sd_grid *layout)
{
    static const char *const names[VARIABLES] = {"u", "v", "w", "density", "tracer"};
    double coarse[VARIABLES], fine[VARIABLES], furthest = 0;
    find_errors(layout, COARSE, coarse);
    find_errors(layout, FINE, fine);
    for (int v = 0; v < VARIABLES; v++) {
        furthest = sd_worse(furthest, fabs(coarse[v] / fine[v] - 4));
        sd_report(&(sd_measurement){.metric = "error_ratio",
                                    .value = coarse[v] / fine[v],
                                    .unit = "1",
                                    .at = {{.name = "of", .text = names[v]}}});
    }
    sd_check_within("error ratio's distance from 4", furthest, 0.4);
}
