/* What the bricks' owners give to the search: each brick's box, and then the nodes and faces that lie near
 * another brick's box. */
#pragma once

#include "box.h"
#include "bricks.h"

/* A node is pushed once it is within this distance of another brick. */
#define SKIN 0.25

typedef struct {
    box bounds; /* a point */
    double position[3];
} node_item;

typedef struct {
    box bounds; /* wider than the face by SKIN */
    double corner[4][3];
} face_item;

/* Wider than the bricks by half of SKIN. The caller frees each list's items. */
box_list surfaces_brick_boxes(const bricks *all);
/* A window is another brick's box, with the number of one of this rank's bodies as its `index`. */
void surfaces_in_windows(const bricks *all, box_list windows, box_list *nodes, box_list *faces);
