/* Compressible reacting flow by high-order differences, in the manner of S3D.
 *
 * Models: a direct simulation of hot spots that ignite a swirling premixed gas, with a model mechanism.
 * Stresses: memory bandwidth and exp, then large halos to six neighbours. It has next to no collectives.
 * Leaves out: a real fuel's dozens of species, stiffness, walls, inflow and output. */
#include "stepping.h"
#include "totals.h"
#include "trials.h"

enum { WEAK, STRONG };

/* Fixed, so that a step needs no reduction. Sound in the burnt gas crosses about a third of a cell in it. */
static const double time_step = 0.1;

/* A Taylor-Green vortex and one hot spot in each tile. A tile is at most 50 cells long, since a larger spot
 * would explode with stronger waves, which central differences can't follow. */
static conditions hot_spots(const void *context, const double position[3])
{
    const int *cells = context;
    double tile[3], sine[3], cosine[3], heat = 1;
    for (int d = 0; d < 3; d++) {
        tile[d] = cells[d] / ceil(cells[d] / 50.);
        double angle = 2 * M_PI * position[d] / tile[d];
        sine[d] = sin(angle);
        cosine[d] = cos(angle);
        heat *= (1 - cos(angle + 0.5 * (d + 1))) / 2;
    }
    const double swirl = 0.3 * cosine[2] / SD_MAX(tile[0], tile[1]);
    return (conditions){
        .fraction = {[A2] = 0.028, [B2] = 0.21, [N] = 0.762},
        .velocity = {swirl * tile[0] * sine[0] * cosine[1], -swirl * tile[1] * cosine[0] * sine[1], 0},
        .temperature = 2.5 + 4 * heat,
        .pressure = 5};
}

static void report(const flow *gas, int steps, double seconds, const totals *after)
{
    const double point_steps = (double)gas->grid.global_cells * steps;
    sd_figure("point_cost", 1e6 * seconds * sd_ranks() * sd_threads() / point_steps, "core-us", SD_LOWER);
    sd_figure("time", seconds, "s", SD_LOWER);
    sd_figure("memory_rate", 1e-9 * step_bytes() * point_steps / seconds, "GB/s", SD_HIGHER);
    sd_figure("mean_temperature", after->temperature, "1", SD_NEITHER);
    sd_figure("kinetic_energy", after->kinetic_energy, "1", SD_NEITHER);
    sd_figure("product_density", after->conserved[A2B], "1", SD_NEITHER);
}

int main(int argc, char **argv)
{
    sd_grid_spec box = {
        .dimensions = 3, .cells = {50, 50, 50}, .periodic = {true, true, true}, .min_cells = FILTER_REACH};
    int scaling = WEAK, steps = 20;
    const sd_option options[] = {
        SD_EXTENT("cells", box.cells, 3, 8, 100000, "the points: each rank's if weak, the whole if strong"),
        SD_CHOICE("scaling", &scaling, "weak|strong", "whether the box grows with the ranks"),
        SD_INT("steps", &steps, 1, 10000, "timed steps, of six stages each"),
        SD_END,
    };
    sd_start(argc, argv, "flame", "Compressible reacting flow by eighth-order differences", options);
    box.weak = scaling == WEAK;
    flow gas = flow_create(&box, &model_gas);
    sd_report_begin();
    sd_trial_begin();
    check_known_answers(&gas.grid);
    sd_trial_end();

    flow_fill(&gas, hot_spots, box.cells);
    const totals before = totals_of(&gas);
    take_stage(&gas, 0, 0); /* A warm-up that leaves the state as it is. */
    sd_phases_reset();

    double start = sd_synchronized_now();
    for (int step = 0; step < steps; step++)
        take_step(&gas, time_step);
    double seconds = sd_max(sd_now() - start);

    const totals after = totals_of(&gas);
    check_conservation(&gas, &before, &after);
    report(&gas, steps, seconds, &after);
    flow_free(&gas);
    return sd_finish();
}
