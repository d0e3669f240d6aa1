/* One time step by source iteration. Inner iterations converge the scattering within each group, and outer
 * iterations the scattering between groups. Only one copy of the angular flux is stored, so these iterations
 * leave it as it was at the start of the step, and one closing sweep then advances it. */
#pragma once

#include "wavefront.h"

/* The largest relative change of the scalar flux, in any cell, at which an iteration has converged. */
#define TOLERANCE 1e-4

enum { MAX_INNERS = 5, MAX_OUTERS = 100 };

typedef struct {
    int inners; /* summed over groups; the closing sweep is not one */
    bool converged;
    double leakage; /* as wavefront_sweep gives it */
} step_result;

/* Collective. */
step_result take_step(const wavefront *w);
