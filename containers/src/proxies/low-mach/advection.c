#include "advection.h"

/* Half of the monotonized central slope. */
INLINE vector half_slope(vector below, vector above)
{
    const vector most = larger(splat(0), smaller(below, above));
    const vector least = smaller(splat(0), larger(below, above));
    return larger(least, smaller(most, 0.25 * (below + above)));
}

INLINE vector upwind_flux(vector speed, vector from_below, vector from_above)
{
    return speed * chosen((mask)(speed > 0), from_below, from_above);
}

/* What leaves a variable's own cell along one axis, given the speeds at that cell's two faces. */
INLINE vector outflow(const double *at, ptrdiff_t step, vector lower, vector upper, bool conservative)
{
    vector q[5], half[3];
    for (int n = 0; n < 5; n++)
        q[n] = VECTOR_AT(at + (n - 2) * step);
    for (int n = 0; n < 3; n++)
        half[n] = half_slope(q[n + 1] - q[n], q[n + 2] - q[n + 1]);
    vector net = upwind_flux(upper, q[2] + half[1], q[3] - half[2]) -
                 upwind_flux(lower, q[1] + half[0], q[2] - half[1]);
    return conservative ? net : net - q[2] * (upper - lower);
}

void advect(const flow *fluid, double *const from[VARIABLES], double *const to[VARIABLES], double dt,
            double weight)
{
    const ptrdiff_t *stride = fluid->halo.stride;
#pragma omp parallel for collapse(2)
    FOR_EACH_ROW(fluid->grid, j, k) {
        const double resting = (background_density(fluid, k - 0.5) + background_density(fluid, k + 0.5)) / 2;
        const ptrdiff_t first = sd_halo_index(&fluid->halo, 0, j, k), end = first + fluid->grid.local[0];
        for (int v = 0; v < VARIABLES; v++) {
            /* A velocity's cell straddles two of the grid's, and takes the mean of their speeds. */
            const ptrdiff_t back = v < 3 ? stride[v] : 0;
            for (ptrdiff_t at = first; at < end; at += LANES) {
                vector rate = fluid->force[v] ? VECTOR_AT(fluid->force[v] + at) : splat(0);
                for (int d = 0; d < 3; d++) {
                    const double *lower = from[d] + at, *upper = lower + stride[d];
                    rate -= outflow(from[v] + at, stride[d], (VECTOR_AT(lower) + VECTOR_AT(lower - back)) / 2,
                                    (VECTOR_AT(upper) + VECTOR_AT(upper - back)) / 2, v == DENSITY);
                }
                if (v == VERTICAL) {
                    const double *above = from[DENSITY] + at;
                    vector density = (VECTOR_AT(above) + VECTOR_AT(above - back)) / 2;
                    rate -= fluid->gravity * (1 - resting / density);
                }
                vector advanced = VECTOR_AT(from[v] + at) + dt * rate;
                VECTOR_AT(to[v] + at) = (1 - weight) * VECTOR_AT(to[v] + at) + weight * advanced;
            }
        }
    }
}

double stable_step(const flow *fluid)
{
    double fastest = 0;
#pragma omp parallel for collapse(2) reduction(max : fastest)
    FOR_EACH_ROW(fluid->grid, j, k) {
        vector most = {0};
        for (int i = 0; i < fluid->grid.local[0]; i += LANES) {
            vector sum = {0};
            for (int d = 0; d < 3; d++) {
                const double *face = fluid->state[d] + sd_halo_index(&fluid->halo, i, j, k);
                vector lower = VECTOR_AT(face), upper = VECTOR_AT(face + fluid->halo.stride[d]);
                sum += larger(larger(lower, -lower), larger(upper, -upper));
            }
            most = larger(most, sum);
        }
        for (int lane = 0; lane < LANES; lane++)
            fastest = SD_MAX(fastest, most[lane]);
    }
    /* The limit is 0.5; the rest allows for the flow's gaining speed within the step. */
    return 0.4 / sd_max(fastest);
}
