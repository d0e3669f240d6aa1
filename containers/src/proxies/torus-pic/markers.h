/* The ion markers of one rank, as one array for each of their twelve numbers. */
#pragma once

#include <stdint.h>

#include "torus.h"

/* What changes along an orbit. ZETA counts planes. PARALLEL is parallel velocity over field strength.
 * WEIGHT is delta f / f. */
enum { RADIUS, THETA, ZETA, PARALLEL, WEIGHT, COORDINATES };

enum { MARKER_REALS = 2 * COORDINATES + 2 };

/* The two stages of the midpoint rule, named for the state at which each takes its derivatives. */
typedef enum { START, MIDPOINT, STAGES } Stage;

typedef struct {
    int32_t count, capacity;
    union {
        struct {
            double *state[STAGES][COORDINATES];
            double *gyroradius; /* in the field on the axis; the magnetic moment is half its square */
            double *invariant;  /* markers_invariant at the start of the run */
        };
        double *reals[MARKER_REALS];
    };
    int32_t *indices; /* scratch for the sort and the shift */
} Markers;

/* A Maxwellian of even density, weighted to give a radial electric field that is zero at both edges. Each
 * marker depends on its global number alone. */
Markers markers_load(const Torus *torus, int64_t pairs_per_plane);
void markers_free(Markers *markers);

/* Kinetic energy + log(1 - weight). The exact motion keeps it whatever the fields do, since f is constant
 * along an orbit and the background is exp(-energy). */
double markers_invariant(const Markers *markers, const Torus *torus, int32_t i);
