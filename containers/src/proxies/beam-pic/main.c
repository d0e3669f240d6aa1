/* Particle-in-cell for a bunch of charged particles under its own space charge, in open space.
 *
 * It stresses memory bandwidth, by scatter and gather; Alltoallv, in the Fourier transforms' transposes; and
 * the migration of particles between neighbours. The bunch is followed in its rest frame, through uniform
 * focusing: there are no beam-line elements, acceleration, wakes, image charges or energy bins. */
#include "bunch.h"
#include "sphere.h"

enum { WEAK, STRONG };
enum { MOST_PARTICLES_A_RANK = 1 << 28 };

/* The deposit reads each particle, and the push, of which there is one more, reads and writes it. */
static double particle_gb_s(const Beam *beam, int steps)
{
    double bytes = (double)beam->total * sizeof(Particle) * (3.0 * steps + 2);
    return 1e-9 * bytes / sd_max(sd_phase_seconds("deposit") + sd_phase_seconds("push"));
}

static void report(const Beam *beam, int steps, double seconds, const Moments *start, const Moments *end)
{
    sd_figure("particle_rate", 1e-6 * (double)beam->total * steps / seconds, "Mparticle-steps/s", SD_HIGHER);
    sd_figure("time", seconds, "s", SD_LOWER);
    sd_figure("particle_bandwidth", particle_gb_s(beam, steps), "GB/s", SD_HIGHER);
    double fullest = sd_max((double)beam->particles.count);
    sd_figure("imbalance", fullest * sd_ranks() / (double)beam->total, "1", SD_NEITHER);
    double growth = sqrt(sum_of_three(end->position_squared) / sum_of_three(start->position_squared));
    sd_figure("size_ratio", growth, "1", SD_NEITHER);
    sd_figure("field_energy_ratio", end->force[3] / start->force[3], "1", SD_NEITHER);
}

int main(int argc, char **argv)
{
    int nodes[3] = {64, 64, 64}, scaling = WEAK, steps = 32;
    int64_t particles = 2 << 20;
    const sd_option options[] = {
        SD_EXTENT("grid", nodes, 3, 32, 2048, "nodes of the whole mesh, each a product of 2s, 3s and 5s"),
        SD_SIZE("particles", &particles, 16384, 1e12, "particles in the bunch"),
        SD_CHOICE("scaling", &scaling, "weak|strong", "whether each rank adds that many, or all share them"),
        SD_INT("steps", &steps, 1, 2000, "time steps"),
        SD_END,
    };
    sd_start(argc, argv, "beam-pic", "Particle-in-cell for a charged beam in open space", options);

    particles *= scaling == WEAK ? sd_ranks() : 1;
    if (particles / sd_ranks() > MOST_PARTICLES_A_RANK)
        sd_refuse("more than %d particles a rank; lower --particles, or use strong scaling on more ranks",
                  MOST_PARTICLES_A_RANK);
    Mesh mesh = mesh_create(nodes);
    sd_parameter("total_particles", "%lld", (long long)particles);
    sd_parameter("rank_grid", "%dx%d", mesh.grid.ranks[1], mesh.grid.ranks[2]);
    sd_report_begin();
    Beam beam = beam_create(&mesh);
    sd_trial_begin();
    SphereErrors sphere = check_sphere(&beam); /* also the warm-up */
    Moments start = bunch_load(&beam, particles);
    sd_trial_end();
    sd_phases_reset();

    double began = sd_synchronized_now();
    beam_advance(&beam, steps, bunch_time_step(&mesh));
    double seconds = sd_max(sd_now() - began);

    Moments end = check_bunch(&beam, &start, particles, steps);
    report(&beam, steps, seconds, &start, &end);
    sd_figure("sphere_field_error", sphere.field, "1", SD_NEITHER);
    sd_figure("sphere_time_error", sphere.doubling_time, "1", SD_NEITHER);

    beam_free(&beam);
    mesh_free(&mesh);
    return sd_finish();
}
