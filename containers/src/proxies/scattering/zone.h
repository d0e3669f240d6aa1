/* The equations of one local interaction zone, a cluster of sites: (1 - t G) tau = t. They are solved for the
 * columns of tau that belong to the first site, which is the zone's centre. */
#pragma once

#include "atom.h"

enum { MOST_SHELLS = 8, MOST_SITES = 141 };

typedef struct {
    int sites;
    int step[MOST_SITES][3]; /* from the centre, along the lattice's three primitive vectors */
    double position_bohr[MOST_SITES][3];
} Zone;

/* A site of a face-centred cubic lattice, then its shells of neighbours, nearest first. */
Zone zone_create(int shells);

/* One thread's equations. */
typedef struct {
    const Zone *zone;
    int order;
    double complex k; /* at which `propagator` holds G */
    Matrix propagator, system, panel;
} Equations;

Equations equations_create(const Zone *zone);
void equations_free(Equations *equations);

/* t[site] is the t-matrix there. */
void equations_build(Equations *equations, double complex k, const Block *const t[]);
/* Returns tau, whose first block is the centre's. */
Matrix equations_solve(Equations *equations);
/* Of a random sum of tau's columns, relative to its right-hand side, from t and G themselves. */
double equations_residual(const Equations *equations, const Block *const t[]);
