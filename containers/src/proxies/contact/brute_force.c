#include "brute_force.h"

#include <stdlib.h>

static bool overlap(const box *a, const box *b)
{
    for (int d = 0; d < 3; d++)
        if (a->low[d] > b->high[d] || b->low[d] > a->high[d])
            return false;
    return true;
}

static void try_gear(const gears *all, int tooth, int gear, int step, bool exhaustive, box boxes[],
                     digest *set)
{
    int faces = all->tooth_faces;
    box *theirs = boxes + faces;
    for (int other = gear * TEETH; other < (gear + 1) * TEETH; other++) {
        if (!exhaustive && !gears_may_touch(all, tooth, other, step))
            continue;
        gears_box_tooth(all, other, step, other * faces, theirs);
        for (int i = 0; i < faces; i++)
            for (int j = 0; j < faces; j++)
                if (overlap(&boxes[i], &theirs[j]))
                    digest_add(set, boxes[i].index, theirs[j].index);
    }
}

digest brute_force(const gears *all, int step, bool exhaustive)
{
    digest set = {0};
    box *boxes = SD_NEW(box, 2 * all->tooth_faces);
    for (int turn = all->first; turn < all->first + all->count; turn++) {
        int tooth = gears_tooth_dealt(all, turn), own = tooth / TEETH;
        int end = exhaustive ? all->gears : SD_MIN(own + all->in_row + 1, all->gears);
        gears_box_tooth(all, tooth, step, tooth * all->tooth_faces, boxes);
        for (int gear = own + 1; gear < end; gear++)
            if (exhaustive || gear == own + 1 || gear == own + all->in_row)
                try_gear(all, tooth, gear, step, exhaustive, boxes, &set);
    }
    free(boxes);
    return set;
}
