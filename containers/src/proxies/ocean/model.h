/* A basin with its solver, and the order of one step. */
#pragma once

#include "barotropic.h"

typedef struct {
    basin *sea;
    barotropic solver;
    bool timed;                /* whether a step enters phases */
    double residual_m, leak_m; /* this rank's worst so far: of a solve, and of continuity at the floor */
} model;

/* All are collective. The basin must be shaped, and its own cells set. */
model model_create(basin *sea);
void model_step(model *ocean);
void model_free(model *ocean);
