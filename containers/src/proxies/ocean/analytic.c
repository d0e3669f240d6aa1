/* Each problem is set in a sea with a flat floor, periodic in both x and y. All but the last follow one plane
 * wave, which runs obliquely to the grid. */
#include "analytic.h"

#include <complex.h>

#include "model.h"

static const double DEPTH_M = 4000;

typedef struct {
    basin sea;
    int steps;
    double kx, ky, k, m; /* wavenumbers: m is that of the gravest vertical mode */
} tank;

/* A field's part in the wave: how far its points lie from the cells' centres, and its vertical shape. */
typedef struct {
    double stagger;
    double (*shape)(double);
} pattern;

static double uniform(double angle)
{
    (void)angle;
    return 1;
}

static tank tank_create(const sd_grid *layout, int wavelength)
{
    sd_grid_spec spec = {.cells = {0, wavelength / 2, 0}, .weak = true};
    for (int d = 0; d < 3; d += 2) {
        spec.ranks[d] = layout->ranks[d];
        spec.cells[d] = SD_MAX(GHOSTS, (wavelength + spec.ranks[d] - 1) / spec.ranks[d]);
    }
    tank made = {.sea = basin_create(&spec, false, (ocean_physics){.iterations = 4})};
    basin *sea = &made.sea;
    for (int k = 0; k < sea->levels; k++)
        sea->dz_m[k] = DEPTH_M / sea->levels;
    for (int j = 0; j < sea->ny; j++)
        for (int i = 0; i < sea->nx; i++)
            sea->wet[i + j * sea->pitch] = sea->levels;
    basin_shape(sea);
    const int *global = sea->grid.global;
    const int waves_x = global[0] / wavelength, waves_y = global[2] / wavelength;
    made.kx = 2 * M_PI * waves_x / (global[0] * DX_M);
    made.ky = -2 * M_PI * waves_y / (global[2] * DY_M);
    made.steps = SD_MAX(global[0] / waves_x, global[2] / waves_y);
    made.k = hypot(made.kx, made.ky);
    made.m = M_PI / DEPTH_M;
    return made;
}

static double depth_of(const tank *in, int k)
{
    return (k + 0.5) * in->sea.dz_m[0];
}

static double complex wave_at(const tank *in, double stagger, int i, int j)
{
    const int *start = in->sea.grid.start;
    return cexp(I * (in->kx * DX_M * (start[0] + i + stagger) + in->ky * DY_M * (start[2] + j + stagger)));
}

/* Sets a deep field to mean + gradient x depth + the real part of a wave. */
static void set(const tank *in, double *field, double mean, double gradient, pattern of, double complex size)
{
    const basin *sea = &in->sea;
    for (int k = 0; k < sea->levels; k++) {
        double shape = of.shape(in->m * depth_of(in, k));
        for (int j = 0; j < sea->ny; j++)
            for (int i = 0; i < sea->nx; i++)
                field[i + k * sea->pitch + j * sea->slab] =
                    mean + gradient * depth_of(in, k) + shape * creal(size * wave_at(in, of.stagger, i, j));
    }
}

/* The inverse of `set`: the wave's complex size. */
static double complex size_in(const tank *in, const double *field, pattern of)
{
    const basin *sea = &in->sea;
    double complex sum = 0;
    double norm = 0;
    for (int k = 0; k < sea->levels; k++) {
        double shape = of.shape(in->m * depth_of(in, k));
        norm += 0.5 * shape * shape * sea->grid.global[0] * sea->grid.global[2];
        for (int j = 0; j < sea->ny; j++)
            for (int i = 0; i < sea->nx; i++)
                sum +=
                    field[i + k * sea->pitch + j * sea->slab] * shape * conj(wave_at(in, of.stagger, i, j));
    }
    double real = sd_sum(creal(sum));
    return (real + I * sd_sum(cimag(sum))) / norm;
}

/* A flow is east + I north. The wave's velocity has a part along its direction, and one to its left. */
static void set_flow(const tank *in, double complex mean, double complex shear, pattern of,
                     double complex along, double complex left)
{
    double east = in->kx / in->k, north = in->ky / in->k;
    set(in, in->sea.velocity[0], creal(mean), creal(shear), of, along * east - left * north);
    set(in, in->sea.velocity[1], cimag(mean), cimag(shear), of, along * north + left * east);
}

static double complex flow_size(const tank *in, pattern of, double complex direction)
{
    double complex east = size_in(in, in->sea.velocity[0], of);
    return creal(direction) * east + cimag(direction) * size_in(in, in->sea.velocity[1], of);
}

static double complex heading(const tank *in)
{
    return (in->kx + I * in->ky) / in->k;
}

static void advance(tank *in, int steps)
{
    model ocean = model_create(&in->sea);
    for (int step = 0; step < steps; step++)
        model_step(&ocean);
    model_free(&ocean);
}

static void judge(const char *problem, double error, double limit)
{
    sd_check_within(problem, error, limit);
    sd_report(&(sd_measurement){
        .metric = "analytic_error", .value = fabs(error), .unit = "1", .at = {{"problem", problem, 0}}});
}

