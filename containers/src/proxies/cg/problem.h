/* The system A x = b: 27 on the diagonal and -1 for each of a cell's 26 neighbours that lies in the box.
 * b is chosen so that x is 1 everywhere. Ranks hold whole planes, stacked along z. */
#pragma once

#include "common.h"
#include "matrix.h"

typedef struct {
    sd_grid grid;
    sd_halo halo; /* a plane below and a plane above; the matrix's columns index an array of this shape */
    matrix a;
    double *b;
} problem;

problem problem_create(const int cells[3], bool weak);
void problem_free(problem *system);
