/* The step of temperature and salinity. */
#pragma once

#include "basin.h"

/* Sets the own cells of next_tracer, by the new velocities and surface. Returns the most water that
 * continuity would send through the floor of one of this rank's columns, in metres: rounding, if all is
 * well. */
double tracers_advance(const basin *sea);
