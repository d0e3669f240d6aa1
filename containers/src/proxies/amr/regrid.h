#pragma once

#include "mesh.h"

/* Collective. Splits and merges blocks toward the levels that their leaves want, each within one of its own,
 * and deals the blocks evenly among the ranks. Mass, momentum and energy are kept. */
void regrid(mesh *grid);
