/* A tree of bounding boxes in flat arrays. The boxes are sorted by the Morton keys of their centres, and each
 * level groups FAN neighbours of the level below, so that one vector test serves a whole group. */
#pragma once

#include "box.h"

enum { FAN = 16, MAX_LEVELS = 8 };

/* Unused entries are empty boxes, which overlap nothing. */
typedef struct {
    float low[3][FAN], high[3][FAN];
    int least_body[FAN], most_body[FAN];
} group;

/* Entry e of a level is lane e % FAN of its group e / FAN, and bounds group e of the level below. */
typedef struct {
    int levels; /* at least two; the last has one group */
    int leaves; /* groups in level 0 */
    group *level[MAX_LEVELS];
    int *item; /* for each entry of level 0, its place in the list */
} tree;

tree tree_create(box_list boxes);
void tree_free(tree *boxes);
