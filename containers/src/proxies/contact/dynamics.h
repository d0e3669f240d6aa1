/* Central differences in time, with lumped masses, and the totals that they conserve. */
#pragma once

#include "contact.h"

/* Under half of the elements' limit, which leaves room for the penalty springs. */
#define TIME_STEP 0.3

typedef struct {
    double momentum[3], angular_momentum[3];
    double momentum_scale, angular_scale; /* the same sums, of magnitudes */
    double kinetic_energy, energy;
} totals;

/* Collective. The contact and element forces at the present positions. They must be zero beforehand. */
void dynamics_forces(bricks *all, contact *touching);
/* Takes a step with those forces, and clears them. */
void dynamics_advance(bricks *all);
/* Collective. Call it between the two. */
totals dynamics_totals(const bricks *all, const contact *touching);
