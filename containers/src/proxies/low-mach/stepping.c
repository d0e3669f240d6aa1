#include "stepping.h"

#include "advection.h"
#include "projection.h"

/* Pressure is one of the forces on `from`, so second order needs the projection to use that density. */
static void take_stage(flow *fluid, double *const from[], double *const to[], double dt, double weight)
{
    sd_phase_begin("advection");
    advect(fluid, from, to, dt, weight);
    sd_phase_end("advection");
    project(fluid, to, from[DENSITY]);
}

void predict(flow *fluid, double dt)
{
    take_stage(fluid, fluid->state, fluid->predicted, dt, 1);
}

void correct(flow *fluid, double dt)
{
    take_stage(fluid, fluid->predicted, fluid->state, dt, 0.5);
}
