/* Keeping particles in their place: on the rank that owns their cell, and near their neighbours in memory. */
#pragma once

#include "particles.h"

/* Collective. Sends the strays to their owners. Returns the index from which the arrivals lie. */
size_t migrate(Particles *particles, const Mesh *mesh);
/* By cell, a few along x together. Every particle must be home. */
void sort_particles(Particles *particles, const Mesh *mesh);
