/* Discrete-ordinates transport on an unstructured mesh, in the manner of UMT2K.
 *
 * Models: steady multigroup radiation transport by corner balance, with a sweep order for each direction.
 * Stresses: vector arithmetic and division on rows reached through tables; then large messages to neighbours.
 * Leaves out: time, coupling to matter, anisotropic scattering, acceleration, and other shapes of cell. */
#include "balance.h"
#include "exact.h"

enum { WEAK, STRONG };

/* Fixed, so that the work is. It is enough for any number of the thinnest parts allowed. */
enum { ITERATIONS = 40, WIDEST_VECTOR = 8 };
static const double TOLERANCE = 1e-8;

static material make_medium(int groups)
{
    material medium = {0};
    for (int g = 0; g < groups; g++) {
        medium.total[g] = 1 + (double)g / groups;
        medium.within[g] = 0.3 * medium.total[g];
        medium.onward[g] = 0.15 * medium.total[g];
        medium.emission[g] = 1.0 / (1 + g);
    }
    return medium;
}

/* A hot spot off the centre, so that no two ranks have the same flux. */
static void shape_source(transport *problem)
{
    const mesh *part = problem->part;
    for (int corner = 0; corner < part->corners; corner++) {
        double squared = 0;
        for (int d = 0; d < 3; d++) {
            double from_spot = part->vertex[corner][d] / part->grid.global[d] - 0.3 - 0.1 * d;
            squared += from_spot * from_spot;
        }
        problem->strength[corner] = 1 / (1 + 20 * squared);
    }
}

static double lagged_percent(const transport *problem)
{
    double lagged = 0;
    for (int n = 0; n < problem->directions; n++)
        lagged += problem->orders[n].lagged_count;
    return 100 * sd_sum(lagged) / ((double)problem->part->grid.global_cells * CORNERS * problem->directions);
}

int main(int argc, char **argv)
{
    int cells[3] = {10, 10, 10}, scaling = WEAK, angles = 4, groups = 16, solves = 1, check_cells = 4;
    double jitter = 0.15;
    const sd_option options[] = {
        SD_EXTENT("cells", cells, 3, 4, 100000, "the mesh: each rank's if weak, the whole if strong"),
        SD_CHOICE("scaling", &scaling, "weak|strong", "whether the mesh grows with the ranks"),
        SD_INT("angles", &angles, 1, 256, "directions in each octant"),
        SD_INT("groups", &groups, WIDEST_VECTOR, MAX_GROUPS, "energy groups, a multiple of 8"),
        SD_INT("solves", &solves, 1, 1000000, "how many times to solve, with 40 iterations each"),
        SD_REAL("jitter", &jitter, 0, 0.2, "how far each vertex may stray at random, in cell edges"),
        SD_INT("check-cells", &check_cells, 4, 64, "a rank's cells along each axis, in the exact problems"),
        SD_END,
    };
    sd_start(argc, argv, "mesh-transport", "Discrete-ordinates sweeps on an unstructured mesh", options);
    if (groups % WIDEST_VECTOR)
        sd_refuse("--groups must be a multiple of %d, to fill vectors; try %d", WIDEST_VECTOR,
                  groups + WIDEST_VECTOR - groups % WIDEST_VECTOR);
    mesh part = mesh_create(cells, scaling == WEAK, jitter);
    sd_note("%lld cells, %d directions, %d groups", (long long)part.grid.global_cells, 8 * angles, groups);
    material medium = make_medium(groups);
    sd_trial_begin();
    double beam_error = exact_check(&medium, check_cells, jitter);
    sd_trial_end();

    transport problem = transport_create(&part, &medium, angles, groups);
    shape_source(&problem);
    transport_solve(&problem, 1);
    sd_phases_reset();

    double seconds = 0, change = 0, imbalance = 0;
    balance particles = {0};
    for (int solve = 0; solve < solves; solve++) {
        transport_forget(&problem);
        double start = sd_synchronized_now();
        change = sd_worse(change, transport_solve(&problem, ITERATIONS));
        seconds += sd_max(sd_now() - start);
        particles = balance_of(&problem);
        double lost = particles.absorbed + particles.leaked;
        imbalance = sd_worse(imbalance, fabs(lost / particles.emitted - 1));
    }

    sd_check_within("last change in the flux", change, TOLERANCE);
    sd_check_within("particle imbalance", imbalance, TOLERANCE);
    double solved = (double)part.grid.global_cells * problem.directions * groups * ITERATIONS * solves;
    sd_figure("unknown_rate", 1e-6 * CORNERS * solved / seconds, "Munknowns/s", SD_HIGHER);
    sd_figure("time", seconds, "s", SD_LOWER);
    sd_figure("flop_rate", 1e-9 * FLOPS_PER_CELL * solved / seconds, "Gflop/s", SD_HIGHER);
    sd_figure("absorbed", particles.absorbed, "1", SD_NEITHER);
    sd_figure("leaked", particles.leaked, "1", SD_NEITHER);
    sd_figure("lagged_corners", lagged_percent(&problem), "%", SD_NEITHER);
    sd_figure("beam_error", beam_error, "1", SD_NEITHER);

    transport_free(&problem);
    mesh_free(&part);
    return sd_finish();
}
