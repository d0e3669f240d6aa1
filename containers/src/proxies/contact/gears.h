/* A flat grid of gears, each meshed with its four neighbours and turning against them. They are dealt to the
 * ranks tooth by tooth, without regard to where the teeth lie. */
#pragma once

#include "box.h"

enum { TEETH = 32, MAX_DETAIL = 32 };

typedef struct {
    int gears, in_row;
    int tooth_faces;
    int teeth, first, count; /* on all ranks; and this rank's turns in the deal */
    /* Of a tooth that points along x: a grid of nodes, `around` the axle by `across` the gear's section. */
    int around, across;
    float *x, *y, *z;
} gears;

gears gears_create(int count, int detail);
void gears_free(gears *all);

/* Tooth n of the scene belongs to gear n / TEETH. */
int gears_tooth_dealt(const gears *all, int turn);
/* Boxes round a tooth's faces at a step. A box's body is its gear, and its index counts up from
 * `first_index`. */
void gears_box_tooth(const gears *all, int tooth, int step, int first_index, box boxes[]);
/* False only if the teeth are too far apart at that step for any of their boxes to overlap. */
bool gears_may_touch(const gears *all, int tooth, int other, int step);
