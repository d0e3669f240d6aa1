#include "plumes.h"

#include "projection.h"

enum { WAVELENGTH = 32 };

flow plumes_create(const sd_grid *grid)
{
    flow fluid = flow_create(grid, 0.05);
    double wavenumber[3];
    for (int d = 0; d < 3; d++)
        wavenumber[d] = 2 * M_PI * SD_MAX(grid->global[d] / WAVELENGTH, 1) / grid->global[d];
#pragma omp parallel for
    FOR_EACH_ROW(*grid, j, k) {
        const double y = wavenumber[1] * (grid->start[1] + j), z = wavenumber[2] * (grid->start[2] + k + 0.5);
        const double resting = background_density(&fluid, k + 0.5);
        for (int i = 0; i < grid->local[0]; i++) {
            const double x = wavenumber[0] * (grid->start[0] + i), blob = sin(x + 1) * sin(y + 2) * sin(z);
            const ptrdiff_t at = sd_halo_index(&fluid.halo, i, j, k);
            fluid.state[0][at] = 0.5 + 0.2 * cos(z);
            fluid.state[1][at] = 0.2 + 0.2 * sin(x);
            fluid.state[DENSITY][at] = resting * (1 - 0.5 * blob);
            fluid.state[TRACER][at] = blob > 0.2;
            fluid.expansion[at] = 0.01 * cos(x) * cos(y) * sin(z);
        }
    }
    fill_ghosts(&fluid, fluid.state);
    project(&fluid, fluid.state, fluid.state[DENSITY]);
    return fluid;
}

totals totals_of(const flow *fluid)
{
    long double mass = 0; /* Rounding must stay far below the check's limit on any grid. */
    double energy = 0, tracer = 0, squares = 0, excess = 0;
    FOR_EACH_CELL(fluid->grid, i, j, k) {
        const ptrdiff_t at = sd_halo_index(&fluid->halo, i, j, k);
        const double density = fluid->state[DENSITY][at], dye = fluid->state[TRACER][at];
        mass += density;
        for (int d = 0; d < 3; d++)
            energy += density * pow(fluid->state[d][at], 2) / 2;
        tracer += dye;
        squares += dye * dye;
        excess = sd_worse(excess, sd_worse(-dye, dye - 1));
    }
    const double cells = (double)fluid->grid.global_cells;
    totals found = {.mass = sd_sum((double)mass) / cells};
    found.kinetic_energy = sd_sum(energy) / cells;
    found.tracer_variance = sd_sum(squares) / cells;
    found.tracer_variance -= pow(sd_sum(tracer) / cells, 2);
    found.tracer_excess = sd_max(excess);
    return found;
}
