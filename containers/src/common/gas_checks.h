/* Flows whose answers are known, and the totals that any flow in a closed box keeps. */
#pragma once

#include "gas.h"

#define GAS_AIR_GAMMA 1.4

/* A cell's values: DENSITY, VELOCITY and so on. */
typedef struct {
    double value[MIXTURE_VARIABLES];
} gas_state;

/* A flow, as its state at a place and time. One with no known answer ignores the time. */
typedef struct gas_flow {
    gas_state (*at)(const struct gas_flow *flow, const double place[3], double time);
    int axis;         /* of a tube */
    double centre;    /* of a tube */
    double length[3]; /* of a pattern along each axis: for a standing wave, half a wavelength */
} gas_flow;

/* For an ideal gas. A cell's amounts lie `stride` doubles apart. */
void gas_set(double *amounts, ptrdiff_t stride, const gas_state *state, double gamma);
gas_state gas_get(const double *amounts, ptrdiff_t stride, double gamma);

/* Sod's shock tube, with a shear across the diaphragm so that all three momenta take part. */
gas_flow gas_tube(int axis, double centre);
/* The largest relative error in a cell's values; 0 unless it is `margin` inside one of the plateaus. */
double gas_tube_error(const gas_flow *tube, const double place[3], double time, double margin,
                      const gas_state *found);
/* Collective. */
void gas_check_tube(const gas_flow *tube, double error, double limit);

/* A faint standing sound wave, oblique to all axes, in a box whose sides are multiples of `length`. */
gas_flow gas_wave(const double length[3]);
/* The time in which its phase advances by a radian. */
double gas_wave_time(const gas_flow *wave);
/* The sum of the squared errors in a cell's values, in units of the wave's amplitude. */
double gas_wave_error(const gas_flow *wave, const double place[3], double time, const gas_state *found);

/* Compensated, since the rounding in a plain sum over a large block would pass for a drift. */
typedef struct {
    double value, excess;
} gas_sum;

/* One rank's sums. Start them at zero. */
typedef struct {
    gas_sum mass, solid_mass, energy, kinetic;
    int64_t unphysical; /* cells with an impossible mass, internal energy or share of solid */
} gas_totals;

void gas_add(gas_totals *totals, const double *amounts, ptrdiff_t stride, int variables, double volume);
/* Collective. The relative change in a total over all ranks. */
double gas_drift(gas_sum before, gas_sum after);
/* Collective. Checks that the masses and the energy have held, and that every cell is physical. */
void gas_check_totals(const gas_totals *before, const gas_totals *after);
/* Collective. Reports the figures by which two runs can be seen to have given the same answer. */
void gas_report_answer(const gas_totals *totals, double time);
