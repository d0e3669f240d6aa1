/* One rank's block of the ocean, on an Arakawa B grid of level surfaces. Temperature, salinity and the
 * surface height lie at the centres of cells; both velocities lie at each cell's north-east corner. Level 0
 * is the top, and alone grows and shrinks with the surface.
 *
 * A field points at the block's first own cell. Cell (i, j) of a surface field is at i + j * pitch, and level
 * k of a deep one at i + k * pitch + j * slab. Land holds zeros. The kernels work on strips of LANES columns,
 * and a row's last strip may write over its eastern ghosts, which the next exchange restores. */
#pragma once

#include "common.h"
#include "vector.h"

enum { MOST_LEVELS = 128, GHOSTS = 2 };

#define DX_M 50e3
#define DY_M 60e3
#define GRAVITY 9.81

/* The LANES values from a place in a field on. */
#define STRIP(place) (*(vector *)(place))

typedef struct {
    double dt_s;
    double viscosity, diffusivity, vertical_viscosity, vertical_diffusivity; /* m^2/s */
    double convection;                        /* the further vertical diffusivity of an unstable column */
    double drag_m_s;                          /* bottom stress over density and velocity */
    double expansion, cabbeling, contraction; /* see density_anomaly */
    int iterations;                           /* of each barotropic solve */
} ocean_physics;

typedef struct {
    sd_grid grid; /* x, levels, y */
    int nx, ny, levels;
    ptrdiff_t pitch, slab;
    sd_halo deep_pair, surface_pair, surface, surface_rim; /* a rim is one cell deep */
    ocean_physics physics;
    double dz_m[MOST_LEVELS + 1], per_gap[MOST_LEVELS + 1]; /* 1 / the distance to the level above */
    double *coriolis, *wind; /* at each row of corners; eastward stress over density */

    double *wet, *open; /* how many levels hold water, at a centre and at a corner */
    double *depth_m;    /* at a corner */

    double *velocity[2], *tracer[2]; /* east and north; degrees Celsius and salinity */
    double *next_velocity[2], *next_tracer[2];
    double *transport[2];      /* the velocities summed over depth, in m^2/s */
    double *height_m, *rise_m; /* of the surface; its change in the last step */
    double *change_m;          /* the same change, as the barotropic solve found it */
} basin;

/* Collective. Periodic in x, and in y too unless `walls`. Everything in it is zero. */
basin basin_create(const sd_grid_spec *spec, bool walls, ocean_physics physics);
/* Collective. Call it once dz_m and the own cells of `wet` are set. */
void basin_shape(basin *sea);
/* Collective. Call it once the own cells of the velocities, tracers and height are set. */
void basin_fill_ghosts(const basin *sea);
void basin_free(basin *sea);

double *surface_field(const basin *sea);
void field_free(const basin *sea, double *field);
/* Collective. `second` is null for a halo of one field. */
void exchange_start(const sd_halo *halo, double *first, double *second);
void exchange(const sd_halo *halo, double *first, double *second);

/* Density over its reference value, less one. */
INLINE vector density_anomaly(const ocean_physics *physics, vector celsius, vector salinity)
{
    return physics->contraction * (salinity - 35) -
           celsius * (physics->expansion + physics->cabbeling * celsius);
}

/* The strip of a surface field at (i, j), with zeros beyond the block. */
INLINE vector own_strip(const basin *sea, const double *field, int i, int j)
{
    static const double lane[] = {0, 1, 2, 3, 4, 5, 6, 7};
    return kept_where((mask)(STRIP(lane) < splat(sea->nx - i)), STRIP(field + i + j * sea->pitch));
}

INLINE double largest_lane(vector values)
{
    double largest = values[0];
    for (int lane = 1; lane < LANES; lane++)
        largest = SD_MAX(largest, values[lane]);
    return largest;
}

/* Differences across a square of four values, from its south-west one; `north` is the step between rows. */
INLINE vector east_less_west(const double *south_west, ptrdiff_t north)
{
    return (STRIP(south_west + 1) - STRIP(south_west)) +
           (STRIP(south_west + north + 1) - STRIP(south_west + north));
}

INLINE vector north_less_south(const double *south_west, ptrdiff_t north)
{
    return (STRIP(south_west + north) - STRIP(south_west)) +
           (STRIP(south_west + north + 1) - STRIP(south_west + 1));
}
