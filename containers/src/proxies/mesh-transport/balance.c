#include "balance.h"

static double leakage(const transport *problem, const crossing *out)
{
    double leaked = 0;
    for (int n = 0; n < problem->directions; n++)
        for (int i = out->start[n]; i < out->start[n + 1]; i++) {
            const cell *one = &problem->part->cell[out->facets[i] / OUTER];
            double flow = flow_through(one, out->facets[i] % OUTER, problem->direction[n]);
            for (int g = 0; g < problem->groups; g++)
                leaked += problem->weight[n] * flow * out->flux[(size_t)i * problem->groups + g];
        }
    return leaked;
}

balance balance_of(const transport *problem)
{
    const material *medium = &problem->medium;
    balance here = {0};
    for (int corner = 0; corner < problem->part->corners; corner++) {
        double volume = problem->part->cell[corner / CORNERS].volume[corner % CORNERS];
        for (int g = 0; g < problem->groups; g++) {
            double scattering = medium->within[g] + (g + 1 < problem->groups ? medium->onward[g] : 0);
            double phi = problem->phi[(size_t)corner * problem->groups + g];
            here.emitted += volume * problem->strength[corner] * medium->emission[g];
            here.absorbed += volume * (medium->total[g] - scattering) * phi;
        }
    }
    for (int face = 0; face < SIDES; face++)
        if (problem->part->sides[face].rank == MPI_PROC_NULL)
            here.leaked += leakage(problem, &problem->edge.out[face]);
    return (balance){sd_sum(here.emitted), sd_sum(here.absorbed), sd_sum(here.leaked)};
}
