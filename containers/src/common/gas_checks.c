#include "gas_checks.h"

#include <math.h>

#include "report.h"

void gas_set(double *amounts, ptrdiff_t stride, const gas_state *state, double gamma)
{
    const double *value = state->value;
    amounts[MASS * stride] = value[DENSITY];
    amounts[ENERGY * stride] = value[PRESSURE] / (gamma - 1);
    for (int d = 0; d < 3; d++) {
        amounts[(MOMENTUM + d) * stride] = value[DENSITY] * value[VELOCITY + d];
        amounts[ENERGY * stride] += 0.5 * value[DENSITY] * value[VELOCITY + d] * value[VELOCITY + d];
    }
}

static double kinetic_energy(const double *amounts, ptrdiff_t stride, double mass)
{
    const double *momentum = amounts + MOMENTUM * stride;
    double x = momentum[0], y = momentum[stride], z = momentum[2 * stride];
    return 0.5 * (x * x + y * y + z * z) / mass;
}

gas_state gas_get(const double *amounts, ptrdiff_t stride, double gamma)
{
    double density = amounts[MASS * stride];
    gas_state state = {{density}};
    for (int d = 0; d < 3; d++)
        state.value[VELOCITY + d] = amounts[(MOMENTUM + d) * stride] / density;
    double heat = amounts[ENERGY * stride] - kinetic_energy(amounts, stride, density);
    state.value[PRESSURE] = (gamma - 1) * heat;
    return state;
}

/* The speeds of the head and the tail of Sod's rarefaction, of the contact and of the shock. */
enum { HEAD, TAIL, CONTACT, SHOCK, WAVES };
static const double tube_speeds[WAVES] = {-1.18322, -0.07027, 0.92745, 1.75216};

/* Right on the four plateaus, but not within the rarefaction. */
static gas_state tube_at(const gas_flow *tube, const double place[3], double time)
{
    const double *speed = tube_speeds, x = place[tube->axis] - tube->centre;
    double density = 1, velocity = 0, pressure = 1;
    bool left = x < speed[CONTACT] * time;
    if (x > speed[SHOCK] * time) {
        density = 0.125;
        pressure = 0.1;
    } else if (x > speed[TAIL] * time) {
        density = left ? 0.42632 : 0.26557;
        velocity = speed[CONTACT];
        pressure = 0.30313;
    }
    gas_state state = {{[DENSITY] = density, [PRESSURE] = pressure}};
    state.value[VELOCITY + tube->axis] = velocity;
    state.value[VELOCITY + (tube->axis + 1) % 3] = left ? 0.3 : 0.2;
    state.value[VELOCITY + (tube->axis + 2) % 3] = left ? -0.2 : -0.1;
    return state;
}

gas_flow gas_tube(int axis, double centre)
{
    return (gas_flow){.at = tube_at, .axis = axis, .centre = centre};
}

double gas_tube_error(const gas_flow *tube, const double place[3], double time, double margin,
                      const gas_state *found)
{
    double x = place[tube->axis] - tube->centre;
    bool in_fan = x > tube_speeds[HEAD] * time && x < tube_speeds[TAIL] * time;
    for (int wave = 0; wave < WAVES; wave++)
        if (in_fan || fabs(x - tube_speeds[wave] * time) < margin)
            return 0;
    gas_state exact = tube_at(tube, place, time);
    double error = 0;
    for (int v = 0; v < GAS_VARIABLES; v++) {
        double scale = v == DENSITY || v == PRESSURE ? exact.value[v] : tube_speeds[CONTACT];
        error = sd_worse(error, fabs(found->value[v] - exact.value[v]) / scale);
    }
    return error;
}

void gas_check_tube(const gas_flow *tube, double error, double limit)
{
    static const char *const names[] = {"Sod error along x", "Sod error along y", "Sod error along z"};
    sd_check_within(names[tube->axis], error, limit);
}

