/* Gas dynamics in three dimensions by the dimension-split piecewise-parabolic method.
 *
 * Models: explicit shock codes on a fixed grid. Blocks with deep ghosts are in the manner of sPPM, whole
 * pencils with transposes in that of VH1, and a gas with a solid in that of CTH.
 * Stresses: vector arithmetic with divisions and roots; then large messages to six neighbours, or all-to-all.
 * Leaves out: viscosity, gravity, curved coordinates, the strength and failure of solids, and burning. */
#include "check.h"
#include "flows.h"
#include "materials.h"
#include "step.h"

enum { WEAK, STRONG };

static const double most_cells_a_rank = 2e8;

/* A weak problem grows alike in every mode. Only then is it cut into pencils. */
static sd_grid lay_out(method mode, const int cells[3], bool weak)
{
    sd_grid_spec spec = {.dimensions = 3, .cells = {cells[0], cells[1], cells[2]}, .weak = weak};
    spec.min_cells = mode == TRANSPOSE ? 1 : GAS_WIDE;
    spec.ranks[0] = mode == TRANSPOSE && !weak;
    sd_grid grid = sd_grid_create(&spec);
    if ((double)grid.global_cells > most_cells_a_rank * sd_ranks())
        sd_refuse("a rank may have at most %.0f million cells; lower --cells, or use more ranks with "
                  "--scaling strong", 1e-6 * most_cells_a_rank);
    if (mode == TRANSPOSE && weak) {
        sd_grid table =
            sd_grid_create(&(sd_grid_spec){.dimensions = 3, .cells = {1, 1, 1}, .weak = true, .ranks = {1}});
        for (int d = 0; d < 3; d++)
            grid.ranks[d] = table.ranks[d];
    }
    return grid;
}

int main(int argc, char **argv)
{
    int mode = BLOCKS, cells[3] = {64, 64, 64}, scaling = WEAK, steps = 100;
    const sd_option options[] = {
        SD_CHOICE("mode", &mode, "blocks|transpose|materials", "ghosts, transposes, or ghosts and a solid"),
        SD_EXTENT("cells", cells, 3, GAS_WIDE, 100000, "the grid: each rank's if weak, the whole if strong"),
        SD_CHOICE("scaling", &scaling, "weak|strong", "whether the grid grows with the ranks"),
        SD_INT("steps", &steps, 1, 1000000, "time steps, of three sweeps each"),
        SD_END,
    };
    sd_start(argc, argv, "hydro", "Gas dynamics by the piecewise-parabolic method", options);
    sd_report_name((const char *[]){"hydro", "hydro-transpose", "hydro-materials"}[mode]);
    sd_grid grid = lay_out(mode, cells, scaling == WEAK);
    sd_note("%d x %d x %d cells on %d x %d x %d ranks", grid.global[0], grid.global[1], grid.global[2],
            grid.ranks[0], grid.ranks[1], grid.ranks[2]);
    sd_trial_begin();
    check_known_flows(mode, grid.ranks);
    sd_trial_end();

    bool solid = mode == MATERIALS;
    domain box = domain_create(mode, grid.global, grid.ranks, solid ? PRODUCTS_GAMMA : GAS_AIR_GAMMA);
    gas_flow flow = solid ? shaped_charges() : stirred_gas();
    domain_fill(&box, &flow);
    gas_totals before = domain_totals(&box);
    take_step(&box);
    sd_phases_reset();

    double start = sd_synchronized_now();
    for (int step = 0; step < steps; step++)
        take_step(&box);
    double seconds = sd_max(sd_now() - start);

    gas_totals after = domain_totals(&box);
    gas_check_totals(&before, &after);
    double rate = (double)grid.global_cells * steps / seconds;
    int flops = 3 * (solid ? materials_sweep_flops() : gas_sweep_flops(GAS_WIDE));
    sd_figure("cell_rate", 1e-6 * rate, "Mcell-steps/s", SD_HIGHER);
    sd_figure("time", seconds, "s", SD_LOWER);
    sd_figure("flop_rate", 1e-9 * flops * rate, "Gflop/s", SD_HIGHER);
    gas_report_answer(&after, box.clock.time);

    domain_free(&box);
    return sd_finish();
}
