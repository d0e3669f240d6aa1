/* Multiple scattering of an electron in a local zone around each atom of a disordered crystal.
 *
 * It stresses the floating-point units, by dense complex LU solves, with a slight point-to-point exchange of
 * t-matrices. The atoms are model square wells: there is no density, self-consistency, spin or relativity. */
#include <omp.h>
#include <stdlib.h>

#include "check.h"

enum { WEAK, STRONG };

typedef struct {
    double complex trace; /* of the central tau, summed over this rank's solves */
    double residual;      /* the worst */
} Tally;

/* Energies lie on a semicircle in the upper half plane, from -0.2 to 0.7 rydberg. */
static double complex wave_number(int energy, int energies)
{
    return csqrt(0.25 - 0.45 * cexp(-I * M_PI * (energy + 0.5) / energies));
}

/* Only the main thread may name phases. No thread has more solves than it. */
static void change_phase(const char *ended, const char *begun)
{
    if (omp_get_thread_num() == 0 && ended)
        sd_phase_end(ended);
    if (omp_get_thread_num() == 0 && begun)
        sd_phase_begin(begun);
}

/* A thread takes consecutive solves, so that most share its last one's energy, and so its propagator. */
static void solve_zones(const Crystal *crystal, Equations of_thread[], const double complex k[], int energies,
                        Tally *tally)
{
#pragma omp parallel
    {
        Equations *equations = &of_thread[omp_get_thread_num()];
        Tally own = {0};
#pragma omp for schedule(static) nowait
        for (int solve = 0; solve < energies * crystal->own; solve++) {
            const Block *t[MOST_SITES];
            change_phase(NULL, "build");
            crystal_zone(crystal, solve % crystal->own, solve / crystal->own, t);
            equations_build(equations, k[solve / crystal->own], t);
            change_phase("build", "solve");
            Matrix tau = equations_solve(equations);
            for (int channel = 0; channel < CHANNELS; channel++)
                own.trace += entry(tau, channel, channel);
            change_phase("solve", "residual");
            own.residual = sd_worse(own.residual, equations_residual(equations, t));
            change_phase("residual", NULL);
        }
#pragma omp critical
        *tally = (Tally){tally->trace + own.trace, sd_worse(tally->residual, own.residual)};
    }
}

static void share_t_matrices(Crystal *crystal, const double complex k[], int energies)
{
    change_phase(NULL, "t-matrix");
    crystal_scatter(crystal, k, energies);
    change_phase("t-matrix", "exchange");
    crystal_exchange(crystal, energies);
    change_phase("exchange", NULL);
}

static void report(double solves, int order, double seconds, double complex trace)
{
    sd_figure("solve_rate", solves / seconds, "atom-energies/s", SD_HIGHER);
    sd_figure("flop_rate", 1e-9 * solves * 8 / 3 * pow(order, 3) / seconds, "Gflop/s", SD_HIGHER);
    sd_figure("time", seconds, "s", SD_LOWER);
    sd_figure("trace_real", sd_sum(creal(trace)) / solves, "bohr", SD_NEITHER);
    sd_figure("trace_imaginary", sd_sum(cimag(trace)) / solves, "bohr", SD_NEITHER);
}

int main(int argc, char **argv)
{
    int atoms[3] = {2, 2, 2}, scaling = WEAK, shells = 3, energies = 16;
    const sd_option options[] = {
        SD_EXTENT("atoms", atoms, 3, 1, 1024, "atoms along each primitive vector of the lattice"),
        SD_CHOICE("scaling", &scaling, "weak|strong", "whether each rank has that many, or all share them"),
        SD_INT("shells", &shells, 1, MOST_SHELLS, "shells of neighbours in a zone"),
        SD_INT("energies", &energies, 1, 4096, "points on the complex contour"),
        SD_END,
    };
    sd_start(argc, argv, "scattering", "Multiple scattering in local zones", options);

    Crystal crystal = crystal_create(atoms, scaling == WEAK, shells);
    int order = crystal.zone.sites * CHANNELS, last_group = (energies - 1) / GROUP * GROUP;
    sd_parameter("total_atoms", "%lld", (long long)crystal.grid.global_cells);
    sd_parameter("matrix_order", "%d", order);
    sd_report_begin();
    waves_prepare();
    double complex *k = SD_NEW(double complex, energies);
    for (int energy = 0; energy < energies; energy++)
        k[energy] = wave_number(energy, energies);
    Equations *of_thread = SD_NEW(Equations, sd_threads());
#pragma omp parallel
    of_thread[omp_get_thread_num()] = equations_create(&crystal.zone);
    check_closed_forms(k[energies / 2]);
    crystal_exchange(&crystal, 1); /* opens the connections */

    Tally tally = {0};
    double start = sd_synchronized_now();
    for (int first = 0; first < energies; first += GROUP) {
        share_t_matrices(&crystal, k + first, SD_MIN(GROUP, energies - first));
        solve_zones(&crystal, of_thread, k + first, SD_MIN(GROUP, energies - first), &tally);
    }
    double seconds = sd_max(sd_now() - start);

    sd_check_within("residual", tally.residual, 1e-11);
    check_neighbours(&crystal, k + last_group, energies - last_group);
    report((double)crystal.grid.global_cells * energies, order, seconds, tally.trace);

    for (int thread = 0; thread < sd_threads(); thread++)
        equations_free(&of_thread[thread]);
    free(of_thread);
    free(k);
    crystal_free(&crystal);
    return sd_finish();
}
