/* Low-Mach-number flow by advection and projection, in the manner of MAESTRO.
 *
 * Models: convection in a stratified layer, with sound filtered out by a variable-density projection.
 * Stresses: memory bandwidth on the fine grids of multigrid, and latency on the coarse ones.
 * Leaves out: reactions, a stellar equation of state, a background that evolves, and mesh refinement. */
#include "advection.h"
#include "manufactured.h"
#include "plumes.h"
#include "stepping.h"

enum { WEAK, STRONG };

static void check(const flow *fluid, const totals *before, const totals *after)
{
    sd_check_within("divergence left by a projection", fluid->worst_divergence, 1e-10);
    sd_check_within("residual left by a cycle", fluid->solver.worst_factor, 0.2);
    sd_check_within("drift in mass", after->mass / before->mass - 1, 1e-11);
    sd_check_within("tracer beyond its bounds", after->tracer_excess, 1e-12);
}

static void report(const flow *fluid, int steps, double seconds, const totals *after)
{
    const double cycles = 2.0 * CYCLES * steps, bytes = cycles * sd_sum(finest_cycle_bytes(&fluid->solver));
    const double cell_steps = (double)fluid->grid.global_cells * steps;
    sd_figure("cell_rate", 1e-6 * cell_steps / seconds, "Mcell-steps/s", SD_HIGHER);
    sd_figure("cycle_time", 1e3 * sd_max(sd_phase_seconds("multigrid")) / cycles, "ms", SD_LOWER);
    sd_figure("time", seconds, "s", SD_LOWER);
    sd_figure("memory_rate", 1e-9 * bytes / sd_max(sd_phase_seconds("level-0")), "GB/s", SD_HIGHER);
    sd_figure("cycle_factor", fluid->solver.worst_factor, "1", SD_NEITHER);
    sd_figure("kinetic_energy", after->kinetic_energy, "1", SD_NEITHER);
    sd_figure("tracer_variance", after->tracer_variance, "1", SD_NEITHER);
}

int main(int argc, char **argv)
{
    int cells[3] = {64, 64, 64}, scaling = WEAK, steps = 30;
    const sd_option options[] = {
        SD_EXTENT("cells", cells, 3, BRICK, 100000, "multiples of 8: each rank's if weak, all if strong"),
        SD_CHOICE("scaling", &scaling, "weak|strong", "whether the box grows with the ranks"),
        SD_INT("steps", &steps, 1, 10000, "timed steps, of two projections each"),
        SD_END,
    };
    sd_start(argc, argv, "low-mach", "Stratified flow by Godunov advection and multigrid", options);
    const sd_grid grid = grid_of_bricks(cells, scaling == WEAK, (int[3]){0});
    sd_report_begin();
    sd_trial_begin();
    check_second_order(&grid);
    sd_trial_end();

    flow fluid = plumes_create(&grid); /* Its first projection is the warm-up. */
    const totals before = totals_of(&fluid);
    sd_phases_reset();

    const double start = sd_synchronized_now();
    for (int step = 0; step < steps; step++) {
        const double dt = stable_step(&fluid);
        predict(&fluid, dt);
        correct(&fluid, dt);
    }
    const double seconds = sd_max(sd_now() - start);

    const totals after = totals_of(&fluid);
    check(&fluid, &before, &after);
    report(&fluid, steps, seconds, &after);
    flow_free(&fluid);
    return sd_finish();
}
