/* The whole simulation, and its time step. */
#pragma once

#include <stdbool.h>

#include "fast.h"
#include "shift.h"

typedef struct {
    Torus torus;
    Markers markers;
    Field field;
    Shift shift;
    int64_t total_markers;
    double time_step;
    bool plain;
    Cells cells;          /* for the fast form */
    double *plain_charge; /* for the plain one */
} Plasma;

/* Takes over `torus`. `transits` is the time step, in major radii over thermal speed. */
Plasma plasma_create(Torus torus, int64_t markers_per_cell, double transits, bool plain);
void plasma_free(Plasma *plasma);

/* The phases of a stage that depend on the form. */
void plasma_deposit(Plasma *plasma, Stage stage);
void plasma_push(Plasma *plasma, Stage stage);

/* Advances by one step, in timed phases. Returns the zonal flow at its start. */
double plasma_step(Plasma *plasma, int step);
