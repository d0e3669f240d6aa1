/* Time steps: six Runge-Kutta stages, then the filter. None of it uses a collective. */
#pragma once

#include "flow.h"

/* The share of the shortest wave along one axis that the filter removes. */
#define FILTER_STRENGTH 0.1

/* change = kept x change + the time derivative, and then state += weight x change. */
void take_stage(flow *gas, double kept, double weight);
void apply_filter(flow *gas);
void take_step(flow *gas, double dt);

/* What a step moves for each point, if every pass reads once and writes once what it must. */
double step_bytes(void);
