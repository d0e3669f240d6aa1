/* Conjugate gradients, preconditioned by hypre's algebraic multigrid.
 *
 * Models: the pressure solve of an implicit flow code, whose hierarchy is built anew for each matrix.
 * Stresses: memory on the fine levels; on the coarse ones, many small messages to many ranks.
 * Leaves out: the flow itself, an irregular mesh and unsymmetric systems. */
#include <HYPRE_parcsr_ls.h>

#include "poisson.h"

enum { WEAK, STRONG };
enum { MOST_ITERATIONS = 200 };

typedef struct {
    double setup_seconds, solve_seconds, error, residual;
    int64_t iterations;
} tally;

/* One V-cycle. The choices are spelt out, since hypre's defaults change between releases. */
static HYPRE_Solver multigrid_create(int aggressive_levels)
{
    enum { HMIS = 10, EXTENDED_PLUS_I = 6, L1_FORWARD = 13, L1_BACKWARD = 14, ELIMINATION = 9 };
    enum { DOWN = 1, UP, COARSEST };
    HYPRE_Solver multigrid;
    HYPRE_BoomerAMGCreate(&multigrid);
    HYPRE_BoomerAMGSetCoarsenType(multigrid, HMIS);
    HYPRE_BoomerAMGSetStrongThreshold(multigrid, 0.25);
    HYPRE_BoomerAMGSetAggNumLevels(multigrid, aggressive_levels);
    HYPRE_BoomerAMGSetInterpType(multigrid, EXTENDED_PLUS_I);
    HYPRE_BoomerAMGSetPMaxElmts(multigrid, 4);
    HYPRE_BoomerAMGSetCycleRelaxType(multigrid, L1_FORWARD, DOWN);
    HYPRE_BoomerAMGSetCycleRelaxType(multigrid, L1_BACKWARD, UP);
    HYPRE_BoomerAMGSetCycleRelaxType(multigrid, ELIMINATION, COARSEST);
    HYPRE_BoomerAMGSetMaxIter(multigrid, 1);
    HYPRE_BoomerAMGSetTol(multigrid, 0);
    return multigrid;
}

static void set_up_and_solve(const poisson *system, int aggressive_levels, tally *sum)
{
    void *a, *b, *x;
    HYPRE_IJMatrixGetObject(system->a, &a);
    HYPRE_IJVectorGetObject(system->b, &b);
    HYPRE_IJVectorGetObject(system->x, &x);
    HYPRE_ParVectorSetConstantValues(x, 0);

    HYPRE_Solver cg, multigrid = multigrid_create(aggressive_levels);
    HYPRE_ParCSRPCGCreate(MPI_COMM_WORLD, &cg);
    HYPRE_ParCSRPCGSetTol(cg, 1e-8);
    HYPRE_ParCSRPCGSetTwoNorm(cg, 1);
    HYPRE_ParCSRPCGSetMaxIter(cg, MOST_ITERATIONS);
    HYPRE_ParCSRPCGSetPrecond(cg, HYPRE_BoomerAMGSolve, HYPRE_BoomerAMGSetup, multigrid);

    double start = sd_synchronized_now();
    sd_phase_begin("setup");
    HYPRE_ParCSRPCGSetup(cg, a, b, x);
    sd_phase_end("setup");
    sum->setup_seconds += sd_max(sd_now() - start);

    start = sd_synchronized_now();
    sd_phase_begin("solve");
    HYPRE_ParCSRPCGSolve(cg, a, b, x);
    sd_phase_end("solve");
    sum->solve_seconds += sd_max(sd_now() - start);

    HYPRE_Int iterations;
    double residual;
    HYPRE_ParCSRPCGGetNumIterations(cg, &iterations);
    HYPRE_ParCSRPCGGetFinalRelativeResidualNorm(cg, &residual);
    sum->iterations += iterations;
    sum->residual = sd_worse(sum->residual, residual);
    sum->error = sd_worse(sum->error, poisson_error(system));
    HYPRE_ParCSRPCGDestroy(cg);
    HYPRE_BoomerAMGDestroy(multigrid);
}

int main(int argc, char **argv)
{
    int cells[3] = {64, 64, 64}, scaling = WEAK, solves = 1, aggressive_levels = 1;
    const sd_option options[] = {
        SD_EXTENT("cells", cells, 3, 1, 1000000, "the grid: each rank's if weak, the whole if strong"),
        SD_CHOICE("scaling", &scaling, "weak|strong", "whether the grid grows with the ranks"),
        SD_INT("solves", &solves, 1, 1000000, "how many times to set up and solve"),
        SD_INT("aggressive", &aggressive_levels, 0, 10, "how many levels to coarsen aggressively"),
        SD_END,
    };
    sd_start_unthreaded(argc, argv, "amg", "Conjugate gradients with hypre's BoomerAMG", options);
    HYPRE_Init();
    poisson system = poisson_create(cells, scaling == WEAK);
    sd_parameter("hypre", "%s", HYPRE_RELEASE_VERSION);
    sd_note("%d x %d x %d cells", system.grid.global[0], system.grid.global[1], system.grid.global[2]);

    /* The first set-up opens connections to most of the ranks that the coarse levels talk to. */
    set_up_and_solve(&system, aggressive_levels, &(tally){0});
    sd_phases_reset();

    tally sum = {0};
    for (int solve = 0; solve < solves; solve++)
        set_up_and_solve(&system, aggressive_levels, &sum);

    sd_check_within("relative residual", sum.residual, 1e-8);
    sd_check_within("largest error in x", sum.error, 1e-6);
    double seconds = sum.setup_seconds + sum.solve_seconds;
    sd_figure("row_rate", 1e-6 * system.grid.global_cells * solves / seconds, "Mrow/s", SD_HIGHER);
    sd_figure("time", seconds, "s", SD_LOWER);
    sd_figure("setup_time", sum.setup_seconds, "s", SD_LOWER);
    sd_figure("solve_time", sum.solve_seconds, "s", SD_LOWER);
    sd_figure("iterations", (double)sum.iterations / solves, "1", SD_NEITHER);

    poisson_free(&system);
    HYPRE_Finalize();
    return sd_finish();
}
