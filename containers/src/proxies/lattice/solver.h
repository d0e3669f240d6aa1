/* Conjugate gradient for (4 m^2 - D^2) x = b on the even sites, with one Allreduce an iteration. */
#pragma once

#include "dslash.h"

typedef struct {
    Dslash *dslash;
    double mass;
    Vector *source, *solution, *residual, *direction, *product; /* even */
    Vector *halfway;                                            /* odd */
} Solver;

Solver solver_create(Dslash *dslash, const Gauge *gauge, double mass);
void solver_free(Solver *solver);

/* Solves from x = 0 to a relative residual of `tolerance`, and returns the number of iterations. */
long solver_run(Solver *solver, double tolerance, long most_iterations);

/* |b - A x| / |b|, from the solution itself and not from the recurrence. */
double solver_true_residual(Solver *solver);

/* b . x / b . b, which no gauge transformation changes. For a point source it is x at the source. */
double solver_propagator(const Solver *solver);

/* The real part of a . b, over all ranks. */
double field_dot(const Vector *a, const Vector *b, int32_t sites);
