/* Turns the options into the global grid, and chooses how many ranks share each band of latitude. */
#pragma once

#include "sphere.h"

/* Collective. Refuses what can't be run. If `weak`, `cells` is each rank's block of columns. */
sphere layout_create(const int cells[3], bool weak, int tracers);

/* Whether a circle of latitude may have so many cells. */
bool layout_takes(int longitudes);
