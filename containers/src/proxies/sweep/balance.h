/* The particle balance that checks each time step: every particle emitted must be absorbed, leak through a
 * wall or still be in the box. Rates and counts are summed over the whole box and divided by one cell's
 * volume. */
#pragma once

#include "problem.h"

typedef struct {
    double population; /* at the end of the step */
    bool has_negative_flux; /* on this rank */
    /* Emission less absorption, leakage and storage, over emission. It is as good as the iteration. */
    double imbalance;
    /* The same for the closing sweep alone, with the scattering source that it was given: exact. */
    double sweep_imbalance;
} balance;

/* Collective. Call it after a step, with this rank's leakage and the population before the step. */
balance balance_of(const problem *p, double leakage, double earlier_population);
