/* Lattice QCD's inner solve: conjugate gradient for SU(3) improved staggered quarks, in double precision.
 *
 * It streams 2,304 bytes of links for 1,187 flops a site, so beyond the cache it stresses memory bandwidth;
 * in strong scaling, halo bandwidth and one small Allreduce an iteration. The gauge field is random and
 * never evolves: there are no forces and no molecular dynamics. */
#include <math.h>
#include <string.h>

#include "check.h"
#include "common.h"
#include "reference.h"
#include "solver.h"

/* MILC's count for one iteration, per site of the whole lattice (both parities). */
static const double FLOPS_PER_SITE = 1187;
static const double TOLERANCE = 1e-10;
enum { WARM_UP_ITERATIONS = 3 };
enum { WEAK, STRONG };
enum { RANDOM_SOURCE, POINT_SOURCE };

typedef struct {
    int size[DIMS], scaling, solves, source, rotation_seed;
    double mass, roughness;
} Settings;

/* Twice the textbook bound for conjugate gradient. No link's norm exceeds 15/8, so |D| < 16. */
static long iteration_limit(double mass)
{
    double root_condition = hypot(16, 2 * mass) / (2 * mass);
    return (long)ceil(root_condition * log(2 * root_condition / TOLERANCE));
}

static void describe(const sd_grid *grid)
{
    sd_parameter("lattice", "%dx%dx%dx%d", grid->global[0], grid->global[1], grid->global[2],
                 grid->global[3]);
    sd_parameter("rank_grid", "%dx%dx%dx%d", grid->ranks[0], grid->ranks[1], grid->ranks[2], grid->ranks[3]);
    sd_parameter("precision", "double");
    sd_report_begin();
}

static Dslash build_operator(const Block *block, const Gauge *gauge)
{
    Asqtad links = asqtad_smear(gauge, block);
    Dslash dslash = dslash_create(block, &links);
    asqtad_free(&links);
    return dslash;
}

static bool operator_is_right(Dslash *dslash, const Gauge *gauge)
{
    OperatorErrors errors = check_operator(dslash, gauge);
    bool paths_agree = sd_check_within("distance from the path sum", errors.paths, 1e-12);
    return sd_check_within("departure from anti-Hermitian", errors.symmetry, 1e-12) && paths_agree;
}

static void time_solves(Solver *solver, const Gauge *gauge, int solves)
{
    solver_run(solver, TOLERANCE, WARM_UP_ITERATIONS);
    sd_phases_reset();
    long iterations = 0;
    double start = sd_synchronized_now();
    for (int solve = 0; solve < solves; solve++)
        iterations += solver_run(solver, TOLERANCE, iteration_limit(solver->mass));
    double seconds = sd_max(sd_now() - start);

    double propagator = solver_propagator(solver);
    sd_check_within("true residual", solver_true_residual(solver), 10 * TOLERANCE);
    if (gauge->roughness == 0 && gauge->point_source) {
        double exact = reference_free_propagator(gauge->extent, solver->mass);
        sd_check_within("error of the free propagator", propagator / exact - 1, 1e-9);
    }

    double sites = (double)solver->dslash->block->grid.global_cells;
    double mflops = 1e-6 * FLOPS_PER_SITE * sites * (double)iterations / seconds;
    sd_figure("flop_rate_per_rank", mflops / sd_ranks(), "MFLOP/s", SD_HIGHER);
    sd_figure("time", seconds, "s", SD_LOWER);
    sd_figure("iterations", (double)iterations, "iterations", SD_NEITHER);
    sd_figure("propagator", propagator, "1", SD_NEITHER);
}

int main(int argc, char **argv)
{
    Settings settings = {.size = {8, 8, 8, 8}, .solves = 1, .mass = 0.05, .roughness = 0.5};
    const sd_option options[] = {
        SD_EXTENT("size", settings.size, DIMS, 2, 1024, "sites along x, y, z and t, all even"),
        SD_CHOICE("scaling", &settings.scaling, "weak|strong",
                  "whether the size is each rank's or the whole"),
        SD_INT("solves", &settings.solves, 1, 1000000, "times to solve"),
        SD_REAL("mass", &settings.mass, 0.001, 10, "quark mass; a lighter one takes more iterations"),
        SD_REAL("roughness", &settings.roughness, 0, 10, "disorder of the links; 0 makes them unit matrices"),
        SD_CHOICE("source", &settings.source, "random|point", "the right-hand side"),
        SD_INT("rotation-seed", &settings.rotation_seed, 0, 1000000,
               "seed of a gauge transformation; 0 for none"),
        SD_END,
    };
    sd_start(argc, argv, "lattice", "Conjugate gradient for SU(3) improved staggered quarks", options);

    Block block = block_create(settings.size, settings.scaling == WEAK);
    describe(&block.grid);
    Gauge gauge = {.roughness = settings.roughness,
                   .rotation_seed = settings.rotation_seed,
                   .point_source = settings.source == POINT_SOURCE};
    memcpy(gauge.extent, block.grid.global, sizeof gauge.extent);
    Dslash dslash = build_operator(&block, &gauge);

    if (operator_is_right(&dslash, &gauge)) {
        Solver solver = solver_create(&dslash, &gauge, settings.mass);
        time_solves(&solver, &gauge, settings.solves);
        solver_free(&solver);
    }
    dslash_free(&dslash);
    block_free(&block);
    return sd_finish();
}
