#include "check.h"

static const Zone PAIR = {.sites = 2, .position_bohr = {{0, 0, 0}, {2, -3, 6}}};
static const double PAIR_APART_BOHR = 7;

/* Two wells that scatter only s waves have tau = t / (1 - t^2 g^2). Leaves their propagator in `pair`. */
static double pair_error(Equations *pair, double complex k)
{
    const double depth_ry = 0.9, radius = WELL_RADIUS_BOHR;
    double complex computed[L_MAX + 1];
    well_scattering(depth_ry, k, computed);
    Block s_wave = {{creal(computed[0])}, {cimag(computed[0])}};
    equations_build(pair, k, (const Block *[]){&s_wave, &s_wave});

    double complex q = csqrt(k * k + depth_ry), shift = catan(k / q * ctan(q * radius)) - k * radius;
    double complex t = -cexp(I * shift) * csin(shift) / k;
    double complex g = -cexp(I * k * PAIR_APART_BOHR) / PAIR_APART_BOHR;
    return cabs(entry(equations_solve(pair), 0, 0) * (1 - t * t * g * g) / t - 1);
}

/* G from the second site to the first, against that site's outgoing waves on a small sphere round this. */
static double propagator_error(const Equations *pair, double complex k)
{
    const double radius = 0.8;
    double complex projected[CHANNELS][CHANNELS] = {0}, h[L_MAX + 1], j[L_MAX + 1];
    for (int point = 0; point < SPHERE_POINTS; point++) {
        double r[3], near[CHANNELS], far[CHANNELS], weight = sphere_point(point, r);
        harmonics(r, L_MAX, near);
        for (int d = 0; d < 3; d++)
            r[d] = radius * r[d] - PAIR.position_bohr[1][d];
        radial_functions(OUTGOING, k * harmonics(r, L_MAX, far), L_MAX, h);
        for (int row = 0; row < CHANNELS; row++)
            for (int column = 0; column < CHANNELS; column++)
                projected[row][column] += weight * near[row] * h[degree_of(column)] * far[column];
    }
    radial_functions(REGULAR, k * radius, L_MAX, j);
    double worst = 0, size = 0;
    for (int row = 0; row < CHANNELS; row++)
        for (int column = 0; column < CHANNELS; column++) {
            double complex expected = -I * k * projected[row][column] / j[degree_of(row)];
            worst = sd_worse(worst, cabs(entry(pair->propagator, row, CHANNELS + column) - expected));
            size = sd_worse(size, cabs(expected));
        }
    return worst / size;
}

/* A faint well scatters once: t[l] is the integral of the potential times (r j_l)^2. */
static double born_error(double complex k)
{
    const int slices = 400;
    const double depth_ry = 1e-6, width = WELL_RADIUS_BOHR / slices;
    double complex t[L_MAX + 1], j[L_MAX + 1], born[L_MAX + 1] = {0};
    well_scattering(depth_ry, k, t);
    for (int slice = 0; slice < slices; slice++) {
        double r = (slice + 0.5) * width;
        radial_functions(REGULAR, k * r, L_MAX, j);
        for (int l = 0; l <= L_MAX; l++)
            born[l] -= depth_ry * width * r * r * j[l] * j[l];
    }
    double worst = 0;
    for (int l = 0; l <= L_MAX; l++)
        worst = sd_worse(worst, cabs(t[l] / born[l] - 1));
    return worst;
}

/* Moving a scatterer only turns the phase of what it scatters from one plane wave into another. The waves
 * are long, so that the channels beyond L_MAX carry nothing. */
static double displacement_error(void)
{
    const double k = 0.02, displacement[3] = {0.1, -0.15, 0.12}, in[3] = {0.6, 0, 0.8}, out[3] = {0, 1, 0};
    double complex centred[L_MAX + 1], moved = 0, unmoved = 0;
    double y_in[CHANNELS], y_out[CHANNELS], phase = 0;
    Block t;
    well_scattering(1, k, centred);
    displace(centred, k, displacement, &t);
    harmonics(in, L_MAX, y_in);
    harmonics(out, L_MAX, y_out);
    for (int i = 0; i < CHANNELS; i++) {
        unmoved += y_out[i] * centred[degree_of(i)] * y_in[i];
        for (int j = 0; j < CHANNELS; j++)
            moved += cpow(I, degree_of(j) - degree_of(i)) * y_out[i] * entry(as_matrix(&t), i, j) * y_in[j];
    }
    for (int d = 0; d < 3; d++)
        phase += k * (in[d] - out[d]) * displacement[d];
    return cabs(moved / unmoved - cexp(I * phase));
}

void check_closed_forms(double complex k)
{
    Equations pair = equations_create(&PAIR);
    sd_check_within("two-scatterer error", pair_error(&pair, k), 1e-12);
    sd_check_within("propagator error", propagator_error(&pair, k), 1e-10);
    sd_check_within("faint well's error", born_error(k), 1e-4);
    sd_check_within("displaced well's error", displacement_error(), 1e-9);
    equations_free(&pair);
}

void check_neighbours(const Crystal *crystal, const double complex k[], int energies)
{
    double worst = 0;
    for (int own = 0; own < crystal->own; own++) {
        int energy = energies - 1 - own % energies;
        const Block *held[MOST_SITES];
        crystal_zone(crystal, own, energy, held);
        for (int site = 0; site < crystal->zone.sites; site++) {
            Block t;
            atom_t_matrix(crystal_atom(crystal, own, site), k[energy], &t);
            for (int i = 0; i < CHANNELS * CHANNELS; i++)
                worst = sd_worse(worst, hypot(held[site]->re[i] - t.re[i], held[site]->im[i] - t.im[i]));
        }
    }
    sd_check_within("neighbours' t-matrix error", worst, 1e-12);
}
