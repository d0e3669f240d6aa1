#include "world.h"

static const double DEPTH_M = 4000, ROTATION = 7.292e-5, POLAR_WALL = 70 * M_PI / 180;

/* Surface waves cross nearly five cells in a step, whatever the grid, so the solve always needs about the
 * same number of iterations. */
static const ocean_physics SEAWATER = {
    .dt_s = 1200,
    .viscosity = 2e4,
    .diffusivity = 1e3,
    .vertical_viscosity = 1e-3,
    .vertical_diffusivity = 1e-5,
    .convection = 0.1,
    .drag_m_s = 1e-3,
    .expansion = 6e-5,
    .cabbeling = 5e-6,
    .contraction = 7.6e-4,
    .iterations = 100,
};

/* The levels of water at a place on the map, whose sides are 1. About three tenths of it is land. */
static int levels_at(double x, double y, int levels)
{
    x *= 2 * M_PI;
    y *= 2 * M_PI;
    double relief = sin(2 * x + 0.9 * sin(y)) * (0.6 - 0.4 * cos(y)) + 0.35 * sin(x - 2 * y + 1) +
                    0.15 * sin(5 * x + 3 * y) + 0.1 * cos(7 * x - 4 * y);
    double below_coast = 0.31 - relief;
    return below_coast < 0 ? 0 : SD_MAX(2, (int)ceil(levels * tanh(0.3 + 4 * below_coast)));
}

static double latitude(const basin *sea, double row)
{
    return POLAR_WALL * (2 * (sea->grid.start[2] + row) / sea->grid.global[2] - 1);
}

static void stratify_row(const basin *sea, int j)
{
    double warmth = pow(cos(latitude(sea, j + 0.5)), 2), top_m = 0;
    for (int k = 0; k < sea->levels; top_m += sea->dz_m[k++]) {
        double nearness = exp(-(top_m + 0.5 * sea->dz_m[k]) / 800);
        for (int i = 0; i < sea->nx; i++)
            if (k < sea->wet[i + j * sea->pitch]) {
                sea->tracer[0][i + k * sea->pitch + j * sea->slab] = 2 + (28 * warmth - 4) * nearness;
                sea->tracer[1][i + k * sea->pitch + j * sea->slab] = 34.7 + 0.8 * warmth * nearness;
            }
    }
}

basin world_create(const int cells[3], bool weak)
{
    if (cells[2] > MOST_LEVELS)
        sd_refuse("%d levels are too many; give --cells as XxYxLEVELS, with at most %d", cells[2],
                  MOST_LEVELS);
    if (cells[0] < 16 || cells[1] < 16)
        sd_refuse("%dx%d columns can't hold the coasts; give --cells at least 16 each way", cells[0],
                  cells[1]);
    basin sea =
        basin_create(&(sd_grid_spec){.cells = {cells[0], cells[2], cells[1]}, .weak = weak}, true, SEAWATER);
    for (int k = 0; k < sea.levels; k++)
        sea.dz_m[k] = DEPTH_M / sea.levels * (0.25 + 1.5 * (k + 0.5) / sea.levels);
#pragma omp parallel for
    for (int j = 0; j < sea.ny; j++) {
        sea.coriolis[j] = 2 * ROTATION * sin(latitude(&sea, j + 1));
        sea.wind[j] = -1e-4 * cos(4 * latitude(&sea, j + 1));
        for (int i = 0; i < sea.nx; i++)
            sea.wet[i + j * sea.pitch] =
                levels_at(((sea.grid.start[0] + i) % cells[0] + 0.5) / cells[0],
                          ((sea.grid.start[2] + j) % cells[1] + 0.5) / cells[1], sea.levels);
        stratify_row(&sea, j);
    }
    basin_shape(&sea);
    return sea;
}

census world_census(const basin *sea)
{
    /* Long sums, so that their own rounding is far below the drift that is allowed. */
    long double volume = 0, heat = 0, salt = 0;
    double cells = 0, columns = 0, speeds = 0, heights = 0, fastest = 0;
    for (int j = 0; j < sea->ny; j++)
        for (int i = 0; i < sea->nx; i++) {
            const double height = sea->height_m[i + j * sea->pitch], levels = sea->wet[i + j * sea->pitch];
            for (int k = 0; k < levels; k++) {
                ptrdiff_t at = i + k * sea->pitch + j * sea->slab;
                double thickness = sea->dz_m[k] + (k ? 0 : height);
                double squared = pow(sea->velocity[0][at], 2) + pow(sea->velocity[1][at], 2);
                heat += thickness * sea->tracer[0][at];
                salt += thickness * sea->tracer[1][at];
                speeds += squared;
                fastest = sd_worse(fastest, squared);
            }
            volume += levels ? sea->dz_m[0] + height : 0;
            heights += height * height;
            cells += levels;
            columns += levels > 0;
        }
    census found = {.volume = sd_sum((double)volume)};
    found.heat = sd_sum((double)heat);
    found.salt = sd_sum((double)salt);
    found.wet_cells = sd_sum(cells);
    found.wet_columns = sd_sum(columns);
    found.rms_speed_m_s = sqrt(sd_sum(speeds) / found.wet_cells);
    found.rms_height_m = sqrt(sd_sum(heights) / found.wet_columns);
    found.courant = sqrt(sd_max(fastest)) * sea->physics.dt_s / DX_M;
    return found;
}
