/* The mesh: the forest's leaves, with a block of gas for each. Lengths are in cells of the finest level. */
#pragma once

#include "gas_checks.h"
#include "gas_clock.h"
#include "gather.h"

typedef struct {
    forest trees;
    block **blocks;      /* one for each own leaf */
    gather *plans[3][2]; /* for each axis and cargo */
    bool idle[3];        /* axes that are not swept, in a tube */
    gas_clock clock;
    int64_t split, merged, moved; /* this rank's count of blocks so treated */
} mesh;

/* Collective. Unrefined, and not filled. */
mesh mesh_create(const int roots[3], int levels);
void mesh_free(mesh *grid);
/* Plans the gathers anew, once the forest has changed. */
void mesh_connect(mesh *grid);

void mesh_fill(mesh *grid, const gas_flow *flow);
gas_totals mesh_totals(const mesh *grid);

/* This rank's cells are numbered from 0. */
static inline int64_t mesh_cells(const mesh *grid)
{
    return (int64_t)grid->trees.count * CELLS;
}

/* A cell's values, and the place of its centre. */
gas_state mesh_state(const mesh *grid, int64_t cell, double place[3]);
double mesh_volume(const mesh *grid, int64_t cell);
