/* What convection, pressure, viscosity, conduction and diffusion carry along each axis. */
#pragma once

#include "flow.h"

/* Fills `flux` from `primitive`, whose halo must be fresh. */
void find_fluxes(const flow *gas);
