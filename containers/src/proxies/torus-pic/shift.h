/* Moves the markers that have left a toroidal domain to their new owners. They are passed around the ring of
 * domains, one neighbour at a time, until every marker has reached its own domain. */
#pragma once

#include "markers.h"

typedef struct {
    int32_t count, capacity;
    double (*markers)[MARKER_REALS];
} Parcel;

/* Buffers that are kept between shifts. Start with all zero. */
typedef struct {
    Parcel outgoing[WAYS], incoming;
} Shift;

/* Goes by the markers' positions at `stage`. */
void shift_markers(Shift *shift, Markers *markers, const Torus *torus, Stage stage);
void shift_free(Shift *shift);
