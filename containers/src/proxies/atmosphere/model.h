/* One time step: the sequence of dynamics, tracers, remap and physics, with the transposes and halo exchanges
 * between them. */
#pragma once

#include "filter.h"
#include "physics.h"

typedef struct {
    const sphere *globe;
    polar_filter filter;
    bool with_physics;
    bool timed; /* whether a step enters phases */
    int steps;
    int overruns; /* sweeps and remaps on this rank that the winds made impossible */
    physics_ledger ledger;
} model;

/* All are collective. The state must be set in `columns`. Between steps it is current in both
 * decompositions. */
model model_create(const sphere *globe, bool with_physics);
void model_step(model *air);
void model_free(model *air);
