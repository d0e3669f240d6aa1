/* The positions of the mesh's vertices, and the facet areas and corner volumes that are computed from
 * them. */
#pragma once

#include "mesh.h"

/* The vertex at a point of the whole box's lattice. Walls stay flat, so the box keeps its volume. */
void geometry_vertex(const sd_grid *grid, const int point[3], double jitter, double vertex[3]);
void geometry_measure(double vertices[CORNERS][3], cell *measured);
