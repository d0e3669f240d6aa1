#include "trials.h"

#include "reference.h"
#include "stepping.h"

/* Every variable is a slanting wave of its own. Some repeat from block to block and some don't, so that a
 * halo from the wrong rank shows. */
static conditions waves(const void *context, const double position[3])
{
    const sd_grid *grid = context;
    double factor[VARIABLES + 1], total = 0;
    for (int v = 0; v <= VARIABLES; v++) {
        double phase = 2.4 * v;
        for (int d = 0; d < 3; d++) {
            int count = SD_MAX(grid->ranks[d] - (v + d) % 2, 1) * (v % 4 == d ? -1 : 1);
            phase += 2 * M_PI * count * position[d] / grid->global[d];
        }
        factor[v] = 1 + 0.02 * sin(phase);
    }
    conditions point = {.temperature = 5 * factor[TEMPERATURE], .pressure = 2 * factor[VARIABLES]};
    for (int s = 0; s < SPECIES; s++)
        total += point.fraction[s] = factor[s] * molar_mass(&model_gas.species[s]);
    for (int s = 0; s < SPECIES; s++)
        point.fraction[s] /= total;
    for (int d = 0; d < 3; d++)
        point.velocity[d] = (0.5 + 0.2 * d) * factor[VELOCITY + d];
    return point;
}

/* The time derivative's error, at 27 points of each block that lie by its faces and at its middle. */
static double error_in_rates(const sd_grid *layout, int cells)
{
    flow gas = flow_create_alike(layout, cells, &model_gas);
    flow_fill(&gas, waves, &gas.grid);
    take_stage(&gas, 0, 0);
    const int spots[] = {0, cells / 2, cells - cells / 16}, *start = gas.grid.start;
    double squares = 0;
    for (int n = 0; n < 27; n++) {
        int i = spots[n % 3], j = spots[n / 3 % 3], k = spots[n / 9];
        double exact[VARIABLES], position[] = {start[0] + i, start[1] + j, start[2] + k};
        reference_rates(&model_gas, waves, &gas.grid, position, exact);
        for (int v = 0; v < VARIABLES; v++)
            squares += pow(field_at(&gas.change, i, j, k)[v * gas.change.pitch] - exact[v], 2);
    }
    flow_free(&gas);
    return cells * sqrt(sd_sum(squares)); /* A wave, not a cell, is the length that the two grids share. */
}

static conditions still_fuel(const void *context, const double position[3])
{
    (void)context, (void)position;
    return (conditions){.fraction = {[A2] = 1}, .temperature = 3, .pressure = 2};
}

/* The fuel turns into a twin of itself and back, with no heat, so their difference is exp(-2kt). */
static double error_in_decay(const sd_grid *layout)
{
    enum { STEPS = 20 };
    mixture twins = model_gas;
    twins.species[B2] = twins.species[A2];
    twins.reaction_count = 1;
    twins.reactions[0] = (reaction){{A2, NOTHING}, {B2, NOTHING}, false, 0.7, 0.5, 4};
    const double rate = 2 * 0.7 * sqrt(3) * exp(-4. / 3), dt = 0.04;

    flow gas = flow_create_alike(layout, FILTER_REACH, &twins);
    flow_fill(&gas, still_fuel, NULL);
    for (int step = 0; step < STEPS; step++)
        take_step(&gas, dt);
    const double *fractions = field_at(&gas.primitive, 0, 0, 0), exact = exp(-rate * dt * STEPS);
    double error = fractions[A2 * gas.primitive.pitch] - fractions[B2 * gas.primitive.pitch] - exact;
    flow_free(&gas);
    return error;
}

static double radians_per_cell(const sd_grid *grid, int axis)
{
    return 2 * M_PI * ((axis + 1) * grid->ranks[axis] + 1) / grid->global[axis];
}

static conditions ripple(const void *context, const double position[3])
{
    conditions point = still_fuel(context, position);
    double phase = 1;
    for (int d = 0; d < 3; d++)
        phase += radians_per_cell(context, d) * position[d];
    point.pressure += sin(phase);
    return point;
}

static double error_in_filter(const sd_grid *layout)
{
    flow gas = flow_create_alike(layout, 9, &model_gas);
    const sd_grid *grid = &gas.grid;
    flow_fill(&gas, ripple, grid);
    apply_filter(&gas);
    double left = 1, error = 0;
    for (int d = 0; d < 3; d++)
        left -= FILTER_STRENGTH * pow(sin(radians_per_cell(grid, d) / 2), 10);
    FOR_EACH_ROW(*grid, j, k)
        for (int i = 0; i < grid->local[0]; i++) {
            double position[] = {grid->start[0] + i, grid->start[1] + j, grid->start[2] + k};
            double exact[VARIABLES];
            conditions point = ripple(grid, position);
            point.pressure = 2 + left * (point.pressure - 2);
            conserved_of(&model_gas, &point, exact);
            for (int v = 0; v < VARIABLES; v++)
                error = sd_worse(error, fabs(field_at(&gas.state, i, j, k)[v * gas.state.pitch] - exact[v]));
        }
    flow_free(&gas);
    return error;
}

void check_known_answers(const sd_grid *grid)
{
    double coarse = error_in_rates(grid, 16), order = log2(coarse / error_in_rates(grid, 32));
    sd_check(order > 7.5 && order < 8.5, "order in space %.3g, from 7.5 to 8.5", order);
    sd_check_within("error in a first-order reaction", error_in_decay(grid), 1e-8);
    sd_check_within("error in the filter", error_in_filter(grid), 1e-10);
    sd_figure("order", order, "1", SD_NEITHER);
}
