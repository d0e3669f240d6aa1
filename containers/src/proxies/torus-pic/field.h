/* The charge, the potential and its gradient on the planes of a toroidal domain. The ranks that share the
 * domain (its "team") each hold a full copy, and each solve for it. */
#pragma once

#include <complex.h>

#include "fft.h"
#include "motion.h"

typedef struct {
    /* By plane, ring and node. These two end with the next domain's first plane. */
    double *charge;
    double *slopes; /* SLOPES for each node */
    /* Has a neighbour's plane on either side. */
    double *potential, *potential_storage;

    double *background;                      /* the markers that a node of a plane holds on average */
    double *zonal_density, *zonal_potential; /* by ring */
    double *incoming;                        /* a plane */
    double complex *spectrum;
    sd_fft *fft;
} Field;

Field field_create(const Torus *torus, int64_t markers_per_plane);
void field_free(Field *field);

/* Sums the deposits over the team, and hands the last plane's to its owner. */
void field_reduce_charge(Field *field, const Torus *torus);
/* From the charge, the potential and its slopes. */
void field_solve(Field *field, const Torus *torus);

/* The part of the zonal potential's slope that has the initial shape. */
double field_zonal_flow(const Field *field, const Torus *torus);
