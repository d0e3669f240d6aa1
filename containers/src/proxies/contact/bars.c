#include "bars.h"

#include <string.h>

#include "dynamics.h"
#include "elements.h"
#include "surfaces.h"

enum { WIDTH = 2, LENGTH = 16 };
static const double SPEED = 0.002;
/* No edge lies along an axis. */
static const double TURN[3] = {0.4, -0.9, 0.6};

/* Bars 2n and 2n + 1 are a pair, just out of touch. There are as many pairs as ranks. */
static placement place_bar(int bar, int total, const int elements[3])
{
    int in_row = (int)ceil(sqrt(total / 2)), couple = bar / 2, side = bar % 2 ? 1 : -1;
    double centre[3] = {couple % in_row * 2 * WIDTH, couple / in_row * 2 * WIDTH,
                        side * (elements[2] + SKIN) / 2};
    placement where;
    memcpy(where.turn, TURN, sizeof TURN);
    turned(TURN, centre, where.centre);
    turned(TURN, (double[3]){0, 0, -side * SPEED}, where.velocity);
    return where;
}

static double largest_force(const bricks *all)
{
    double largest = 0;
    for (size_t at = 0; at < pack_start(all, all->packs); at++)
        for (int i = 0; i < 3 * LANES; i++)
            largest = sd_worse(largest, fabs(all->force[at][i / LANES][i % LANES]));
    return largest;
}

/* Stretches every bar along `axis` by `strain`, and narrows it as a pull on its ends would. */
static void pull(bricks *all, const double axis[3], double strain)
{
    double narrowing = all->plan.poisson_ratio * strain;
    for (triple *x = all->position; x < all->position + pack_start(all, all->packs); x++) {
        vector along = axis[0] * (*x)[0] + axis[1] * (*x)[1] + axis[2] * (*x)[2];
        for (int d = 0; d < 3; d++)
            (*x)[d] += (strain + narrowing) * axis[d] * along - narrowing * (*x)[d];
    }
}

/* A turned bar has no stress. A pulled one has E times its strain along it, and none across. The mean stress
 * is minus the sum of force times position, over the volume. */
static void check_elasticity(void)
{
    const double strain = 1e-5;
    bricks all = bricks_create(&(scene){{WIDTH, WIDTH, LENGTH}, 2 * sd_ranks(), POISSON_RATIO, place_bar});
    elements_add_forces(&all);
    sd_check_within("force on a rigidly turned bar", largest_force(&all), 1e-10);
    double axis[3], error = 0;
    turned(TURN, (double[3]){0, 0, 1}, axis);
    pull(&all, axis, strain);
    elements_add_forces(&all);
    for (int entry = 0; entry < 9; entry++) {
        int i = entry / 3, j = entry % 3;
        double stress = 0;
        for (int node = 0; node < all.nodes; node++)
            stress -= all.force[node][i][0] * (all.position[node][j][0] - all.position[0][j][0]);
        error = sd_worse(error, fabs(stress / all.elements / strain - axis[i] * axis[j]));
    }
    sd_check_within("departure from Hooke's law", error, 1e-4);
    bricks_free(&all);
}

/* The elements' forces on a bar cancel, so what is left is the other bar's. */
static double end_stress(const bricks *all, int local)
{
    double axis[3], along = 0;
    turned(TURN, (double[3]){0, 0, bricks_in_scene(all, local) % 2 ? 1 : -1}, axis);
    for (int node = 0; node < all->nodes; node++)
        for (int d = 0; d < 3; d++)
            along += axis[d] * all->force[pack_start(all, local / LANES) + node][d][local % LANES];
    return along / (WIDTH * WIDTH);
}

/* A wave runs to each bar's far end and back in 2 L / c, and meanwhile the stress is rho c v. The duration is
 * measured at half of that stress, and the stress over the middle half of that time. */
void bars_check(double *stress_ratio, double *duration_ratio)
{
    check_elasticity();
    bricks all = bricks_create(&(scene){{WIDTH, WIDTH, LENGTH}, 2 * sd_ranks(), 0, place_bar});
    contact touching = contact_create(&all);
    double exact_steps = 2 * LENGTH / TIME_STEP, stress[2] = {0}, duration[2] = {0};
    int first = (int)(exact_steps / 4), end = 3 * first;
    for (int step = 0; step < 1.15 * exact_steps; step++) {
        dynamics_forces(&all, &touching);
        for (int bar = 0; bar < 2; bar++) {
            double ratio = end_stress(&all, bar) / SPEED;
            duration[bar] += (ratio > 0.5) / exact_steps;
            stress[bar] += step >= first && step < end ? ratio / (end - first) : 0;
        }
        dynamics_advance(&all);
    }
    sd_check_within("error in the bars' contact stress", sd_worse(fabs(stress[0] - 1), fabs(stress[1] - 1)),
                    0.02);
    sd_check_within("error in the bars' time in contact",
                    sd_worse(fabs(duration[0] - 1), fabs(duration[1] - 1)), 0.05);
    *stress_ratio = stress[0];
    *duration_ratio = duration[0];
    contact_free(&touching);
    bricks_free(&all);
}
