#include "model.h"

#include "dynamics.h"
#include "hydrostatic.h"
#include "remap.h"
#include "tracers.h"

#define IN_PHASE(name, statement) \
    do {                          \
        if (air->timed)           \
            sd_phase_begin(name); \
        statement;                \
        if (air->timed)           \
            sd_phase_end(name);   \
    } while (0)

model model_create(const sphere *globe, bool with_physics)
{
    to_layers(globe, U, STATE_FIELDS + globe->tracers);
    return (model){.globe = globe, .filter = filter_create(globe->longitudes), .with_physics = with_physics};
}

void model_free(model *air)
{
    filter_free(&air->filter);
}

static void stage(const model *air, int from, int to, double seconds)
{
    const sphere *globe = air->globe;
    const int read[] = {from, from + 1, from + 2, from + 3, MONTGOMERY, EXNER};
    int thickness;
    IN_PHASE("transpose", thickness = to_columns(globe, from + DP - U, 2, DP));
    IN_PHASE("hydrostatic", hydrostatic_integrate(globe, thickness));
    IN_PHASE("transpose", to_layers(globe, MONTGOMERY, 2));
    IN_PHASE("halo", exchange_rows(globe, &globe->dynamics_halo, read, STATE_FIELDS + 2, 2));
    IN_PHASE("dynamics", dynamics_stage(globe, &air->filter, from, to, seconds));
}

/* The two sweeps swap order from step to step, which cancels the error of splitting them. */
static void move_tracers(model *air)
{
    const sphere *globe = air->globe;
    const bool circles_first = air->steps % 2 == 0;
    int carried[MOST_TRACERS + 1] = {globe->mass};
    for (int t = 0; t < globe->tracers; t++)
        carried[t + 1] = VAPOUR + t;
    if (circles_first)
        IN_PHASE("tracers", air->overruns += !tracers_sweep_circles(globe, false));
    IN_PHASE("halo", exchange_rows(globe, &globe->tracer_halo, carried, globe->tracers + 1, 0));
    IN_PHASE("tracers", air->overruns += !tracers_sweep_meridians(globe, circles_first));
    if (!circles_first)
        IN_PHASE("tracers", air->overruns += !tracers_sweep_circles(globe, true));
}

void model_step(model *air)
{
    const sphere *globe = air->globe;
    const int first = globe->stages, second = first + STATE_FIELDS, all = STATE_FIELDS + globe->tracers;
    const double dt = globe->substep_s, step_s = SUBSTEPS * dt;
    IN_PHASE("tracers", tracers_begin(globe));
    for (int substep = 0; substep < SUBSTEPS; substep++) { /* Wicker and Skamarock's Runge-Kutta scheme */
        stage(air, U, first, dt / 3);
        stage(air, first, second, dt / 2);
        stage(air, second, U, dt);
    }
    move_tracers(air);

    IN_PHASE("halo", exchange_rows(globe, &globe->thickness_halo, (int[]){DP}, 1, 0));
    IN_PHASE("remap", remap_prepare(globe));
    IN_PHASE("transpose", to_columns(globe, DP_AT_U, 2, DP_AT_U));
    IN_PHASE("transpose", to_columns(globe, U, all, U));
    IN_PHASE("remap", air->overruns += !remap_columns(globe));
    if (air->with_physics)
        IN_PHASE("physics", physics_step(globe, air->steps * step_s, step_s, &air->ledger));
    IN_PHASE("transpose", to_layers(globe, U, all));
    air->steps++;
}
