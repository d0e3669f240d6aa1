/* Sorts the markers by radial cell, then by plane, then by poloidal sector, so that a batch of them touches
 * few cache lines. The radius comes first because it changes little along an orbit, so much of the order
 * lasts for many steps. */
#pragma once

#include "markers.h"

/* Only between steps: it uses the midpoint's arrays as scratch. */
void sort_markers(Markers *markers, const Torus *torus);
