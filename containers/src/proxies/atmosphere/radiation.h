/* Absorption and emission in LANES columns of equal layers, over many spectral intervals of equal weight,
 * without scattering. The spectrum is made up. */
#pragma once

#include "sphere.h"

enum { SOLAR_INTERVALS = 112, THERMAL_INTERVALS = 16 };

#define SOLAR_CONSTANT 1361.0
#define STEFAN_BOLTZMANN 5.670374e-8

/* An interval's optical depth is its strength x (1 + MOISTNESS x mixing ratio) x thickness / REFERENCE_PA. */
#define MOISTNESS 300.0

typedef struct {
    double solar[SOLAR_INTERVALS], thermal[THERMAL_INTERVALS];
} spectrum;

typedef struct {
    int levels;
    vector dp, ground_kelvin;
    vector sun; /* the cosine of its zenith angle */
    vector kelvin[MOST_LEVELS], vapour[MOST_LEVELS];
} air_column;

spectrum radiation_spectrum(void);

/* Sets what each layer gains, in W/m^2. It is several times as much work if the sun is up in any column. */
void radiation_heating(const spectrum *strengths, const air_column *air, vector gain[]);
