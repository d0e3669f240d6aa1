#include "check.h"

#include "flows.h"
#include "materials.h"
#include "step.h"

enum { TUBE_CELLS = 400, TUBE_WIDTH = 2 };

static void evolve(domain *box, const gas_flow *flow, double end)
{
    domain_fill(box, flow);
    while (gas_clock_before(&box->clock, end))
        take_step(box);
}

/* All ranks share the tube's length. For very many it is made longer, with the same events in its middle. */
static domain create_tube(method mode, const int layout[3], int axis, double gamma)
{
    int global[3] = {TUBE_WIDTH, TUBE_WIDTH, TUBE_WIDTH}, ranks[3] = {1, 1, 1};
    global[axis] = mode == TRANSPOSE ? TUBE_CELLS : SD_MAX(TUBE_CELLS, (GAS_WIDE * sd_ranks() + 1) / 2 * 2);
    ranks[axis] = sd_ranks();
    domain tube = domain_create(mode, global, mode == TRANSPOSE ? layout : ranks, gamma);
    for (int d = 0; d < 3; d++)
        tube.idle[d] = d != axis;
    return tube;
}

static void check_shock_tube(method mode, const int ranks[3], int axis)
{
    const double end = 0.2 * TUBE_CELLS, margin = 8;
    domain box = create_tube(mode, ranks, axis, GAS_AIR_GAMMA);
    gas_flow tube = gas_tube(axis, box.global[axis] / 2);
    evolve(&box, &tube, end);
    double error = 0, place[3];
    for (int64_t cell = 0; cell < domain_cells(&box); cell++) {
        gas_state found = domain_state(&box, cell, place);
        error = sd_worse(error, gas_tube_error(&tube, place, end, margin, &found));
    }
    gas_check_tube(&tube, error, 0.01);
    domain_free(&box);
}

/* The r.m.s. error, with half a wavelength for each rank along each axis. */
static double wave_error(method mode, const int ranks[3], int refinement)
{
    const double length[3] = {8 * refinement, 10 * refinement, 6 * refinement};
    int global[3];
    for (int d = 0; d < 3; d++)
        global[d] = (int)length[d] * ranks[d];
    domain box = domain_create(mode, global, ranks, GAS_AIR_GAMMA);
    gas_flow wave = gas_wave(length);
    double end = 2 * gas_wave_time(&wave), sum = 0, place[3];
    evolve(&box, &wave, end);
    for (int64_t cell = 0; cell < domain_cells(&box); cell++) {
        gas_state found = domain_state(&box, cell, place);
        sum += gas_wave_error(&wave, place, end, &found);
    }
    domain_free(&box);
    return sqrt(sd_sum(sum) / global[0] / global[1] / global[2]);
}

static void check_sound_wave(method mode, const int ranks[3])
{
    double coarse = wave_error(mode, ranks, 1), fine = wave_error(mode, ranks, 2);
    double order = log2(coarse / fine);
    sd_check_within("sound wave error", fine, 0.004);
    sd_check(order >= 1.8, "sound wave order %.2f, at least 1.8", order);
}

/* Two copper plates meet at 1 km/s each, and stop behind two shocks. */
static gas_state impact_at(const gas_flow *flow, const double place[3], double time)
{
    (void)time;
    gas_state state = {{[DENSITY] = PRODUCTS_DENSITY, [SOLID_SHARE] = 1}};
    state.value[VELOCITY + flow->axis] = place[flow->axis] < flow->centre ? 1 : -1;
    return state;
}

/* At 1 km/s the shock runs at 3.94 + 1.489 km/s; the jump conditions give the pressure and the density. */
static double impact_error(double x, const double value[])
{
    const double shock = 5.429, pressure = 8.93 * shock, density = 8.93 * shock / (shock - 1);
    if (fabs(x) < 8 || fabs(x) > 80)
        return 0;
    double compression = (value[SOLID_DENSITY] - 8.93) / (density - 8.93);
    return sd_worse(fabs(value[PRESSURE] / pressure - 1), fabs(compression - 1));
}

/* A copper plate 30 cells thick drifts with the gas at 1.03 km/s. */
static gas_state drift_at(const gas_flow *flow, const double place[3], double time)
{
    (void)time;
    bool plate = fabs(place[flow->axis] - flow->centre + 10) < 15;
    gas_state state = {{[DENSITY] = PRODUCTS_DENSITY, [PRESSURE] = 10, [SOLID_SHARE] = plate}};
    state.value[VELOCITY + flow->axis] = 1.03;
    return state;
}

/* It must arrive 20.6 cells on, with one mixed cell at each face, and have raised no wave. */
static double drift_error(double x, const double value[])
{
    double share = fmin(fmax(15.5 - fabs(x - 10.6), 0), 1);
    return fabs(x) > 50 ? 0 : sd_worse(fabs(value[SOLID_SHARE] - share), fabs(value[PRESSURE] / 10 - 1));
}

/* After a time in which the waves from the walls stay out of the middle. */
static double copper_error(gas_flow flow, double (*error_at)(double x, const double value[]))
{
    domain box = create_tube(MATERIALS, NULL, flow.axis, PRODUCTS_GAMMA);
    flow.centre = box.global[flow.axis] / 2;
    evolve(&box, &flow, 20);
    double error = 0, place[3];
    for (int64_t cell = 0; cell < domain_cells(&box); cell++) {
        gas_state found = domain_state(&box, cell, place);
        error = sd_worse(error, error_at(place[flow.axis] - flow.centre, found.value));
    }
    domain_free(&box);
    return error;
}

void check_known_flows(method mode, const int ranks[3])
{
    for (int axis = 0; axis < 3; axis++)
        check_shock_tube(mode, ranks, axis);
    check_sound_wave(mode, ranks);
    if (mode != MATERIALS)
        return;
    sd_check_within("Hugoniot error", copper_error((gas_flow){.at = impact_at}, impact_error), 0.02);
    gas_flow drift = {.at = drift_at, .axis = 1};
    sd_check_within("interface error", copper_error(drift, drift_error), 1e-6);
}
