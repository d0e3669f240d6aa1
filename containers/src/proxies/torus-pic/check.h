/* The checks at the end of a run. Each is an identity that the method keeps, whatever the size. */
#pragma once

#include "plasma.h"

/* `plasma->field` must have been solved for the markers' present state. */
void check_plasma(Plasma *plasma, int steps);
