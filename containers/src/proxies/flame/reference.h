/* The equations, stated a second time for the check: at one point, with libm, and with no grid. */
#pragma once

#include "flow.h"

/* The time derivative of the conserved variables at `position`, where the gas follows a smooth pattern. */
void reference_rates(const mixture *gas, pattern at, const void *context, const double position[3],
                     double rates[VARIABLES]);
