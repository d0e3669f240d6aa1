/* Frictionless node-to-face contact by penalty springs, in five rounds of messages:
 *
 *   1. The bricks' bounding boxes go to the regions of one bisection, whose cuts are fixed.
 *   2. Each brick's owner gets back the other boxes that overlap it, which the code calls its windows.
 *   3. The surface nodes within windows go to the regions of a second bisection, whose cuts follow the
 *      contact.
 *   4. So do the faces within windows.
 *   5. The forces between those nodes and faces go back to their owners.
 *
 * main.c says why the search has a decomposition of its own. */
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
