#include "check.h"

#include "regrid.h"
#include "step.h"

static void check_shock_tube(int axis, int cells)
{
    const double margin = 7;
    int roots[3] = {1, 1, 1};
    roots[axis] = cells / (2 * SIDE);
    mesh grid = mesh_create(roots, 1);
    for (int d = 0; d < 3; d++)
        grid.idle[d] = d != axis;
    gas_flow tube = gas_tube(axis, SIDE * roots[axis]);
    double end = 0.4 * tube.centre, error = 0, place[3];
    start_flow(&grid, &tube);
    while (gas_clock_before(&grid.clock, end))
        take_adaptive_step(&grid);
    for (int64_t cell = 0; cell < mesh_cells(&grid); cell++) {
        gas_state found = mesh_state(&grid, cell, place);
        error = sd_worse(error, gas_tube_error(&tube, place, end, margin, &found));
    }
    gas_check_tube(&tube, error, 0.01);
    mesh_free(&grid);
}

/* Refines every fourth root, from this one on, and no other. */
static void refine_some(mesh *grid, int first)
{
    for (leaf *one = grid->trees.own; one < grid->trees.own + grid->trees.count; one++)
        one->wanted = (int)(one->key / keys_at(&grid->trees, 0) % 4) == first;
    regrid(grid);
}

/* Conservation can't see a misplaced ghost between levels, since the fluxes are made to agree. A smooth wave
 * can. It crosses such faces along every axis, and half-way other blocks are refined in their place. */
static void check_sound_wave(void)
{
    const int roots[3] = {3, 2, 2};
    const double length[3] = {2 * SIDE * roots[0], 2 * SIDE * roots[1], SIDE * roots[2]};
    gas_flow wave = gas_wave(length);
    mesh grid = mesh_create(roots, 1);
    mesh_fill(&grid, &wave);
    double end = gas_wave_time(&wave), sum = 0, volume = 0, place[3];
    for (int half = 0; half < 2; half++) {
        refine_some(&grid, 2 * half);
        while (gas_clock_before(&grid.clock, end * (half + 1) / 2))
            take_step(&grid, false);
        grid.clock = (gas_clock){.time = grid.clock.time};
    }
    for (int64_t cell = 0; cell < mesh_cells(&grid); cell++) {
        gas_state found = mesh_state(&grid, cell, place);
        sum += mesh_volume(&grid, cell) * gas_wave_error(&wave, place, end, &found);
        volume += mesh_volume(&grid, cell);
    }
    sd_check_within("sound wave error", sqrt(sd_sum(sum) / sd_sum(volume)), 0.012);
    mesh_free(&grid);
}

static gas_state ripples_at(const gas_flow *flow, const double place[3], double time)
{
    (void)flow, (void)time;
    double ripple = 0.3 * sin(0.21 * place[0] + 0.17 * place[1] + 0.13 * place[2]);
    return (gas_state){{1 + ripple, 0.2 + ripple, -ripple, 0.1 - ripple, 1 + ripple}};
}

/* A mesh that follows the flow keeps its faces between levels in calm gas, where a short run would not miss
 * the flux correction. Here a strong flow crosses them, and is split and merged. */
static void check_conservation_across_levels(void)
{
    mesh grid = mesh_create((int[]){3, 2, 2}, 1);
    mesh_fill(&grid, &(gas_flow){.at = ripples_at});
    gas_totals before = mesh_totals(&grid);
    for (int step = 0; step < 4; step++) {
        refine_some(&grid, step);
        take_step(&grid, false);
    }
    gas_totals after = mesh_totals(&grid);
    double drift = sd_worse(gas_drift(before.mass, after.mass), gas_drift(before.energy, after.energy));
    sd_check_within("drift across levels", drift, 1e-12);
    mesh_free(&grid);
}

void check_known_flows(int tube_cells)
{
    for (int axis = 0; axis < 3; axis++)
        check_shock_tube(axis, tube_cells);
    check_sound_wave();
    check_conservation_across_levels();
}
