/* A second, independent statement of the equations, against which the kernels are checked. It works at a
 * single point, with the C library's functions and with no grid. */
#pragma once

#include "flow.h"

/* The time derivative of the conserved variables at `position`, where the gas follows a smooth pattern. */
void reference_rates(const mixture *gas, pattern at, const void *context, const double position[3],
                     double rates[VARIABLES]);
