/* The initial state of the timed problem, and the global sums (the "census") by which the run is checked. */
#pragma once

#include "sphere.h"

/* Over the globe. Masses are in Pa m^2. */
typedef struct {
    double mass, heat, tracer_mass[MOST_TRACERS];
    double least[MOST_TRACERS], greatest[MOST_TRACERS];
    double rms_northward_m_s;
} census;

/* Sets `columns` to a pair of balanced jets, with a bump that grows into a baroclinic wave. */
void weather_begin(const sphere *globe);
/* Collective. It reads `columns`. */
census weather_census(const sphere *globe);
