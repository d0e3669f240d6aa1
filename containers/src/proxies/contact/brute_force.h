/* The check of the gears' search: the overlapping pairs, found by brute force with no tree or messages; and a
 * digest (a count and a hash) by which two sets of pairs are compared. */
#pragma once

#include "common.h"
#include "gears.h"

/* Sets that differ have the same digest with a chance of 2^-64. The order of the pairs does not matter. */
typedef struct {
    uint64_t count, hash;
} digest;

/* A face's number is tooth_faces x its tooth's number in the scene, plus its own. */
static inline void digest_add(digest *set, uint64_t face, uint64_t other)
{
    set->count++;
    set->hash += sd_random_bits(face, other);
}

/* The pairs at a step whose face on the lower gear is this rank's. Each face is tried against all those of
 * the teeth near its own; or, if `exhaustive`, against every face of every higher gear. */
digest brute_force(const gears *all, int step, bool exhaustive);
