/* The grid, a box with reflecting walls, and its decomposition: either a block with ghost cells for each
 * rank, or whole pencils (lines of cells) that are transposed between sweeps. */
#pragma once

#include "common.h"
#include "gas_clock.h"
#include "gas_checks.h"

typedef enum { BLOCKS, TRANSPOSE, MATERIALS } method;

/* The cells that a rank holds. The fourth axis is the variable. */
typedef struct {
    double *first;
    sd_box box;
} block;

typedef struct {
    method mode;
    int variables, global[3];
    double gamma;
    bool idle[3]; /* axes that are not swept, in a tube */
    gas_clock clock;

    block held[3]; /* while each axis is swept; all the same, but for TRANSPOSE */
    int facing;    /* which of them the cells are in */
    double *memory;
    gas_cell *scratch; /* a pencil for each thread */
    int scratch_cells;

    sd_halo halos[3];
    sd_transpose *turns[2]; /* from x to y, and from y to z; none where a line has one rank */
    MPI_Comm lines[2];
} domain;

/* Collective. `ranks` is their number along each axis; for TRANSPOSE, along x it is 1. */
domain domain_create(method mode, const int global[3], const int ranks[3], double gamma);
void domain_free(domain *box);

/* Collective. Brings this rank all that it needs to sweep along `axis`. */
const block *domain_face(domain *box, int axis);

void domain_fill(domain *box, const gas_flow *flow);
gas_totals domain_totals(const domain *box);

/* This rank's cells are numbered from 0. */
int64_t domain_cells(const domain *box);
/* A cell's values, and the place of its centre. */
gas_state domain_state(const domain *box, int64_t cell, double place[3]);
