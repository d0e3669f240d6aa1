#include "flows.h"

#include <math.h>

static gas_state stirred_at(const gas_flow *flow, const double place[3], double time)
{
    (void)flow, (void)time;
    /* Wavelengths are 37, 43 and 29 cells, so that no usual cut between ranks is a plane of symmetry. */
    const double wave[3] = {sin(place[0] * (2 * M_PI / 37)), sin(place[1] * (2 * M_PI / 43)),
                            sin(place[2] * (2 * M_PI / 29))};
    gas_state state = {{[DENSITY] = 1 + 0.5 * wave[0] * wave[1] * wave[2], [PRESSURE] = 1}};
    for (int d = 0; d < 3; d++)
        state.value[VELOCITY + d] = 0.4 * wave[d] + 0.6 * wave[(d + 1) % 3] * wave[(d + 2) % 3];
    return state;
}

gas_flow stirred_gas(void)
{
    return (gas_flow){.at = stirred_at};
}

static gas_state charges_at(const gas_flow *flow, const double place[3], double time)
{
    (void)flow, (void)time;
    double radius = hypot(fmod(place[0], 37) - 16, fmod(place[2], 35) - 15), height = fmod(place[1], 53);
    double beyond_liner = height - (8 + 1.5 * radius);
    bool within = radius < 14, charge = within && beyond_liner < 0;
    return (gas_state){{[DENSITY] = PRODUCTS_DENSITY,
                        [PRESSURE] = charge ? 30 : 4,
                        [SOLID_SHARE] = within && beyond_liner >= 0 && beyond_liner < 7}};
}

gas_flow shaped_charges(void)
{
    return (gas_flow){.at = charges_at};
}
