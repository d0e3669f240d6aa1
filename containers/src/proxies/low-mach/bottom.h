/* The coarsest level's solve. With a few cells a rank, its time is that of its Allreduces and tiny halos. */
#pragma once

#include "level.h"

enum { BOTTOM_ARRAYS = 2 };

/* Collective. Starts from phi = 0, and uses up `source`. `work` holds arrays of the level's layout. */
void solve_bottom(const level *on, double *const work[BOTTOM_ARRAYS]);
