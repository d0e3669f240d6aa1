/* Conjugate gradients on a stored sparse matrix, in the manner of HPCCG.
 *
 * Models: the Krylov solve at the heart of an implicit finite-element code, on a 27-point problem.
 * Stresses: memory bandwidth, as the matrix is streamed once an iteration; then the latency of reductions.
 * Leaves out: preconditioning, assembly and an irregular mesh. */
#include <math.h>

#include "solver.h"

enum { WEAK, STRONG };

/* 54 in the product, 4 in the dot products and 6 in the updates. By convention, rows at a wall count too. */
enum { FLOPS_PER_ROW = 64 };

static double largest_error(const solver *cg)
{
    double error = 0;
    for (int row = 0; row < cg->system->a.rows; row++)
        error = sd_worse(error, fabs(cg->x[row] - 1));
    return error;
}

static void report_convergence(const solver *cg)
{
    static const int shown[] = {0, 14, 29};
    for (size_t i = 0; i < sizeof shown / sizeof *shown; i++)
        sd_report(&(sd_measurement){.metric = "residual",
                                    .value = cg->residual_norms[shown[i]],
                                    .unit = "1",
                                    .at = {{.name = "iteration", .number = shown[i]}}});
}

int main(int argc, char **argv)
{
    int cells[3] = {100, 100, 100}, scaling = WEAK, solves = 1;
    const sd_option options[] = {
        SD_EXTENT("cells", cells, 3, 1, 1000000, "the grid: each rank's if weak, the whole if strong"),
        SD_CHOICE("scaling", &scaling, "weak|strong", "whether the grid grows along z with the ranks"),
        SD_INT("solves", &solves, 1, 1000000, "how many times to solve, with 149 iterations each"),
        SD_END,
    };
    sd_start(argc, argv, "cg", "Conjugate gradients on a stored 27-point sparse matrix", options);
    problem system = problem_create(cells, scaling == WEAK);
    solver cg = solver_create(&system);
    sd_note("%lld rows; the matrix takes %.1f MB a rank", (long long)system.grid.global_cells,
            1e-6 * sd_max((double)system.a.bytes));

    solver_run(&cg, 2);
    sd_phases_reset();

    double seconds = 0, error = 0;
    for (int solve = 0; solve < solves; solve++) {
        double start = sd_synchronized_now();
        solver_run(&cg, ITERATIONS);
        seconds += sd_max(sd_now() - start);
        error = sd_worse(error, largest_error(&cg));
    }

    sd_check_within("largest error in x", error, 1e-10);
    double flops = (double)FLOPS_PER_ROW * system.grid.global_cells * ITERATIONS * solves;
    sd_figure("flop_rate", 1e-9 * flops / seconds, "Gflop/s", SD_HIGHER);
    sd_figure("time", seconds, "s", SD_LOWER);
    report_convergence(&cg);

    solver_free(&cg);
    problem_free(&system);
    return sd_finish();
}
