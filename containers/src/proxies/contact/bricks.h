/* The decomposition for the elements: whole bricks of cubic elements, dealt to the ranks once, without regard
 * to where they lie. Units are chosen so that an element's edge, the density and Young's modulus are all 1,
 * which makes the wave speed in a bar 1 too.
 *
 * All bricks have the same mesh, so they are stored in packs of LANES, with one brick in each lane of a
 * vector. */
#pragma once

#include "common.h"
#include "vector.h"

/* Of the walls. */
#define POISSON_RATIO 0.25

typedef vector triple[3];

typedef struct {
    double centre[3], velocity[3];
    double turn[3]; /* the axis of a rotation, times its angle */
} placement;

typedef struct {
    int elements[3], total; /* of a brick; and bricks on all ranks */
    double poisson_ratio;
    placement (*place)(int brick, int total, const int elements[3]);
} scene;

typedef struct {
    scene plan;
    double shear_modulus, lame_modulus;

    /* One brick's mesh. Bit d of a corner's number is set on the far side of axis d. */
    int nodes, elements, faces, surface_nodes;
    int (*element_nodes)[8], (*face_nodes)[4], *surface_node;
    double *mass;

    /* This rank has the bodies from `first` on. A body's number is its turn in the deal. */
    int first, count, packs;
    triple *position, *velocity, *force; /* [pack][node]; velocities are half a step behind */
} bricks;

bricks bricks_create(const scene *plan);
/* Puts each brick where the scene has it, unstrained. Spare lanes get a brick at rest. */
void bricks_place(bricks *all);
void bricks_free(bricks *all);

/* The scene's number for this rank's brick `local`. */
int bricks_in_scene(const bricks *all, int local);
/* A vector, turned as a placement's `turn` says. */
void turned(const double turn[3], const double from[3], double to[3]);

static inline int bricks_owner(const bricks *all, int body)
{
    return sd_split_owner(all->plan.total, sd_ranks(), body);
}

/* Where a pack begins in `position`, `velocity` and `force`. */
static inline size_t pack_start(const bricks *all, int pack)
{
    return (size_t)pack * all->nodes;
}

static inline int pack_lanes(const bricks *all, int pack)
{
    return SD_MIN(LANES, all->count - pack * LANES);
}