/* One period of a Poincare wave, whose frequency is sqrt(f^2 + g H k^2). The two terms are equal. */
static void surface_wave(tank *in)
{
    basin *sea = &in->sea;
    const double f = sqrt(GRAVITY * DEPTH_M) * in->k, omega = sqrt(2) * f, height_m = 0.01;
    const double along = height_m * omega / (in->k * DEPTH_M);
    const pattern flow = {0.5, uniform};
    sea->physics.dt_s = 2 * M_PI / omega / (2 * in->steps);
    for (int j = 0; j < sea->ny; j++) {
        sea->coriolis[j] = f;
        for (int i = 0; i < sea->nx; i++)
            sea->height_m[i + j * sea->pitch] = height_m * creal(wave_at(in, 0, i, j));
    }
    set_flow(in, 0, 0, flow, along, -I * f / omega * along);
    advance(in, 2 * in->steps);
    double complex ratio = flow_size(in, flow, heading(in)) / along;
    judge("surface wave", carg(ratio) / (2 * M_PI), 0.01);
    /* Implicit steps damp the wave, by a seventh at the coarsest, and must not do more. */
    sd_check(cabs(ratio) > 0.8 && cabs(ratio) < 1, "its amplitude %.3f", cabs(ratio));
}

/* Half a period of an internal wave, whose frequency is N k / m, less a little for the free surface. It also
 * lifts a sheared current that runs along its crests, by as much as it lifts the water. */
static void internal_wave(tank *in)
{
    basin *sea = &in->sea;
    const double buoyancy = 0.01, gradient = buoyancy * buoyancy / GRAVITY, lift_m = 0.1, shear = 1e-5;
    const double omega = buoyancy * in->k / in->m * (1 - gradient * DEPTH_M / (M_PI * M_PI));
    const double along = lift_m * omega * in->m / in->k;
    const pattern lifted = {0, sin}, flow = {0.5, cos}, lifted_flow = {0.5, sin};
    sea->physics.dt_s = M_PI / omega / in->steps;
    sea->physics.iterations = 24;
    sea->physics.expansion = 2e-3;
    sea->physics.contraction = 8e-3;
    const double cooling = -0.75 * gradient / sea->physics.expansion;
    const double salting = 0.25 * gradient / sea->physics.contraction;
    set(in, sea->tracer[0], 25, cooling, lifted, cooling * lift_m);
    set(in, sea->tracer[1], 34, salting, lifted, salting * lift_m);
    /* The steps leapfrog: velocities lie half a step before the tracers. */
    set_flow(in, 0, shear * I * heading(in), flow, -along * cexp(0.5 * I * omega * sea->physics.dt_s), 0);
    advance(in, in->steps);
    double complex ratio = -size_in(in, sea->tracer[0], lifted) / (cooling * lift_m);
    judge("internal wave", cabs(clog(ratio)) / M_PI, 0.02);
    double complex carried = flow_size(in, lifted_flow, I * heading(in));
    judge("lifted current", creal(carried) / (-2 * shear * lift_m) - 1, 0.04);
}

/* With density constant, a pattern drifts with the current and fades, each at its own rate. */
static void drift(tank *in)
{
    basin *sea = &in->sea;
    const double dt = 60, seconds = dt * in->steps, size = 1e-3;
    const double across = 0.2 / (dt * (pow(DX_M, -2) + pow(DY_M, -2))),
                 down = 0.2 / (seconds * in->m * in->m);
    sea->physics = (ocean_physics){dt, across, 0.7 * across, 0.8 * down, down, .iterations = 1};
    const double complex current = 0.4 / (in->k * seconds) * heading(in);
    const pattern tracer = {0, cos}, flow = {0.5, cos};
    set(in, sea->tracer[0], 10, 0, tracer, size);
    set(in, sea->tracer[1], 35, 0, tracer, I * size);
    set_flow(in, current, 0, flow, 0, size);
    advance(in, in->steps);

    const ocean_physics *by = &sea->physics;
    const double k2 = in->k * in->k, m2 = in->m * in->m;
    double complex mixed = -0.4 * I - seconds * (by->diffusivity * k2 + by->vertical_diffusivity * m2);
    double complex slowed = -0.4 * I - seconds * (by->viscosity * k2 + by->vertical_viscosity * m2);
    double heat = cabs(clog(size_in(in, sea->tracer[0], tracer) / size) / mixed - 1);
    double salt = cabs(clog(size_in(in, sea->tracer[1], tracer) / (I * size)) / mixed - 1);
    judge("drifting tracers", sd_worse(heat, salt), 0.02);
    judge("drifting eddies", cabs(clog(flow_size(in, flow, I * heading(in)) / size) / slowed - 1), 0.02);
}

/* A steady wind's stress passes down a uniform shear to the drag at the floor. */
static void couette_flow(tank *in)
{
    basin *sea = &in->sea;
    const double stress = 1e-3, viscosity = 10, drag = 0.01, shear = stress / viscosity;
    const double surface = stress / drag + shear * depth_of(in, sea->levels - 1);
    sea->physics = (ocean_physics){1200, .vertical_viscosity = viscosity, .drag_m_s = drag, .iterations = 1};
    for (int j = 0; j < sea->ny; j++)
        sea->wind[j] = stress;
    set_flow(in, surface, -shear, (pattern){0.5, uniform}, 0, 0);
    advance(in, 2);
    double error = 0;
    for (int k = 0; k < sea->levels; k++)
        error = sd_worse(error, fabs(sea->velocity[0][k * sea->pitch] - (surface - shear * depth_of(in, k))));
    judge("wind and drag", sd_max(error) / surface, 1e-12);
}

void analytic_check(const sd_grid *layout, int wavelength)
{
    void (*const problems[])(tank *) = {surface_wave, internal_wave, drift, couette_flow};
    for (size_t n = 0; n < sizeof problems / sizeof *problems; n++) {
        tank in = tank_create(layout, wavelength);
        problems[n](&in);
        basin_free(&in.sea);
    }
}
