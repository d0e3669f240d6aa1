/* Heun's method, with a projection after each of its two stages. */
#pragma once

#include "flow.h"

/* The state must have its ghosts, and `expansion` must be that of the step's end. The forces must be those
 * of the step's start for `predict`, and of its end for `correct`. Both are collective. */
void predict(flow *fluid, double dt);
void correct(flow *fluid, double dt);
