#include "projection.h"

/* Beta on a plane's faces across each axis, and then on the faces above the plane. */
static void find_betas(const flow *fluid, int k, double beta[4])
{
    beta[0] = beta[1] = background_beta(fluid, k + 0.5);
    beta[VERTICAL] = background_beta(fluid, k);
    beta[3] = background_beta(fluid, k + 1);
}

static void set_conductances(const flow *fluid, const level *finest, const double *density)
{
    const sd_grid *grid = &fluid->grid;
#pragma omp parallel for
    for (int k = 0; k <= grid->local[2]; k++) {
        const bool wall = (grid->start[2] + k) % grid->global[2] == 0;
        double beta[4];
        find_betas(fluid, k, beta);
        for (int d = k < grid->local[2] ? 0 : VERTICAL; d < 3; d++)
            for (int j = 0; j < grid->local[1] + (d == 1); j++) {
                const double *above = density + sd_halo_index(&fluid->halo, 0, j, k);
                const double *below = above - fluid->halo.stride[d];
                double *conductance = finest->conductance[d] + sd_halo_index(&finest->halo, 0, j, k);
                const double weight = d == VERTICAL && wall ? 0 : 2 * beta[d] * beta[d];
                for (int i = 0; i < grid->local[0] + (d == 0); i++)
                    conductance[i] = weight / (below[i] + above[i]);
            }
    }
}

/* Makes div(beta u) - beta S the source, and gives its 2-norm. */
static double set_source(const flow *fluid, const level *finest, double *const state[VARIABLES])
{
    const ptrdiff_t *stride = fluid->halo.stride;
    double squares = 0;
#pragma omp parallel for reduction(+ : squares)
    for (int k = 0; k < fluid->grid.local[2]; k++) {
        double beta[4];
        find_betas(fluid, k, beta);
        for (int j = 0; j < fluid->grid.local[1]; j++) {
            const ptrdiff_t row = sd_halo_index(&fluid->halo, 0, j, k);
            const double *u = state[0] + row, *v = state[1] + row, *w = state[VERTICAL] + row;
            double *source = finest->source + sd_halo_index(&finest->halo, 0, j, k);
#pragma omp simd reduction(+ : squares)
            for (int i = 0; i < fluid->grid.local[0]; i++) {
                double spreading = u[i + 1] - u[i] + v[i + stride[1]] - v[i] - fluid->expansion[row + i];
                source[i] = beta[0] * spreading + beta[3] * w[i + stride[2]] - beta[VERTICAL] * w[i];
                squares += source[i] * source[i];
            }
        }
    }
    return sqrt(sd_sum(squares));
}

static void subtract_gradient(const flow *fluid, const level *finest, double *const state[VARIABLES])
{
#pragma omp parallel for
    for (int k = 0; k < fluid->grid.local[2]; k++) {
        double beta[4];
        find_betas(fluid, k, beta);
        for (int j = 0; j < fluid->grid.local[1]; j++)
            for (int d = 0; d < 3; d++) {
                const ptrdiff_t row = sd_halo_index(&finest->halo, 0, j, k);
                const double *phi = finest->phi + row, *behind = phi - finest->halo.stride[d];
                const double *conductance = finest->conductance[d] + row, scale = 1 / beta[d];
                double *restrict velocity = state[d] + sd_halo_index(&fluid->halo, 0, j, k);
                for (int i = 0; i < fluid->grid.local[0]; i++)
                    velocity[i] -= scale * conductance[i] * (phi[i] - behind[i]);
            }
    }
}

void project(flow *fluid, double *const state[VARIABLES], const double *density)
{
    const level *finest = fluid->solver.levels;
    sd_phase_begin("projection");
    fill_outer_faces(fluid, state);
    set_conductances(fluid, finest, density);
    const double before = set_source(fluid, finest, state);
    multigrid_solve(&fluid->solver);
    subtract_gradient(fluid, finest, state);
    fill_ghosts(fluid, state);
    fluid->worst_divergence = sd_worse(fluid->worst_divergence, set_source(fluid, finest, state) / before);
    sd_phase_end("projection");
}
