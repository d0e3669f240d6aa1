/* Orders the markers by radial cell, then plane, then sector, so that a batch touches few cache lines.
 * The radius leads because orbits nearly keep it, so much of the order outlasts many steps. */
#pragma once

#include "markers.h"

/* Only between steps: it uses the midpoint's arrays as scratch. */
void sort_markers(Markers *markers, const Torus *torus);
