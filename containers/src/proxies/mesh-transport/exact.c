#include "exact.h"

enum { ANGLES = 2, GROUPS = 8, UNIFORM_ITERATIONS = 60, BEAM_ITERATIONS = 8 };

typedef double exact_flux(const transport *problem, const double point[3], int n, int group);

static void set_inflow(transport *problem, exact_flux *psi, bool only_at_walls)
{
    for (int face = 0; face < SIDES; face++) {
        const crossing *in = &problem->edge.in[face];
        if (only_at_walls && problem->part->sides[face].rank != MPI_PROC_NULL)
            continue;
        for (int n = 0; n < problem->directions; n++)
            for (int i = in->start[n]; i < in->start[n + 1]; i++) {
                const double *point = problem->part->vertex[corner_of(in->facets[i])];
                for (int g = 0; g < GROUPS; g++)
                    in->flux[i * GROUPS + g] = psi(problem, point, n, g);
            }
    }
}

static void set_rings(transport *problem, exact_flux *psi)
{
    for (int n = 0; n < problem->directions; n++)
        for (int i = 0; i < problem->orders[n].lagged_count; i++) {
            const double *point = problem->part->vertex[problem->orders[n].lagged_rows[i]];
            for (int g = 0; g < GROUPS; g++)
                problem->ring_flux[n][i * GROUPS + g] = psi(problem, point, n, g);
        }
}

/* The relative error in phi: this rank's largest, and the root mean square over all. */
static void compare(const transport *problem, exact_flux *psi, double *largest, double *typical)
{
    double squares = 0;
    *largest = 0;
    for (int corner = 0; corner < problem->part->corners; corner++)
        for (int g = 0; g < GROUPS; g++) {
            double phi = 0;
            for (int n = 0; n < problem->directions; n++)
                phi += problem->weight[n] * psi(problem, problem->part->vertex[corner], n, g);
            double error = problem->phi[corner * GROUPS + g] / phi - 1;
            *largest = sd_worse(*largest, fabs(error));
            squares += error * error;
        }
    *typical = sqrt(sd_sum(squares) / ((double)problem->part->grid.global_cells * CORNERS * GROUPS));
}

/* That of an endless medium, where each group loses what it gains. */
static double uniform(const transport *problem, const double point[3], int n, int group)
{
    const material *medium = &problem->medium;
    double gain = group ? medium->onward[group - 1] * uniform(problem, point, n, group - 1) : 0;
    return (medium->emission[group] + gain) / (medium->total[group] - medium->within[group]);
}

/* In a pure absorber, a beam that is 1 at the origin. */
static double beam(const transport *problem, const double point[3], int n, int group)
{
    const double *along = problem->direction[n];
    double depth = along[0] * point[0] + along[1] * point[1] + along[2] * point[2];
    return exp(-problem->medium.total[group] * depth);
}

static void check_volume(const mesh *part)
{
    double volume = 0, least = INFINITY;
    for (int corner = 0; corner < part->corners; corner++) {
        volume += part->cell[corner / CORNERS].volume[corner % CORNERS];
        least = fmin(least, part->cell[corner / CORNERS].volume[corner % CORNERS]);
    }
    volume = sd_sum(least > 0 ? volume : NAN);
    sd_check_within("error in the mesh's volume", volume / (double)part->grid.global_cells - 1, 1e-11);
}

double exact_check(const material *medium, int cells, double jitter)
{
    mesh part = mesh_create((int[3]){cells, cells, cells}, true, jitter);
    check_volume(&part);
    transport problem = transport_create(&part, medium, ANGLES, GROUPS);
    double largest, typical;
    set_inflow(&problem, uniform, true);
    transport_solve(&problem, UNIFORM_ITERATIONS);
    compare(&problem, uniform, &largest, &typical);
    sd_check_within("error in a uniform flux", largest, 1e-10);

    /* The box is about one mean free path long, so fluxes cross many ranks. Starting all that is lagged
     * from the exact flux spares an iteration for every rank on the way. */
    int longest = SD_MAX(part.grid.global[0], SD_MAX(part.grid.global[1], part.grid.global[2]));
    problem.medium = (material){0};
    for (int g = 0; g < GROUPS; g++)
        problem.medium.total[g] = (1 + 0.1 * g) / longest;
    set_inflow(&problem, beam, false);
    set_rings(&problem, beam);
    transport_solve(&problem, BEAM_ITERATIONS);
    compare(&problem, beam, &largest, &typical);
    sd_check_within("error in attenuated beams", typical, 0.1 / longest);
    transport_free(&problem);
    mesh_free(&part);
    return typical;
}
