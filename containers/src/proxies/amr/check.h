#pragma once

/* Collective. Solves small problems with known answers, by the timed run's sweeps, gathers and regridding.
 * A shock tube has `tube_cells` cells at its finer level. */
void check_known_flows(int tube_cells);
