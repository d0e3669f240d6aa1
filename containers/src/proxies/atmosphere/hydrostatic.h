/* The vertical integrals from which the layers get their pressure gradient. */
#pragma once

#include "sphere.h"
#include "vector_math.h"

/* Exner's function, such that enthalpy is THETA times it. */
INLINE vector exner_at(vector pressure, double kappa)
{
    return HEAT_CAPACITY * vector_exp(kappa * vector_log(pressure * (1 / REFERENCE_PA)));
}

/* Its mean by mass over a layer, from pressure x exner_at at the two edges. */
INLINE vector mean_exner(vector above, vector below, vector thickness, double kappa)
{
    return (below - above) / ((1 + kappa) * thickness);
}

/* In `columns`, sets MONTGOMERY and EXNER from the field `thickness`, and the potential temperature that
 * follows it. The force on a layer is then EXNER grad THETA - grad MONTGOMERY. */
void hydrostatic_integrate(const sphere *globe, int thickness);
