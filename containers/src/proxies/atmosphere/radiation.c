#include "radiation.h"

#include "vector_math.h"

spectrum radiation_spectrum(void)
{
    spectrum strengths;
    for (int n = 0; n < SOLAR_INTERVALS; n++)
        strengths.solar[n] = 1e-3 * pow(1e3, (double)n / SOLAR_INTERVALS);
    for (int n = 0; n < THERMAL_INTERVALS; n++)
        strengths.thermal[n] = 0.1 * pow(1e2, (double)n / THERMAL_INTERVALS);
    return strengths;
}

static void add_thermal(const spectrum *strengths, const air_column *air, const vector path[], vector gain[])
{
    const double share = STEFAN_BOLTZMANN / THERMAL_INTERVALS;
    const vector ground_squared = air->ground_kelvin * air->ground_kelvin;
    vector glow[MOST_LEVELS], opacity[MOST_LEVELS];
    for (int k = 0; k < air->levels; k++)
        glow[k] = share * (air->kelvin[k] * air->kelvin[k]) * (air->kelvin[k] * air->kelvin[k]);
    for (int n = 0; n < THERMAL_INTERVALS; n++) {
        vector down = splat(0), up = share * ground_squared * ground_squared;
        for (int k = 0; k < air->levels; k++)
            opacity[k] = 1 - vector_exp(-strengths->thermal[n] * path[k]);
        for (int k = 0, rising = air->levels - 1; k < air->levels; k++, rising--) {
            vector from_above = opacity[k] * (down - glow[k]),
                   from_below = opacity[rising] * (up - glow[rising]);
            gain[k] += from_above;
            gain[rising] += from_below;
            down -= from_above;
            up -= from_below;
        }
    }
}

static void add_solar(const spectrum *strengths, const air_column *air, const vector path[], vector gain[])
{
    const vector sun = larger(air->sun, splat(0));
    vector slant = splat(0), above = SOLAR_CONSTANT * sun;
    for (int k = 0; k < air->levels; k++) {
        /* The cap keeps a grazing beam from underflowing, which is slow. */
        slant = smaller(slant + path[k] / larger(sun, splat(1e-9)), splat(600));
        vector passing = splat(0);
        for (int n = 0; n < SOLAR_INTERVALS; n++)
            passing += vector_exp(-strengths->solar[n] * slant);
        vector below = SOLAR_CONSTANT / SOLAR_INTERVALS * sun * passing;
        gain[k] += above - below;
        above = below;
    }
}

void radiation_heating(const spectrum *strengths, const air_column *air, vector gain[])
{
    vector path[MOST_LEVELS];
    for (int k = 0; k < air->levels; k++) {
        path[k] = (1 + MOISTNESS * air->vapour[k]) * air->dp * (1 / REFERENCE_PA);
        gain[k] = splat(0);
    }
    add_thermal(strengths, air, path, gain);
    bool day = false;
    for (int lane = 0; lane < LANES; lane++)
        day |= air->sun[lane] > 0;
    if (day)
        add_solar(strengths, air, path, gain);
}
