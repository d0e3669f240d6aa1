/* Two materials: an ideal gas, and copper as a Mie-Gruneisen solid without strength. Those that share a cell
 * have one velocity, one pressure and one strain. Units are g/cm^3, km/s and GPa. */
#pragma once

#include "gas_checks.h"

#define COPPER_DENSITY 8.93

/* As gas_set and gas_get. Every cell is given at least a trace of each material. */
void materials_set(double *amounts, ptrdiff_t stride, const gas_state *state, double gamma);
gas_state materials_get(const double *amounts, ptrdiff_t stride, double gamma);

/* As gas_sweep and gas_sweep_flops. */
void materials_sweep(gas_pencil *pencil);
int materials_sweep_flops(void);
