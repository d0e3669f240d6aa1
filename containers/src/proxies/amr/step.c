#include "step.h"

#include "regrid.h"

/* In this many steps no signal crosses the ghosts, in which a block sees it coming. */
enum { STEPS_BETWEEN_REGRIDS = 4 };

/* Merging doubles the roughness, so these are more than a factor of two apart. */
static const double rough_enough_to_split = 0.04, smooth_enough_to_merge = 0.015;

/* The largest difference over sum, of mass or energy, between a cell and the next, ghosts included. */
static double roughness(const gas_pencil *pencil)
{
    vector most = {0};
    for (const gas_cell *cell = pencil->cell - DEPTH; cell < pencil->cell + SIDE + DEPTH - 1; cell++)
        for (int v = MASS; v <= ENERGY; v += ENERGY - MASS) {
            vector own = cell->amount[v], next = cell[1].amount[v];
            most = larger(most, gas_magnitude(next - own) / (next + own));
        }
    return gas_largest(most);
}

/* Returns the block's roughness along the axis, if `marking`. */
static double sweep_block(const mesh *grid, int index, gas_pencil *pencil, bool marking)
{
    const forest *trees = &grid->trees;
    const int axis = pencil->axis, level = trees->own[index].level;
    const int lane = block_stride(face_axis(axis, 0)), row = block_stride(face_axis(axis, 1));
    const neighbors *across = trees->across[index][axis];
    block *cube = grid->blocks[index], *next = grid->blocks[SD_MIN(index + 1, trees->count - 1)];
    double rough = 0;
    for (int at = 0; at < FACE; at += LANES) {
        double *first = (double *)cube->cells + at % SIDE * lane + at / SIDE * row;
        gas_rows rows = {first, CELLS, block_stride(axis), lane, LANES};
        gas_load(pencil, 0, SIDE, &rows);
        for (int side = 0; side < 2; side++)
            if (across[side].count)
                gas_load(pencil, side ? SIDE : -DEPTH, DEPTH,
                         &(gas_rows){(double *)cube->ghosts[side] + at, DEPTH * FACE, FACE, 1, LANES});
            else
                gas_reflect(pencil, side);
        if (marking)
            rough = fmax(rough, roughness(pencil));
        pencil->next = (gas_rows){(double *)next->cells + 2 * FACE + at, CELLS, FACE, 0, LANES};
        gas_sweep(pencil);
        gas_store(pencil, &rows);
        for (int side = 0; side < 2; side++)
            if (across[side].count && trees->known[across[side].known[0]].level != level)
                gas_store_flux(pencil, side * SIDE, (double *)cube->flux[side] + at, FACE);
    }
    return rough;
}

/* Returns the fastest signal. */
static double sweep(mesh *grid, int axis, bool marking)
{
    const forest *trees = &grid->trees;
    double fastest = 0;
#pragma omp parallel reduction(max : fastest)
    {
        _Alignas(SD_ALIGNMENT) gas_cell cells[SIDE + 2 * DEPTH];
        gas_pencil pencil = {cells + DEPTH, SIDE, DEPTH, GAS_VARIABLES, axis, .gamma = GAS_AIR_GAMMA};
#pragma omp for nowait
        for (int i = 0; i < trees->count; i++) {
            leaf *one = &trees->own[i];
            pencil.step = grid->clock.step / leaf_size(trees, one);
            double rough = sweep_block(grid, i, &pencil, marking);
            int wanted = one->level - 1 + (rough > smooth_enough_to_merge) + (rough > rough_enough_to_split);
            one->wanted = SD_MAX(one->wanted, SD_MIN(wanted, trees->levels));
        }
        fastest = gas_largest(pencil.fastest);
    }
    return fastest;
}

static void run_gather(mesh *grid, int axis, cargo carried, const char *phase)
{
    sd_phase_begin(phase);
    gather_run(grid->plans[axis][carried], grid->blocks);
    sd_phase_end(phase);
}

void take_step(mesh *grid, bool marking)
{
    for (int i = 0; marking && i < grid->trees.count; i++)
        grid->trees.own[i].wanted = 0;
    double fastest = 0;
    for (int turn = 0; turn < 3; turn++) {
        int axis = gas_clock_axis(&grid->clock, turn);
        if (grid->idle[axis])
            continue;
        run_gather(grid, axis, GHOSTS, "gather");
        sd_phase_begin("sweep");
        fastest = fmax(fastest, sweep(grid, axis, marking));
        sd_phase_end("sweep");
        run_gather(grid, axis, FLUXES, "correct");
    }
    gas_clock_tick(&grid->clock, fastest);
}

void take_adaptive_step(mesh *grid)
{
    bool due = grid->clock.steps % STEPS_BETWEEN_REGRIDS == 0;
    take_step(grid, due);
    if (due)
        regrid(grid);
}

/* A new clock's first step is of no length, so it only marks. */
void start_flow(mesh *grid, const gas_flow *flow)
{
    mesh_fill(grid, flow);
    for (int pass = 0; pass <= grid->trees.levels; pass++) {
        grid->clock = (gas_clock){0};
        take_adaptive_step(grid);
        mesh_fill(grid, flow);
    }
}
