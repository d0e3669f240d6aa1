#include "reference.h"

#include <string.h>

typedef struct {
    const mixture *gas;
    pattern at;
    const void *context;
} problem;

typedef void (*function)(const problem *, const double position[3], int axis, double values[VARIABLES]);

/* By Richardson's extrapolation of differences over a small part of a cell, which is exact to rounding. */
static void differentiate(function f, const problem *given, const double position[3], int axis,
                          double slopes[VARIABLES])
{
    static const double weights[] = {64. / 45, -20. / 45, 1. / 45};
    memset(slopes, 0, VARIABLES * sizeof *slopes);
    for (int n = 0; n < 3; n++)
        for (int side = -1; side <= 1; side += 2) {
            double step = side * (1 << n) / 64., values[VARIABLES];
            double moved[] = {position[0], position[1], position[2]};
            moved[axis] += step;
            f(given, moved, axis, values);
            for (int v = 0; v < VARIABLES; v++)
                slopes[v] += weights[n] * values[v] / (2 * step);
        }
}

static void primitives(const problem *given, const double position[3], int axis, double values[VARIABLES])
{
    (void)axis;
    conditions point = given->at(given->context, position);
    memcpy(values, point.fraction, sizeof point.fraction);
    memcpy(values + VELOCITY, point.velocity, sizeof point.velocity);
    values[TEMPERATURE] = point.temperature;
}

static double molar_enthalpy(const species *kind, double t)
{
    return kind->formation + kind->heat * t + kind->heat_slope * t * t / 2 + t;
}

static void flux(const problem *given, const double position[3], int axis, double carried[VARIABLES])
{
    const conditions point = given->at(given->context, position);
    const double t = point.temperature;
    double conserved[VARIABLES], along[3][VARIABLES];
    conserved_of(given->gas, &point, conserved);
    for (int d = 0; d < 3; d++)
        differentiate(primitives, given, position, d, along[d]);
    for (int v = 0; v < VARIABLES; v++)
        carried[v] = conserved[v] * point.velocity[axis];

    double viscosity = 0, cp = 0, diffusive[SPECIES], excess = 0;
    for (int s = 0; s < SPECIES; s++) {
        const species *kind = &given->gas->species[s];
        double mole_fraction = conserved[s] / molar_mass(kind) * t / point.pressure;
        viscosity += mole_fraction * kind->viscosity * pow(t, VISCOSITY_POWER);
        cp += point.fraction[s] * (kind->heat + kind->heat_slope * t + 1) / molar_mass(kind);
        excess += diffusive[s] = -kind->diffusion * pow(t, kind->diffusion_power) * along[axis][s];
    }
    for (int s = 0; s < SPECIES; s++) {
        const species *kind = &given->gas->species[s];
        diffusive[s] -= point.fraction[s] * excess;
        carried[s] += diffusive[s];
        carried[ENERGY] += diffusive[s] * molar_enthalpy(kind, t) / molar_mass(kind);
    }
    carried[ENERGY] -= viscosity * cp / PRANDTL * along[axis][TEMPERATURE];

    double normal = -point.pressure;
    for (int d = 0; d < 3; d++)
        normal -= 2 * viscosity * along[d][VELOCITY + d] / 3;
    for (int d = 0; d < 3; d++) {
        double stress = viscosity * (along[axis][VELOCITY + d] + along[d][VELOCITY + axis]);
        stress += d == axis ? normal : 0;
        carried[MOMENTUM + d] -= stress;
        carried[ENERGY] -= stress * point.velocity[d];
    }
}

/* Of one side of a reaction: the product of its concentrations, and its Gibbs energy at unit ones. */
static double mass_action(const mixture *gas, const int side[2], const double conserved[], double t,
                          double *gibbs)
{
    double product = 1;
    *gibbs = 0;
    for (int n = 0; n < 2 && side[n] != NOTHING; n++) {
        const species *kind = &gas->species[side[n]];
        product *= conserved[side[n]] / molar_mass(kind);
        *gibbs += molar_enthalpy(kind, t) - t * (kind->entropy + kind->heat * log(t) + kind->heat_slope * t);
    }
    return product;
}

static void add_reactions(const mixture *gas, const conditions *point, double rates[VARIABLES])
{
    double conserved[VARIABLES], t = point->temperature;
    conserved_of(gas, point, conserved);
    for (const reaction *step = gas->reactions; step < gas->reactions + gas->reaction_count; step++) {
        double before, after;
        double forward = mass_action(gas, step->reactants, conserved, t, &before);
        double backward = mass_action(gas, step->products, conserved, t, &after);
        double constant = step->factor * pow(t, step->power) * exp(-step->activation / t);
        double progress = constant * (forward - backward / exp((before - after) / t));
        progress *= step->third_body ? point->pressure / t : 1;
        for (int s = 0; s < SPECIES; s++)
            for (int n = 0; n < 2; n++)
                rates[s] += ((step->products[n] == s) - (step->reactants[n] == s)) * progress *
                            molar_mass(&gas->species[s]);
    }
}

void reference_rates(const mixture *gas, pattern at, const void *context, const double position[3],
                     double rates[VARIABLES])
{
    const conditions point = at(context, position);
    memset(rates, 0, VARIABLES * sizeof *rates);
    add_reactions(gas, &point, rates);
    for (int axis = 0; axis < 3; axis++) {
        double outflow[VARIABLES];
        differentiate(flux, &(problem){gas, at, context}, position, axis, outflow);
        for (int v = 0; v < VARIABLES; v++)
            rates[v] -= outflow[v];
    }
}
