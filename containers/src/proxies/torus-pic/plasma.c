#include "plasma.h"

#include <stdlib.h>

#include "common.h"
#include "plain.h"
#include "sort.h"

enum { STEPS_BETWEEN_SORTS = 25 };

Plasma plasma_create(Torus torus, int64_t markers_per_cell, double transits, bool plain)
{
    int64_t per_plane = markers_per_cell * torus.radial_cells * torus.poloidal_cells;
    Plasma plasma = {.torus = torus, .time_step = transits * torus.major_radius, .plain = plain};
    plasma.markers = markers_load(&torus, per_plane / 2);
    plasma.total_markers = per_plane * torus.planes;
    plasma.field = field_create(&torus, per_plane);
    if (plain)
        plasma.plain_charge = SD_NEW(double, torus.plane_nodes *(torus.own_planes + 1) * sd_threads());
    else
        plasma.cells = cells_create(&torus);
    return plasma;
}

void plasma_free(Plasma *plasma)
{
    free(plasma->plain_charge);
    cells_free(&plasma->cells);
    shift_free(&plasma->shift);
    field_free(&plasma->field);
    markers_free(&plasma->markers);
    torus_free(&plasma->torus);
}

void plasma_deposit(Plasma *plasma, Stage stage)
{
    if (plasma->plain)
        plain_deposit(&plasma->torus, &plasma->markers, stage, &plasma->field, plasma->plain_charge);
    else
        fast_deposit(&plasma->torus, &plasma->markers, stage, &plasma->field, &plasma->cells);
}

void plasma_push(Plasma *plasma, Stage stage)
{
    if (plasma->plain)
        plain_push(&plasma->torus, &plasma->markers, stage, &plasma->field, plasma->time_step);
    else
        fast_push(&plasma->torus, &plasma->markers, stage, &plasma->field, plasma->time_step, &plasma->cells);
}

static void run_stage(Plasma *plasma, Stage stage)
{
    sd_phase_begin("charge");
    plasma_deposit(plasma, stage);
    sd_phase_end("charge");

    sd_phase_begin("reduction");
    field_reduce_charge(&plasma->field, &plasma->torus);
    sd_phase_end("reduction");

    sd_phase_begin("field");
    field_solve(&plasma->field, &plasma->torus);
    sd_phase_end("field");

    sd_phase_begin("push");
    plasma_push(plasma, stage);
    sd_phase_end("push");

    sd_phase_begin("shift");
    shift_markers(&plasma->shift, &plasma->markers, &plasma->torus, stage == START ? MIDPOINT : START);
    sd_phase_end("shift");
}

double plasma_step(Plasma *plasma, int step)
{
    if (!plasma->plain && step % STEPS_BETWEEN_SORTS == 0) {
        sd_phase_begin("sort");
        sort_markers(&plasma->markers, &plasma->torus);
        sd_phase_end("sort");
    }
    run_stage(plasma, START);
    double zonal_flow = field_zonal_flow(&plasma->field, &plasma->torus);
    run_stage(plasma, MIDPOINT);
    return zonal_flow;
}
