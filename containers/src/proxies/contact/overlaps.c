#include "overlaps.h"

#include <limits.h>
#include <string.h>

#include "common.h"
#include "tree.h"
#include "vector.h"

enum { BATCH = 4 * FAN * FAN, WORTH_THREADS = 32 };
enum { ABOVE = 1, BELOW = 2, EITHER = ABOVE | BELOW };

/* One thread's part of a search. */
typedef struct {
    const tree *firsts, *seconds;
    int sides; /* of the first's body, that the second's may be on */
    pair_list *found;
    int held;
    pair batch[BATCH];
} walker;

/* A bit for each entry of `all` that overlaps the entry `lane` of `one`, and may have a body on those
 * `sides` of its own. */
INLINE unsigned hits(const group *all, const group *one, int lane, int sides)
{
    int least = sides & ABOVE ? one->least_body[lane] : INT_MAX;
    int most = sides & BELOW ? one->most_body[lane] : -1;
    unsigned bits = 0;
#pragma omp simd reduction(| : bits)
    for (int i = 0; i < FAN; i++) {
        unsigned hit = (all->most_body[i] > least) | (all->least_body[i] < most);
        for (int d = 0; d < 3; d++)
            hit &= (all->low[d][i] <= one->high[d][lane]) & (all->high[d][i] >= one->low[d][lane]);
        bits |= hit << i;
    }
    return bits;
}

/* Pairs that do not fit are still counted, so that a second try has room. */
static void hand_in(walker *walk)
{
    size_t start;
#pragma omp atomic capture
    {
        start = walk->found->count;
        walk->found->count += walk->held;
    }
    if (walk->held && start + walk->held <= walk->found->room)
        memcpy(walk->found->pairs + start, walk->batch, walk->held * sizeof(pair));
    walk->held = 0;
}

/* `near` has a bit for each box of the second leaf that is worth trying. */
static void pair_leaves(walker *walk, int first, int second, unsigned near)
{
    if (walk->held + FAN * FAN > BATCH)
        hand_in(walk);
    const group *ours = &walk->firsts->level[0][first], *theirs = &walk->seconds->level[0][second];
    const int *our_items = walk->firsts->item + first * FAN;
    const int *their_items = walk->seconds->item + second * FAN;
    pair *next = walk->batch + walk->held;
    for (; near; near &= near - 1) {
        int lane = __builtin_ctz(near);
        unsigned bits = hits(ours, theirs, lane, walk->sides == EITHER ? EITHER : BELOW);
        for (; bits; bits &= bits - 1)
            *next++ = (pair){our_items[__builtin_ctz(bits)], their_items[lane]};
    }
    walk->held = (int)(next - walk->batch);
}

/* Takes a whole leaf of the first tree down the second at once. Where the keys jump, a group's bounds are far
 * larger than its boxes; so a step down needs one of the leaf's own boxes to overlap too. */
static void descend(walker *walk, int leaf, int level, int at)
{
    const group *bounds = &walk->firsts->level[1][leaf / FAN], *here = &walk->seconds->level[level][at];
    unsigned bits = hits(here, bounds, leaf % FAN, walk->sides);
    if (level == 0) {
        if (bits)
            pair_leaves(walk, leaf, at, bits);
        return;
    }
    for (; bits; bits &= bits - 1)
        if (hits(&walk->firsts->level[0][leaf], here, __builtin_ctz(bits), EITHER))
            descend(walk, leaf, level - 1, at * FAN + __builtin_ctz(bits));
}

static void join(const tree *firsts, const tree *seconds, int sides, pair_list *found)
{
    found->count = 0;
#pragma omp parallel if (firsts->leaves > WORTH_THREADS)
    {
        walker walk = {.firsts = firsts, .seconds = seconds, .sides = sides, .found = found};
#pragma omp for schedule(dynamic, 8) nowait
        for (int leaf = 0; leaf < firsts->leaves; leaf++)
            descend(&walk, leaf, seconds->levels - 1, 0);
        hand_in(&walk);
    }
    if (found->count > found->room) {
        found->room = 2 * found->count;
        found->pairs = sd_resize(found->pairs, found->room, sizeof(pair));
        join(firsts, seconds, sides, found);
    }
}

void overlaps_between(box_list firsts, box_list seconds, pair_list *found)
{
    tree first = tree_create(firsts), second = tree_create(seconds);
    join(&first, &second, EITHER, found);
    tree_free(&first);
    tree_free(&second);
}

void overlaps_within(box_list boxes, pair_list *found)
{
    tree all = tree_create(boxes);
    join(&all, &all, ABOVE, found);
    tree_free(&all);
}
