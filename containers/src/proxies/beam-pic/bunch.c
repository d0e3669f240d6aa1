#include "bunch.h"

#include <stdlib.h>

#include "green.h"

enum { PROBES = 8 };

/* Of the mesh's reach. Time is in units in which a particle oscillates at about a radian. */
static const double OFFSET = 0.01, AMPLITUDE = 0.98;

/* Evenly over a disc in each plane of position and velocity. */
static bool warm_particle(const Mesh *mesh, int64_t number, Particle *particle)
{
    *particle = (Particle){.position = {0, 0, 0, (double)number}};
    for (int d = 0; d < 3; d++) {
        double amplitude = AMPLITUDE * sqrt(sd_random_uniform(d, number));
        double angle = 2 * M_PI * sd_random_uniform(3 + d, number);
        particle->position[d] = mesh_reach(mesh, d) * (OFFSET + amplitude * cos(angle));
        particle->velocity[d] = mesh_reach(mesh, d) * amplitude * sin(angle);
    }
    return true;
}

Moments bunch_load(Beam *beam, int64_t particles)
{
    /* Space charge then cancels about a fifth of the focusing. */
    double strength = 0.3 * mesh_reach(beam->mesh, 0) * mesh_reach(beam->mesh, 1) * mesh_reach(beam->mesh, 2);
    beam_load(beam, warm_particle, particles, strength);
    Moments start = beam_moments(beam);
    for (int d = 0; d < 3; d++)
        beam->focusing[d] = (start.velocity_squared[d] + start.virial[d]) / start.position_squared[d];
    return start;
}

double bunch_time_step(const Mesh *mesh)
{
    const int *nodes = mesh->grid.global;
    return 1.0 / SD_MAX(nodes[0], SD_MAX(nodes[1], nodes[2]));
}

/* Sums of hashes, which wrap, show a particle that has replaced another. */
static void check_census(const Beam *beam, int64_t particles)
{
    Locator locator = locator_of(beam->mesh);
    int64_t home = 0;
    uint64_t surplus = 0;
    for (size_t i = 0; i < beam->particles.count; i++) {
        Quad fraction, position = beam->particles.all[i].position;
        home += in_block(&locator, locate(&locator, position, &fraction));
        surplus += sd_random_bits(0, (uint64_t)position[3]);
    }
    for (int64_t number = sd_rank(); number < particles; number += sd_ranks())
        surplus -= sd_random_bits(0, number);
    MPI_Allreduce(MPI_IN_PLACE, &surplus, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
    home = sd_total(home);
    sd_check(home == particles && !surplus, "%lld of %lld particles home%s", (long long)home,
             (long long)particles, surplus ? ", not each once" : "");
}

/* This rank's charge; or, given a node, its sum with the Green function from there. */
static double sum_over_nodes(const Beam *beam, const int *node)
{
    const sd_grid *grid = &beam->mesh->grid;
    double sum = 0;
#pragma omp parallel for collapse(2) reduction(+ : sum)
    for (int k = 0; k < grid->local[2]; k++)
        for (int j = 0; j < grid->local[1]; j++) {
            const double *charge = beam->field.charge + sd_halo_index(&beam->mesh->halo, 0, j, k);
            int y = grid->start[1] + j, z = grid->start[2] + k;
            double row = 0;
            for (int i = 0; i < grid->local[0]; i++)
                row += charge[i] *
                       (node ? green_function(abs(i - node[0]), abs(y - node[1]), abs(z - node[2])) : 1);
            sum += row;
        }
    return sum;
}

/* At a random node in each octant, against a direct sum over all nodes. */
static double potential_error(const Beam *beam)
{
    const sd_grid *grid = &beam->mesh->grid;
    double worst = 0;
    for (int probe = 0; probe < PROBES; probe++) {
        int node[3], at[3];
        bool own = true;
        for (int d = 0; d < 3; d++) {
            node[d] = (int)(((probe >> d & 1) + sd_random_uniform(d, probe)) * grid->global[d] / 2);
            at[d] = node[d] - grid->start[d];
            own &= at[d] >= 0 && at[d] < grid->local[d];
        }
        double direct = sd_sum(sum_over_nodes(beam, node));
        direct *= beam->strength / ((double)beam->total * beam->mesh->scale);
        if (own) {
            double found = beam->field.potential[sd_halo_index(&beam->mesh->halo, at[0], at[1], at[2])];
            worst = sd_worse(worst, fabs(found / direct - 1));
        }
    }
    return worst;
}

/* The bunch can't push itself, so its centre swings as a lone particle does under leapfrog. */
static double centroid_error(const Beam *beam, const Moments *start, const Moments *end, int steps)
{
    double time_step = bunch_time_step(beam->mesh), worst = 0;
    for (int d = 0; d < 3; d++) {
        double turn = 2 * asin(sqrt(beam->focusing[d]) * time_step / 2);
        double expected = start->position[d] * cos(steps * turn) +
                          start->velocity[d] * time_step * sin(steps * turn) / sin(turn);
        worst = sd_worse(worst, fabs(end->position[d] - expected) / sqrt(start->position_squared[d]));
    }
    return worst;
}

static double energy_of(const Beam *beam, const Moments *moments)
{
    Quad twice = moments->velocity_squared + beam->focusing * moments->position_squared;
    return (sum_of_three(twice) + moments->force[3]) / 2;
}

Moments check_bunch(const Beam *beam, const Moments *start, int64_t particles, int steps)
{
    Moments end = beam_moments(beam);
    double self_force = sqrt(sum_of_three(end.force * end.force) / sum_of_three(end.force_squared));
    check_census(beam, particles);
    sd_check_within("charge error", sd_sum(sum_over_nodes(beam, NULL)) / (double)particles - 1, 1e-12);
    sd_check_within("Green function's seam", green_seam_error(), 2e-6);
    sd_check_within("potential error", potential_error(beam), 1e-11);
    sd_check_within("self-force", self_force, 1e-10);
    sd_check_within("centroid error", centroid_error(beam, start, &end, steps), 1e-10);
    /* The mesh heats the bunch slowly, and few particles on a fine mesh feel their own potentials. */
    double allowed = 2e-5 + 3e-6 * steps + 0.1 / (bunch_time_step(beam->mesh) * (double)particles);
    sd_check_within("energy drift", energy_of(beam, &end) / energy_of(beam, start) - 1, allowed);
    return end;
}
