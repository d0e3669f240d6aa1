/* The angular fluxes that cross the sides of a rank's part, kept from one iteration to the next. */
#pragma once

#include "mesh.h"

/* The facets of one side that directions enter by, or leave by. Direction n has those from start[n] on. */
typedef struct {
    int *start, *facets;
    double *flux; /* [facet][group] */
} crossing;

typedef struct {
    const mesh *part;
    int directions, groups;
    crossing in[SIDES], out[SIDES]; /* what comes in at a wall stays as it is set; zero at first */
} boundary;

boundary boundary_create(const mesh *part, int directions, double (*direction)[3], int groups);
void boundary_free(boundary *edge);

/* Before and after the sweep of direction n, whose flux is `psi`. */
void boundary_load(const boundary *edge, int n, double psi[]);
void boundary_store(const boundary *edge, int n, const double psi[]);
/* Collective. One message to each neighbour, with all directions and groups. */
void boundary_exchange(const boundary *edge);
