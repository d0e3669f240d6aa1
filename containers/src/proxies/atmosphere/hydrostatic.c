/* Within a layer of uniform potential temperature, the Montgomery potential (geopotential plus enthalpy) does
 * not vary with height. So it is found by starting from its known value at the ground, and adding its jump at
 * each interface between layers. */
#include "hydrostatic.h"

enum { STRETCH = 256 };

static void integrate_stretch(const sphere *globe, int thickness, int j, int first)
{
    const block *columns = &globe->columns;
    const int count = SD_MIN(STRETCH, columns->longitudes - first), bottom = globe->levels - 1;
    const double kappa = globe->kappa;
    vector pressure[STRETCH / LANES] = {0}, moment[STRETCH / LANES] = {0};
    for (int k = 0; k <= bottom; k++) {
        const double *dp = row_of(columns, thickness, j, k) + first;
        double *lower_edge = row_of(columns, MONTGOMERY, j, k) + first;
        double *mean = row_of(columns, EXNER, j, k) + first;
        /* Three short loops keep more of the long chains in flight than one would. */
        for (int i = 0, n = 0; i < count; i += LANES, n++) {
            pressure[n] += LANES_AT(dp + i);
            LANES_AT(lower_edge + i) = kappa * vector_log(pressure[n] * (1 / REFERENCE_PA));
        }
        for (int i = 0; i < count; i += LANES)
            LANES_AT(lower_edge + i) = HEAT_CAPACITY * vector_exp(LANES_AT(lower_edge + i));
        for (int i = 0, n = 0; i < count; i += LANES, n++) {
            vector below = pressure[n] * LANES_AT(lower_edge + i);
            LANES_AT(mean + i) = mean_exner(moment[n], below, LANES_AT(dp + i), kappa);
            moment[n] = below;
        }
    }
    const double *beneath = globe->ground + j * columns->pitch + first;
    for (int k = bottom; k >= 0; k--) {
        const double *theta = row_of(columns, thickness + 1, j, k) + first;
        double *potential = row_of(columns, MONTGOMERY, j, k) + first;
        for (int i = 0; i < count; i += LANES) {
            vector jump =
                LANES_AT(theta + i) - (k < bottom ? LANES_AT(theta + columns->pitch + i) : splat(0));
            LANES_AT(potential + i) = LANES_AT(beneath + i) + jump * LANES_AT(potential + i);
        }
        beneath = potential;
    }
}

void hydrostatic_integrate(const sphere *globe, int thickness)
{
#pragma omp parallel for collapse(2)
    for (int j = 0; j < globe->rows; j++)
        for (int first = 0; first < globe->columns.longitudes; first += STRETCH)
            integrate_stretch(globe, thickness, j, first);
}
