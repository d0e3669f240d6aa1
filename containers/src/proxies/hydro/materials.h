/* Two materials: an ideal gas, and copper. Copper follows the Mie-Gruneisen equation of state, which gives
 * its pressure relative to the states that a shock can reach (the Hugoniot curve). It has no shear strength,
 * so it flows like a fluid. In a cell that holds both materials, they have the same velocity and pressure,
 * and are compressed by the same ratio. Units are g/cm^3, km/s and GPa. */
#pragma once

#include "gas_checks.h"

#define COPPER_DENSITY 8.93

/* As gas_set and gas_get. Every cell is given at least a trace of each material. */
void materials_set(double *amounts, ptrdiff_t stride, const gas_state *state, double gamma);
gas_state materials_get(const double *amounts, ptrdiff_t stride, double gamma);

/* As gas_sweep and gas_sweep_flops. */
void materials_sweep(gas_pencil *pencil);
int materials_sweep_flops(void);
