/* The initial states of the timed runs. Their patterns repeat in space, so every rank has the same kind of
 * work. */
#pragma once

#include "gas_checks.h"

/* Detonation products, as an ideal gas. */
#define PRODUCTS_GAMMA 3.0
#define PRODUCTS_DENSITY 1.8

/* Air, stirred and squeezed at about the speed of sound. It steepens into crossing shocks. */
gas_flow stirred_gas(void);
/* Rows of hollow copper cones in detonation products, with a charge at high pressure behind each apex. */
gas_flow shaped_charges(void);
