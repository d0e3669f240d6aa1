/* Frictionless node-to-face contact by a penalty, in five rounds of messages. Bricks' boxes go to the
 * regions of one bisection, and those that overlap come back as windows. The nodes and faces in windows go
 * to the regions of another, which follows them, and forces come back. */
#pragma once

#include "bricks.h"
#include "search.h"

typedef struct {
    search among_bricks, among_surfaces;
    /* Of this rank's region: */
    double energy;    /* in the penalty springs, at the last step */
    double least_gap; /* so far */
    int64_t touches;  /* nodes pushed, summed over steps */
} contact;

/* All collective. */
contact contact_create(const bricks *all);
/* The forces must be zero beforehand. They come out the same to the bit on any number of ranks. */
void contact_add_forces(contact *state, bricks *all);
void contact_free(contact *state);
