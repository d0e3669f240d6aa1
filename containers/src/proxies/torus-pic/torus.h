/* The geometry of the plasma, its grid, and the decomposition among the ranks.
 *
 * Lengths are in thermal gyroradii, times in inverse gyrofrequencies, energies in the ion temperature, and
 * the magnetic field in its value on the axis. The torus has a circular cross section, and the plasma fills
 * the outer half of its minor radius. Each radial cell is one gyroradius wide. */
#pragma once

#include <math.h>
#include <mpi.h>
#include <stddef.h>

/* At mid-radius; the Cyclone base case. */
#define INVERSE_ASPECT_RATIO 0.18
#define SAFETY_FACTOR 1.4
#define MAGNETIC_SHEAR 0.78

enum { BEHIND, AHEAD, WAYS };

typedef struct {
    int radial_cells, poloidal_cells, planes;
    double inner_radius, major_radius;
    double twist_on_axis, twist_slope; /* of 1/q, which is linear in the radius */
    double plane_angle;                /* between two planes */
    size_t plane_nodes;                /* (radial_cells + 1) rings of poloidal_cells */

    /* A toroidal domain runs from its first plane up to the next domain's first. */
    int first_plane, own_planes;
    int toroidal_domains, particle_domains, particle_domain;
    MPI_Comm ring; /* one rank of each toroidal domain */
    MPI_Comm team; /* the ranks that share a toroidal domain's markers */
    int neighbour[WAYS];
} Torus;

/* `grid` is radial cells, poloidal cells and planes. With 0 toroidal domains, as many are made as fit. */
Torus torus_create(const int grid[3], int toroidal_domains);
void torus_free(Torus *torus);

/* Sends `count` values one step round the ring, and receives as many from the other side. */
void torus_pass(const Torus *torus, int way, const double *outgoing, double *incoming, size_t count);

/* Poloidal angle that a field line gains for each unit of toroidal angle. */
static inline double twist(const Torus *torus, double radius)
{
    return torus->twist_on_axis + torus->twist_slope * radius;
}

static inline double field_strength(const Torus *torus, double radius, double cos_theta)
{
    return 1 - radius * cos_theta * (1 / torus->major_radius);
}

/* A NaN gives `low`, so that a run that blows up indexes within its arrays and lives to fail its check. */
static inline double clamp(double x, double low, double high)
{
    x = x > low ? x : low;
    return x < high ? x : high;
}
