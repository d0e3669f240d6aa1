#include "manufactured.h"

#include <math.h>

#include "sources.h"

static const double AXIS[3] = {2 / 7.0, 3 / 7.0, 6 / 7.0};
static const double ORDER_WEIGHTS[MAX_ORDERS] = {1, 0.4, 0.3, 0.2};

typedef struct {
    const problem *p;
    shape_function *shape;
} solution;

double linear_shape(const double point[3], double gradient[3])
{
    gradient[0] = 0.3;
    gradient[1] = -0.5;
    gradient[2] = 0.7;
    return 1 + gradient[0] * point[0] + gradient[1] * point[1] + gradient[2] * point[2];
}

static double shape_at(const solution *exact, const double position_cm[3], double gradient_per_cm[3])
{
    double point[3], box_cm[3];
    for (int axis = 0; axis < 3; axis++) {
        box_cm[axis] = exact->p->grid.global[axis] * exact->p->given.cell_cm;
        point[axis] = position_cm[axis] / box_cm[axis];
    }
    double value = exact->shape(point, gradient_per_cm);
    for (int axis = 0; axis < 3; axis++)
        gradient_per_cm[axis] /= box_cm[axis];
    return value;
}

static double shape_in_cell(const solution *exact, const int at[3], double gradient_per_cm[3])
{
    double position_cm[3];
    for (int axis = 0; axis < 3; axis++)
        position_cm[axis] = (exact->p->grid.start[axis] + at[axis] + 0.5) * exact->p->given.cell_cm;
    return shape_at(exact, position_cm, gradient_per_cm);
}

static double group_factor(const problem *p, int group)
{
    return 1 + (double)group / p->given.groups;
}

/* The sum over orders of weights[l] P_l(direction . AXIS). */
static double legendre_sum(const problem *p, const double weights[], const double direction[3])
{
    double c = direction[0] * AXIS[0] + direction[1] * AXIS[1] + direction[2] * AXIS[2], sum = 0;
    const double legendre[MAX_ORDERS] = {1, c, (3 * c * c - 1) / 2, c * (5 * c * c - 3) / 2};
    for (int l = 0; l < p->given.orders; l++)
        sum += weights[l] * legendre[l];
    return sum;
}

static double exact_inflow(const void *context, int group, const double position_cm[3],
                           const double direction[3])
{
    const solution *exact = context;
    double gradient[3];
    return shape_at(exact, position_cm, gradient) * group_factor(exact->p, group) *
           legendre_sum(exact->p, ORDER_WEIGHTS, direction);
}

/* Collisions less in-scattering, by order. Scattering of order l maps P_l onto itself. */
static void net_removal(const problem *p, int material, int group, double weights[MAX_ORDERS])
{
    int groups = p->given.groups;
    for (int l = 0; l < p->given.orders; l++) {
        double rate = total_cross_section(material, group) * group_factor(p, group);
        for (int from = 0; from < groups; from++)
            rate -= scattering_cross_section(material, groups, from, group, l) * group_factor(p, from);
        weights[l] = rate * ORDER_WEIGHTS[l];
    }
}

static void position_of(const problem *p, size_t count, int at[3])
{
    at[0] = (int)(count % p->grid.local[0]);
    at[1] = (int)(count / p->grid.local[0] % p->grid.local[1]);
    at[2] = (int)(count / p->grid.local[0] / p->grid.local[1]);
}

/* From 2 (flux - earlier) / (v dt) + direction . grad flux + net removal = emission. */
static void set_earlier_flux(const solution *exact, int group, int octant)
{
    const problem *p = exact->p;
    double directions[MAX_ANGLES][3], fluxes[MAX_ANGLES], removals[MATERIALS][MAX_ANGLES];
    for (int material = 0; material < MATERIALS; material++) {
        double weights[MAX_ORDERS];
        net_removal(p, material, group, weights);
        for (int angle = 0; angle < p->set.count; angle++) {
            angles_direction(&p->set, octant, angle, directions[angle]);
            fluxes[angle] = group_factor(p, group) * legendre_sum(p, ORDER_WEIGHTS, directions[angle]);
            removals[material][angle] = legendre_sum(p, weights, directions[angle]);
        }
    }
    double half_step_cm = speed_cm_s(p->given.groups, group) * p->given.step_s / 2;
    for (size_t count = 0; count < p->cells; count++) {
        int at[3], turn[3];
        position_of(p, count, at);
        for (int axis = 0; axis < 3; axis++)
            turn[axis] = in_turn(octant, axis, p->grid.local[axis], at[axis]);
        int material = p->material[cell_index(p, at[0], at[1], at[2])];
        double gradient[3], value = shape_in_cell(exact, at, gradient), emitted = emission_rate(material);
        double *earlier = angular_of(p, group, octant, cell_index(p, turn[0], turn[1], turn[2]));
        for (int angle = 0; angle < p->set.count; angle++) {
            const double *d = directions[angle];
            double streaming = (d[0] * gradient[0] + d[1] * gradient[1] + d[2] * gradient[2]) * fluxes[angle];
            double net_loss = streaming + removals[material][angle] * value - emitted;
            earlier[angle] = value * fluxes[angle] + half_step_cm * net_loss;
        }
    }
}

/* Puts the exact moments in the flux, and returns the largest change that this makes. */
static double impose_moments(const solution *exact)
{
    const problem *p = exact->p;
    double along_axis[MAX_MOMENTS], change = 0;
    spherical_harmonics(AXIS, along_axis);
    for (size_t count = 0; count < p->cells; count++) {
        int at[3];
        position_of(p, count, at);
        double gradient[3], value = shape_in_cell(exact, at, gradient);
        for (int group = 0; group < p->given.groups; group++) {
            double *flux = moments_of(p, p->flux, group, cell_index(p, at[0], at[1], at[2]));
            double scalar = value * group_factor(p, group);
            for (int m = 0; m < p->set.moments; m++) {
                int l = order_of(m);
                double moment = scalar * ORDER_WEIGHTS[l] * along_axis[m] / (2 * l + 1);
                change = sd_worse(change, fabs(flux[m] - moment));
                flux[m] = moment;
            }
        }
    }
    return change;
}

double manufactured_error(const wavefront *w, shape_function *shape)
{
    const problem *p = w->p;
    const solution exact = {p, shape};
    int groups[MAX_GROUPS], count = all_groups(p, groups);
#pragma omp parallel for schedule(static, 1)
    for (int group = 0; group < count; group++)
        for (int octant = 0; octant < OCTANTS; octant++)
            set_earlier_flux(&exact, group, octant);
    impose_moments(&exact);
    gather_outer_sources(p);
    add_self_scattering(p, groups, count);
    clear_flux(p); /* Or a sweep that did nothing would pass. */
    sweep_order order = {.groups = groups, .count = count, .inflow = exact_inflow, .context = &exact};
    wavefront_sweep(w, &order);
    return impose_moments(&exact);
}
