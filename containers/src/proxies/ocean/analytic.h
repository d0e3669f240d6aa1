/* Small problems with known answers, run through the timed problem's kernels and layout of ranks. */
#pragma once

#include "basin.h"

/* Collective. Makes the checks and reports their errors. A wave is `wavelength` cells long, or up to twice
 * that where the ranks need a larger grid. */
void analytic_check(const sd_grid *layout, int wavelength);
