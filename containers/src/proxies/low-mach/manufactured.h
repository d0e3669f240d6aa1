/* A moving pattern of waves, made an exact solution by forces that are worked out from the equations. */
#pragma once

#include "common.h"

/* Collective. Follows it on two small grids with `layout`'s ranks, and checks that every variable's error
 * falls fourfold when cells and steps are halved. */
void check_second_order(const sd_grid *layout);
