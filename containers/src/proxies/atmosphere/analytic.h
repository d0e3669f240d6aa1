/* Small problems with known answers, run through the timed problem's kernels and layout of ranks. */
#pragma once

#include "sphere.h"

/* Collective. Makes the checks and reports their errors. The grid has `latitudes`, or more if the ranks need
 * them. The shallow-water flow runs for `days`, or for a few steps if that is 0. */
void analytic_check(const sd_grid *layout, int latitudes, double days);
