/* Turns the search's candidate pairs of a node and a face into contacts. For each node, it finds the nearest
 * point on each other brick that is within the distance SKIN. */
#pragma once

#include "overlaps.h"
#include "surfaces.h"

typedef struct {
    pair of;        /* the node and the face */
    double s, t;    /* the nearest point, from 0 to 1 along the face's two axes */
    double away[3]; /* from there to the node */
    double squared; /* that distance */
} gap;

/* The caller frees the result. The set does not depend on the candidates' order, though its order does. */
gap *gaps_nearest(box_list nodes, box_list faces, const pair_list *candidates, size_t *count);
