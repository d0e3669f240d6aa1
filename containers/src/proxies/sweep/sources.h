/* The source term of the transport equation, which is emission plus scattering. It is computed from the
 * latest flux and stored as spherical-harmonic moments. */
#pragma once

#include "problem.h"

/* Sets every group's `outer_source`. */
void gather_outer_sources(const problem *p);
/* Sets the groups' `source`. */
void add_self_scattering(const problem *p, const int groups[], int group_count);
