/* The timed problem: a "warm" bunch, whose particles have a spread of velocities, oscillating in a linear
 * focusing channel. Every function is collective. */
#pragma once

#include "beam.h"

/* Loads it, sets the channel to match it, and returns its moments. */
Moments bunch_load(Beam *beam, int64_t particles);
/* The fastest particle then crosses half a cell in a step. */
double bunch_time_step(const Mesh *mesh);
/* Checks the beam as the run has left it, and returns its moments. */
Moments check_bunch(const Beam *beam, const Moments *start, int64_t particles, int steps);
