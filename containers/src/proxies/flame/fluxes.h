/* The fluxes of the conserved variables along each axis, by convection, pressure, viscous stress, heat
 * conduction and diffusion. */
#pragma once

#include "flow.h"

/* Fills `flux` from `primitive`, whose halo must be fresh. */
void find_fluxes(const flow *gas);
