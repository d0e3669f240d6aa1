/* The search within a rank: which boxes of different bodies overlap or touch. */
#pragma once

#include "box.h"

typedef struct {
    int first, second; /* places in the lists */
} pair;

/* In no fixed order. Start from zeros, reuse it from step to step, and free `pairs`. */
typedef struct {
    pair *pairs;
    size_t count, room;
} pair_list;

void overlaps_between(box_list firsts, box_list seconds, pair_list *found);
/* Each pair once, with the lower body first. */
void overlaps_within(box_list boxes, pair_list *found);
