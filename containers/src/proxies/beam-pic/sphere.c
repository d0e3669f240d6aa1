#include "sphere.h"

enum { STEPS = 16 };

static double radius_of(const Mesh *mesh)
{
    return fmin(mesh_reach(mesh, 0), fmin(mesh_reach(mesh, 1), mesh_reach(mesh, 2)));
}

/* A particle for each cell, off its nodes: a lattice has none of the noise of random positions. */
static bool lattice_particle(const Mesh *mesh, int64_t number, Particle *particle)
{
    *particle = (Particle){0};
    for (int d = 0; d < 3; number /= mesh->grid.global[d++]) {
        int nodes = mesh->grid.global[d];
        particle->position[d] = ((double)(number % nodes) - (nodes - 1) / 2.0 + 0.3) * CELL_SHAPE[d];
    }
    return sqrt(sum_of_three(particle->position * particle->position)) < radius_of(mesh);
}

SphereErrors check_sphere(Beam *beam)
{
    beam_load(beam, lattice_particle, beam->mesh->grid.global_cells, 1);
    Moments start = beam_moments(beam);
    double square = sum_of_three(start.position_squared), cube = pow(5 * square / 3, 1.5);
    /* The field should be position / radius^3, and this is the mean square of the difference. */
    double miss = sum_of_three(start.force_squared - 2 * start.virial / cube) + square / (cube * cube);

    double time = (M_SQRT2 + asinh(1)) * sqrt(cube / 2);
    beam_advance(beam, STEPS, time / STEPS);
    Moments end = beam_moments(beam);
    double short_by = 2 * sqrt(square) - sqrt(sum_of_three(end.position_squared));
    SphereErrors errors = {sqrt(miss / square) * cube,
                           short_by / sqrt(sum_of_three(end.velocity_squared)) / time};

    /* The mesh rounds off the field's peak at the surface, so its error falls as cells^-1.5. The limit is
     * 2% on a mesh of 64^3 nodes. */
    double coarseness = 27 / radius_of(beam->mesh);
    sd_check_within("sphere's field error", errors.field, 0.02 * pow(coarseness, 1.5));
    sd_check_within("sphere's doubling time error", errors.doubling_time, 0.01);
    return errors;
}
