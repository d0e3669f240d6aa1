/* A spectrum would show each source at every harmonic, and at aliases and beats besides. Instead, take the
 * K longest detours for growing K, guess periods from the gaps among the first few, and follow each guess
 * through the run, counting the beats on which a detour starts. A guess stands if most beats have one, and
 * chance would hardly do as well. Half the period misses too many beats, and twice it has less evidence. */
#include "periods.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>

enum { FEWEST = 12, ANCHORS = 8, GAPS = 6, MOST_DETOURS = 1 << 16 };

static const double min_hit_rate = 0.7;
/* A log-likelihood ratio. Some thousands of guesses (e^8) are tried, which leaves odds of e^-14. */
static const double min_evidence = 22;
/* How far from a beat a detour may start, in periods: loose for a late daemon, tight for a timer in a crowd.
 */
static const double tolerances[] = {1. / 8, 1. / 24, 1. / 72};

typedef struct {
    detour **members; /* in order of time */
    size_t count;
    double duration;
} detour_class;

typedef struct {
    size_t anchor, second;
    double tolerance;
    size_t class_size;
    double evidence;
} guess;

typedef struct {
    double evidence;
    periodic_source source;
} outcome;

static double evidence_of(double hits, double beats, double chance)
{
    double misses = beats - hits;
    if (hits < min_hit_rate * beats || hits <= chance * beats)
        return 0;
    return hits * log(hits / beats / chance) + (misses > 0 ? misses * log(misses / beats / (1 - chance)) : 0);
}

/* Each beat is expected from the last hit, so a source that sleeps between bursts may drift. With `claim`,
 * the hits are marked by a length of 0. */
static outcome follow(const detour_class *class, guess g, bool claim)
{
    detour **members = class->members;
    double first = members[g.anchor]->start, last = first, period = members[g.second]->start - first;
    if (period * (double)class->count < min_hit_rate * class->duration)
        return (outcome){0};
    double hits = 0, beats = 0, lengths = 0;
    for (size_t i = g.anchor; i < class->count; i++) {
        double start = members[i]->start, ahead = round((start - last) / period), due = last + ahead * period;
        bool next_is_nearer = i + 1 < class->count && fabs(members[i + 1]->start - due) < fabs(start - due);
        if (i > g.anchor && (ahead < 1 || fabs(start - due) > g.tolerance * period || next_is_nearer))
            continue;
        hits++;
        beats += ahead;
        last = start;
        period = beats > 0 ? (last - first) / beats : period;
        lengths += members[i]->length;
        if (claim)
            members[i]->length = 0;
    }
    /* The two detours that made the guess are no evidence for it. */
    beats += floor(first / period) + floor((class->duration - last) / period) - 1;
    double chance = 2 * g.tolerance * period * (double)class->count / class->duration;
    return (outcome){evidence_of(hits - 2, beats, chance), {period, lengths / hits}};
}

static void improve_guess(const detour_class *class, guess *best)
{
    for (size_t anchor = 0; anchor < ANCHORS; anchor++)
        for (size_t second = anchor + 1; second <= anchor + GAPS && second < class->count; second++)
            for (size_t t = 0; t < sizeof tolerances / sizeof *tolerances; t++) {
                guess g = {anchor, second, tolerances[t], class->count, 0};
                g.evidence = follow(class, g, false).evidence;
                if (g.evidence > best->evidence)
                    *best = g;
            }
}

static int earliest_first(const void *a, const void *b)
{
    const detour *x = *(detour *const *)a, *y = *(detour *const *)b;
    return (x > y) - (x < y);
}

static int longest_first(const void *a, const void *b)
{
    double x = (*(detour *const *)a)->length, y = (*(detour *const *)b)->length;
    return x == y ? earliest_first(a, b) : x < y ? 1 : -1;
}

/* The first guess to stand may be a multiple of the period, whose beats happened to have the longer detours.
 * So the class grows threefold more, for the period itself to do better. */
static bool claim_source(detour detours[], size_t count, double duration, periodic_source *source)
{
    detour_class class = {malloc(count * sizeof(detour *)), 0, duration};
    if (!class.members)
        return false;
    for (size_t i = 0; i < count; i++)
        class.members[i] = &detours[i];
    qsort(class.members, count, sizeof(detour *), longest_first);
    guess best = {0};
    for (size_t limit = MOST_DETOURS; class.count < count && class.count < limit;) {
        class.count = (size_t)fmin((double)count, fmax(FEWEST, 1.25 * (double)class.count));
        qsort(class.members, class.count, sizeof(detour *), earliest_first);
        improve_guess(&class, &best);
        if (best.evidence >= min_evidence && limit == MOST_DETOURS)
            limit = 3 * class.count;
    }
    bool found = best.evidence >= min_evidence;
    if (found) {
        qsort(class.members, class.count, sizeof(detour *), longest_first);
        class.count = best.class_size;
        qsort(class.members, class.count, sizeof(detour *), earliest_first);
        *source = follow(&class, best, true).source;
    }
    free(class.members);
    return found;
}

int find_periods(detour detours[], size_t count, double duration, periodic_source sources[], int most)
{
    int found = 0;
    while (found < most && count >= FEWEST && claim_source(detours, count, duration, &sources[found])) {
        size_t kept = 0;
        for (size_t i = 0; i < count; i++)
            if (detours[i].length > 0)
                detours[kept++] = detours[i];
        count = kept;
        found++;
    }
    return found;
}
