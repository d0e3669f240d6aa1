/* Reference answers for the checks. They share only the thin links with the timed code, and use no smearing,
 * tables or messages. */
#pragma once

#include "gauge.h"

/* D applied to gauge_noise at one site, by walking each of the action's 688 paths link by link. */
Vector reference_dslash(const Gauge *gauge, Site site);

/* x at a unit point source on unit links, as a sum over momenta. */
double reference_free_propagator(const int lattice[DIMS], double mass);
