/* The layers drift up and down during a step. The remap returns each column to layers of equal mass. */
#pragma once

#include "sphere.h"

/* The winds are remapped by the thickness at their own faces, which travels to the columns in the two fields
 * that the hydrostatic integrals have done with. */
enum { DP_AT_U = MONTGOMERY, DP_AT_V = EXNER };

/* In `layers`, where DP's ghost rows must be current. */
void remap_prepare(const sphere *globe);
/* In `columns`. Returns whether it could be done. */
bool remap_columns(const sphere *globe);
