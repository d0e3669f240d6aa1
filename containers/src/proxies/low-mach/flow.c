#include "flow.h"

flow flow_create(const sd_grid *grid, double gravity)
{
    flow made = {.grid = *grid,
                 .halo = halo_of(grid, GHOSTS, VARIABLES, true),
                 .velocity_halo = halo_of(grid, GHOSTS, 3, false),
                 .gravity = gravity,
                 .solver = multigrid_create(grid)};
    for (int v = 0; v < VARIABLES; v++) {
        made.state[v] = array_create(&made.halo);
        made.predicted[v] = array_create(&made.halo);
    }
    made.expansion = array_create(&made.halo);
    return made;
}

void flow_free(flow *fluid)
{
    for (int v = 0; v < VARIABLES; v++) {
        array_free(&fluid->halo, fluid->state[v]);
        array_free(&fluid->halo, fluid->predicted[v]);
    }
    array_free(&fluid->halo, fluid->expansion);
    multigrid_free(&fluid->solver);
    sd_halo_free(&fluid->halo);
    sd_halo_free(&fluid->velocity_halo);
}

double background_density(const flow *fluid, double height)
{
    return exp(-2 * (fluid->grid.start[2] + height) / fluid->grid.global[2]);
}

double background_beta(const flow *fluid, double height)
{
    return pow(background_density(fluid, height), 0.6);
}

static void copy_plane(const flow *fluid, double *values, int to, int from, double factor)
{
    const ptrdiff_t cells = fluid->halo.stride[2];
    for (ptrdiff_t n = 0; n < cells; n++)
        values[(GHOSTS + to) * cells + n] = factor * values[(GHOSTS + from) * cells + n];
}

/* `wall` is the index of the wall's face, and `inward` is 1 at the floor and -1 at the lid. */
static void reflect(const flow *fluid, double *const state[VARIABLES], int wall, int inward)
{
    copy_plane(fluid, state[VERTICAL], wall, wall, 0);
    copy_plane(fluid, state[VERTICAL], wall - inward, wall + inward, -1);
    const int first = inward > 0 ? wall : wall - 1;
    for (int v = 0; v < VARIABLES; v++)
        for (int n = 0; n < GHOSTS && v != VERTICAL; n++)
            copy_plane(fluid, state[v], first - (n + 1) * inward, first + n * inward, 1);
}

static void fill(const flow *fluid, const sd_halo *halo, double *const state[VARIABLES])
{
    void *arrays[VARIABLES];
    for (int v = 0; v < VARIABLES; v++)
        arrays[v] = state[v];
    sd_phase_begin("halo");
    sd_halo_exchange(halo, arrays);
    if (fluid->grid.coords[2] == 0)
        reflect(fluid, state, 0, 1);
    if (fluid->grid.coords[2] == fluid->grid.ranks[2] - 1)
        reflect(fluid, state, fluid->grid.local[2], -1);
    sd_phase_end("halo");
}

void fill_ghosts(const flow *fluid, double *const state[VARIABLES])
{
    fill(fluid, &fluid->halo, state);
}

void fill_outer_faces(const flow *fluid, double *const state[VARIABLES])
{
    fill(fluid, &fluid->velocity_halo, state);
}
