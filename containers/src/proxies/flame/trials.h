/* Small problems with known answers, run through the same kernels and halos as the timed one. */
#pragma once

#include "common.h"

/* Collective. Checks the order of every term, a first-order reaction and the filter, on `grid`'s ranks. */
void check_known_answers(const sd_grid *grid);
