/* The timed problem: a stratified ocean between two polar walls, with continents and ridges, set moving by
 * its own density and by the wind. */
#pragma once

#include "basin.h"

typedef struct {
    double volume, heat, salt; /* sums over columns: of the top level's thickness, and of depth x tracer */
    double wet_cells, wet_columns;
    double rms_speed_m_s, rms_height_m, courant;
} census;

/* Both are collective. `cells` is x, y and levels. If `weak`, each rank has a copy of the same coasts. */
basin world_create(const int cells[3], bool weak);
census world_census(const basin *sea);
