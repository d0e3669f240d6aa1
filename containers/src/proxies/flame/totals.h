/* Means over the whole box, and the check that the conserved ones have not changed. */
#pragma once

#include "flow.h"

typedef struct {
    double conserved[VARIABLES], temperature, kinetic_energy; /* each a mean over the points */
} totals;

/* Both are collective. */
totals totals_of(const flow *gas);
void check_conservation(const flow *gas, const totals *before, const totals *after);
