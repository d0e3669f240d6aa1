/* Hands markers that left a toroidal domain round the ring, a domain at a time, until all are home. */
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
