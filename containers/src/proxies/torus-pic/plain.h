/* The plain form of the deposit and the push: scalar code that takes one marker at a time, and works directly
 * on the grid's nodes. It is the reference for the fast form.
 *
 * A marker touches 32 nodes. Each of four points of its gyro-ring is carried along the field line to the
 * planes behind and ahead, and is there shared among the four corners of a cell. */
#pragma once

#include "field.h"

/* `scratch` holds a charge grid for each thread. */
void plain_deposit(const Torus *torus, const Markers *markers, Stage stage, Field *field, double *scratch);
void plain_push(const Torus *torus, Markers *markers, Stage stage, const Field *field, double time_step);

/* The slopes of the potential, averaged over marker i's gyro-ring. */
void plain_gather(const Torus *torus, const Markers *markers, Stage stage, int32_t i, const Field *field,
                  double slopes[SLOPES]);
