/* Hexahedra with one integration point, of a compressible neo-Hookean solid, with elastic hourglass control.
 * Forces follow from the deformation since the start, so a rigid motion of any size gives none. */
#pragma once

#include "bricks.h"

/* 69 for the modes, 9 for the gradient, 33 for its cofactors, determinant and reciprocal, 31 for the stress,
 * 12 for the hourglass forces, 66 to take them to the corners and 24 to add them there. */
enum { FLOPS_PER_ELEMENT = 244 };

void elements_add_forces(bricks *all);
/* Of this rank's bricks. It shares no arithmetic with the forces, so that each checks the other. */
double elements_energy(const bricks *all);
