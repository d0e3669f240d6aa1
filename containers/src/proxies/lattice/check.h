/* Tests of the operator. A small residual alone would only show that some equation was solved. */
#pragma once

#include "dslash.h"

typedef struct {
    double paths;    /* distance from the path sum, at sites spread over every rank's block */
    double symmetry; /* distance of D from minus its adjoint, which every site and ghost takes part in */
} OperatorErrors;

OperatorErrors check_operator(Dslash *dslash, const Gauge *gauge);
