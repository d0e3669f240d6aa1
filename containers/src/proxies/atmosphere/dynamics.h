/* One Runge-Kutta stage of the horizontal dynamics, in layers that move up and down with the air. */
#pragma once

#include "filter.h"

/* Sets the state that begins at the field `to` to the one at U, plus `seconds` of the tendencies of the one
 * at `from`, whose ghost rows, MONTGOMERY and EXNER must be current. If `to` is U, this ends a substep, and
 * the mass that crossed each face is added to flux_x and flux_y. */
void dynamics_stage(const sphere *globe, const polar_filter *filter, int from, int to, double seconds);
