/* What happens within each column: mixing, drag, radiation and rain. Sunlit columns cost several times what
 * dark ones do, and nothing evens that out among the ranks. */
#pragma once

#include "sphere.h"

/* One rank's, so far. Masses are in Pa m^2. */
typedef struct {
    double rain, heating;    /* the mass of water lost; the gain in mass x potential temperature */
    double sunlit_columns;   /* summed over the steps */
    double saturation_error; /* the farthest from saturation that rain has left the air, as a fraction */
} physics_ledger;

/* In `columns`, after the remap. The sun is that of the June solstice, `clock_s` after noon at 90 degrees
 * east.
 */
void physics_step(const sphere *globe, double clock_s, double seconds, physics_ledger *ledger);

/* The mixing ratio of saturated air. */
vector physics_saturation(vector kelvin, vector pressure);
