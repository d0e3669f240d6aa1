/* Slow, buoyant flow over an isothermal background, on a staggered grid whose cells are 1 wide:
 *
 *     d rho/dt + div(rho u) = 0                  du/dt + u.grad u = -(beta/rho) grad phi - g (1 - rho0/rho) z
 *     d tracer/dt + u.grad tracer = 0            div(beta u) = beta S
 *
 * rho0 falls by e^2 from floor to lid, and beta = rho0^(3/5). S is the expansion that heating causes. */
#pragma once

#include "multigrid.h"

/* The first three variables are the velocity's components, each on the faces across its own axis. */
enum { VERTICAL = 2, DENSITY, TRACER, VARIABLES };
enum { GHOSTS = 2 };

typedef struct {
    sd_grid grid;
    sd_halo halo, velocity_halo;
    double gravity;
    double *state[VARIABLES], *predicted[VARIABLES];
    double *expansion;        /* S; it must sum to zero over each horizontal plane */
    double *force[VARIABLES]; /* added to each time derivative, unless null; the caller's to free */
    multigrid solver;
    double worst_divergence; /* of any projection so far: the constraint's error after it, over that before */
} flow;

flow flow_create(const sd_grid *grid, double gravity);
void flow_free(flow *fluid);

/* `height` is in cells above this rank's lowest face. */
double background_density(const flow *fluid, double height);
double background_beta(const flow *fluid, double height);

/* Collective. Fills the ghosts from the neighbours, and at the walls by reflection. */
void fill_ghosts(const flow *fluid, double *const state[VARIABLES]);
/* Collective. Fills only those ghosts that a divergence needs. */
void fill_outer_faces(const flow *fluid, double *const state[VARIABLES]);