/* Terms in its square are then far below the error of any grid. The speed of sound is 1. */
static const double wave_amplitude = 1e-6;

double gas_wave_time(const gas_flow *wave)
{
    return 1 / (M_PI * hypot(1 / wave->length[0], hypot(1 / wave->length[1], 1 / wave->length[2])));
}

static gas_state wave_at(const gas_flow *wave, const double place[3], double time)
{
    double radian = gas_wave_time(wave), cosine[3], slope[3];
    for (int d = 0; d < 3; d++) {
        double wavenumber = M_PI / wave->length[d];
        cosine[d] = cos(wavenumber * place[d]);
        slope[d] = wavenumber * sin(wavenumber * place[d]);
    }
    double excess = wave_amplitude * cos(time / radian) * cosine[0] * cosine[1] * cosine[2];
    double swing = wave_amplitude * radian * sin(time / radian);
    gas_state state = {{[DENSITY] = 1 + excess, [PRESSURE] = 1 / GAS_AIR_GAMMA + excess}};
    for (int d = 0; d < 3; d++)
        state.value[VELOCITY + d] = swing * slope[d] * cosine[(d + 1) % 3] * cosine[(d + 2) % 3];
    return state;
}

gas_flow gas_wave(const double length[3])
{
    return (gas_flow){.at = wave_at, .length = {length[0], length[1], length[2]}};
}

double gas_wave_error(const gas_flow *wave, const double place[3], double time, const gas_state *found)
{
    gas_state exact = wave_at(wave, place, time);
    double sum = 0;
    for (int v = 0; v < GAS_VARIABLES; v++) {
        double error = (found->value[v] - exact.value[v]) / wave_amplitude;
        sum += error * error;
    }
    return sum;
}

static void add(gas_sum *sum, double term)
{
    double corrected = term - sum->excess, next = sum->value + corrected;
    *sum = (gas_sum){next, (next - sum->value) - corrected};
}

void gas_add(gas_totals *totals, const double *amounts, ptrdiff_t stride, int variables, double volume)
{
    bool mixed = variables == MIXTURE_VARIABLES;
    double mass = amounts[MASS * stride], energy = amounts[ENERGY * stride];
    double solid = mixed ? amounts[SOLID_MASS * stride] : 0;
    double share = mixed ? amounts[SOLID_VOLUME * stride] : 0;
    double kinetic = kinetic_energy(amounts, stride, mass + solid);
    add(&totals->mass, volume * mass);
    add(&totals->solid_mass, volume * solid);
    add(&totals->energy, volume * energy);
    add(&totals->kinetic, volume * kinetic);
    /* A solid's internal energy is counted from room conditions, and dips below that where a jet forms. */
    const double solid_deficit_mj_kg = 1;
    double heat = energy - kinetic + solid_deficit_mj_kg * solid;
    totals->unphysical += !(mass > 0 && heat > 0 && solid >= 0 && share >= 0 && share < 1);
}

double gas_drift(gas_sum before, gas_sum after)
{
    double start = sd_sum(before.value);
    return fabs(sd_sum(after.value) / start - 1);
}

void gas_check_totals(const gas_totals *before, const gas_totals *after)
{
    sd_check_within("mass drift", gas_drift(before->mass, after->mass), 1e-12);
    if (sd_sum(before->solid_mass.value) > 0)
        sd_check_within("solid's mass drift", gas_drift(before->solid_mass, after->solid_mass), 1e-12);
    sd_check_within("energy drift", gas_drift(before->energy, after->energy), 1e-12);
    long long unphysical = sd_total(after->unphysical);
    sd_check(unphysical == 0, "%lld unphysical cells", unphysical);
}

void gas_report_answer(const gas_totals *totals, double time)
{
    double share = sd_sum(totals->kinetic.value) / sd_sum(totals->energy.value);
    sd_figure("kinetic_share", share, "1", SD_NEITHER);
    sd_figure("flow_time", time, "1", SD_NEITHER);
}
