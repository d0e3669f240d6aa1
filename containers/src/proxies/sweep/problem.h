/* The grid, its materials and the unknowns.
 *
 * Ranks split y and z. Cells are stored chunk by chunk of x, so that the cells of one plane of z in one
 * chunk, which are solved together, are also adjacent. */
#pragma once

#include "angles.h"
#include "common.h"
#include "materials.h"

enum { MAX_GROUPS = 256, MAX_ANGLES = 512 };

typedef struct {
    int cells[3];
    bool weak, fixup;
    int angles, groups, orders, chunk;
    double cell_cm, step_s;
} settings;

typedef struct {
    settings given;
    sd_grid grid;
    angles set;
    int chunks, plane_cells;
    size_t cells;
    double *streaming[3];    /* [angle]: the cosine over the cell's width */
    unsigned char *material; /* [cell] */
    double *transfer;        /* between different groups: [material][from][to][padded moment] */
    double *self_scattering; /* [material][group][padded moment] */

    /* [group][cell][padded moment] */
    double *flux;         /* at the middle of the time step */
    double *outer_source; /* emission, and scattering from other groups */
    double *source;       /* that and scattering within the group */

    double *before_inner, *before_outer; /* [group][cell]: the scalar flux one iteration ago */
    double *angular;                     /* at the start of the time step; see angular_of */
} problem;

/* Collective. The flux starts at zero. */
problem problem_create(const settings *given);
void problem_free(problem *p);
void clear_flux(const problem *p);
/* Empties the box. */
void problem_restart(const problem *p);

/* Lists them, and returns how many. */
static inline int all_groups(const problem *p, int groups[])
{
    for (int group = 0; group < p->given.groups; group++)
        groups[group] = group;
    return p->given.groups;
}

static inline size_t cell_index(const problem *p, int i, int j, int k)
{
    int chunk = p->given.chunk;
    return ((size_t)(i / chunk) * p->grid.local[2] + k) * p->plane_cells + j * chunk + i % chunk;
}

/* Which of `count` places along `axis` an octant reaches at `turn`; and so also the reverse. */
static inline int in_turn(int octant, int axis, int count, int turn)
{
    return travels_down(octant, axis) ? count - 1 - turn : turn;
}

static inline double *moments_of(const problem *p, double *field, int group, size_t cell)
{
    return field + (group * p->cells + cell) * p->set.padded;
}

/* The angles of the cell that the octant reaches at `turn`. In this order a sweep reads one stream. */
static inline double *angular_of(const problem *p, int group, int octant, size_t turn)
{
    return p->angular + (((size_t)group * OCTANTS + octant) * p->cells + turn) * p->set.count;
}

static inline double *transfer_of(const problem *p, int material, size_t from, size_t to)
{
    return p->transfer + ((material * p->given.groups + from) * p->given.groups + to) * p->set.padded;
}

static inline double *self_scattering_of(const problem *p, int material, int group)
{
    return p->self_scattering + (material * p->given.groups + group) * p->set.padded;
}

/* 1 / (v dt), in 1/cm: time's counterpart of a direction's cosine over the cell's width. */
static inline double time_coefficient(const problem *p, int group)
{
    return 1 / (speed_cm_s(p->given.groups, group) * p->given.step_s);
}
