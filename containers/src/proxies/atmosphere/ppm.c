#include "ppm.h"

#include <stdlib.h>

line line_create(int cells, int fields)
{
    line made = {.cells = cells};
    vector **arrays[] = {&made.mass, &made.flux, &made.moved, &made.share, &made.per_new_mass};
    const int own = sizeof arrays / sizeof *arrays, each = cells + 2 * GHOSTS;
    made.memory = sd_alloc_untouched((size_t)(own + fields) * each, sizeof(vector));
    for (int n = 0; n < own + fields; n++)
        *(n < own ? arrays[n] : &made.values[n - own]) = made.memory + (size_t)n * each + GHOSTS;
    return made;
}

void line_free(line *along)
{
    free(along->memory);
}

static void extend(vector *values, int cells, line_ends ends)
{
    for (int ghost = 0; ghost < GHOSTS && ends != GIVEN; ghost++) {
        values[-1 - ghost] = values[ends == CIRCULAR ? cells - 1 - ghost : 0];
        values[cells + ghost] = values[ends == CIRCULAR ? ghost : cells - 1];
    }
}

/* Whichever is nearer to zero, or zero if they differ in sign. */
INLINE vector minmod(vector a, vector b)
{
    return larger(smaller(a, b), smaller(larger(a, b), splat(0)));
}

/* How much a cell's parabola rises from its left edge to its mean, and from there to its right edge. */
typedef struct {
    vector left, right;
} parabola;

/* From the mean of q[0] to the edge after it: of fourth order, but between q[0] and q[1]. */
INLINE vector rise_to_edge(const vector *q)
{
    vector across = q[1] - q[0];
    return minmod(0.5 * across + 1. / 12 * ((q[0] - q[-1]) - (q[2] - q[1])), across);
}

/* `edge` holds rise_to_edge of the cell before, and is moved on. */
INLINE parabola fit(const vector *q, vector *edge)
{
    vector left = (q[0] - q[-1]) - *edge, right = *edge = rise_to_edge(q);
    return (parabola){minmod(left, 2 * right), minmod(right, 2 * left)};
}

static void move_values(const line *along, vector *q)
{
    const vector *moved = along->moved, *share = along->share, *mass = along->mass;
    const vector *per_new_mass = along->per_new_mass;
    const int cells = along->cells;
    vector edge = rise_to_edge(q - 2), entered = splat(0);
    parabola before = fit(q - 1, &edge);
    for (int i = 0; i <= cells; i++) {
        parabola after = fit(q + i, &edge);
        mask forward = (mask)(moved[i] > 0);
        vector near = chosen(forward, before.right, -after.left),
               far = chosen(forward, before.left, -after.right);
        vector mean = chosen(forward, q[i - 1], q[i]) + (1 - share[i]) * (near + share[i] * (far - near));
        vector left = moved[i] * mean;
        if (i > 0)
            q[i - 1] = (mass[i - 1] * q[i - 1] + (entered - left)) * per_new_mass[i - 1];
        entered = left;
        before = after;
    }
}

/* For each lane, so that no line's result depends on its company. Infinite if a cell would be emptied. */
static vector passes_needed(const line *along)
{
    vector most = splat(1);
    mask sound = (mask)(most > 0);
    for (int i = 0; i < along->cells; i++) {
        vector left = along->flux[i], right = along->flux[i + 1];
        vector least = smaller(along->mass[i], along->mass[i] + (left - right));
        sound &= (mask)(least > 0);
        most = larger(most, (larger(right, splat(0)) - smaller(left, splat(0))) / least);
    }
    for (int lane = 0; lane < LANES; lane++)
        most[lane] = sound[lane] ? ceil(most[lane]) : INFINITY;
    return most;
}

bool line_transport(const line *along, int fields, line_ends ends)
{
    const int cells = along->cells;
    const vector passes = passes_needed(along);
    double most = 0;
    for (int lane = 0; lane < LANES; lane++)
        most = sd_worse(most, passes[lane]);
    if (!(most <= (ends == GIVEN ? 1 : 4 * cells)))
        return false;

    vector *mass = along->mass, *moved = along->moved;
    for (int pass = 0; pass < most; pass++) {
        const vector fraction = kept_where((mask)(passes > splat(pass)), 1 / passes);
        extend(mass, cells, ends);
        for (int i = 0; i <= cells; i++) {
            moved[i] = fraction * along->flux[i];
            along->share[i] = moved[i] / chosen((mask)(moved[i] > 0), mass[i - 1], -mass[i]);
        }
        for (int i = 0; i < cells; i++)
            along->per_new_mass[i] = 1 / (mass[i] + (moved[i] - moved[i + 1]));
        for (int field = 0; field < fields; field++) {
            extend(along->values[field], cells, ends);
            move_values(along, along->values[field]);
        }
        for (int i = 0; i < cells; i++)
            mass[i] += moved[i] - moved[i + 1];
    }
    return true;
}
