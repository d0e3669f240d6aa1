/* A bunch of like particles in its rest frame, moved by leapfrog. Every function is collective. */
#pragma once

#include "particles.h"

typedef struct {
    Mesh *mesh;
    Field field;
    Particles particles;
    int64_t total;   /* particles */
    double strength; /* far away, the whole bunch gives an acceleration of strength / distance^2 */
    Quad focusing;   /* the squares of the channel's frequencies */
} Beam;

/* Means over all particles; the last entry of each is unused but in `force`, where it is the potential. */
typedef struct {
    Quad position, velocity, force, position_squared, velocity_squared, force_squared, virial;
} Moments;

/* Makes the particle of this number, or returns false if there is none. */
typedef bool Source(const Mesh *mesh, int64_t number, Particle *particle);

Beam beam_create(Mesh *mesh);
void beam_free(Beam *beam);

/* Replaces the particles by those numbered below `numbers`, which must fit the mesh at scale 1, and finds
 * their field. Leaves no focusing. */
void beam_load(Beam *beam, Source *source, int64_t numbers, double strength);
/* Positions and velocities are of the same moment before and after. */
void beam_advance(Beam *beam, int steps, double time_step);
Moments beam_moments(const Beam *beam);

static inline double sum_of_three(Quad value)
{
    return value[0] + value[1] + value[2];
}
