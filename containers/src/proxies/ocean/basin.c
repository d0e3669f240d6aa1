#include "basin.h"

#include <stdlib.h>

/* Before each row's first own cell, so that strips are aligned. */
enum { MARGIN = 8 };

static const double MOST_CELLS = 2e8;

/* Fields of either kind begin equally far into their memory. */
static ptrdiff_t lead(const basin *sea)
{
    return MARGIN + GHOSTS * sea->slab;
}

static double *field_of(const basin *sea, ptrdiff_t row_step)
{
    return SD_NEW(double, lead(sea) + (sea->ny + GHOSTS) * row_step + MARGIN) + lead(sea);
}

double *surface_field(const basin *sea)
{
    return field_of(sea, sea->pitch);
}

void field_free(const basin *sea, double *field)
{
    free(field - lead(sea));
}

static sd_halo halo_of(const basin *sea, int levels, int depth, int variables)
{
    sd_grid grid = sea->grid;
    grid.global[1] = grid.local[1] = levels;
    sd_halo_spec spec = {
        .depth = {depth, 0, depth}, .variables = variables, .corners = true, .row_cells = (int)sea->pitch};
    return sd_halo_create(&grid, &spec);
}

void exchange_start(const sd_halo *halo, double *first, double *second)
{
    sd_halo_start(halo, (void *[]){first - halo->origin, second ? second - halo->origin : NULL});
}

void exchange(const sd_halo *halo, double *first, double *second)
{
    exchange_start(halo, first, second);
    sd_halo_finish(halo);
}

basin basin_create(const sd_grid_spec *spec, bool walls, ocean_physics physics)
{
    sd_grid_spec whole = *spec;
    whole.dimensions = 3;
    whole.ranks[1] = 1;
    whole.periodic[0] = true;
    whole.periodic[2] = !walls;
    whole.min_cells = GHOSTS;
    basin sea = {.grid = sd_grid_create(&whole), .physics = physics};
    if (sd_max((double)sea.grid.local_cells) > MOST_CELLS)
        sd_refuse("a rank would hold over %.0f million cells; lower --cells, or share them among more ranks",
                  1e-6 * MOST_CELLS);
    sea.nx = sea.grid.local[0];
    sea.levels = sea.grid.local[1];
    sea.ny = sea.grid.local[2];
    sea.pitch = (sea.nx + MARGIN - 1) / MARGIN * MARGIN + MARGIN;
    sea.slab = sea.pitch * sea.levels;
    sea.deep_pair = halo_of(&sea, sea.levels, GHOSTS, 2);
    sea.surface_pair = halo_of(&sea, 1, 1, 2);
    sea.surface = halo_of(&sea, 1, GHOSTS, 1);
    sea.surface_rim = halo_of(&sea, 1, 1, 1);
    sea.coriolis = SD_NEW(double, sea.ny);
    sea.wind = SD_NEW(double, sea.ny);
    double **flat[] = {&sea.wet, &sea.open, &sea.depth_m, &sea.height_m, &sea.rise_m, &sea.change_m};
    for (size_t n = 0; n < sizeof flat / sizeof *flat; n++)
        *flat[n] = surface_field(&sea);
    for (int n = 0; n < 2; n++) {
        sea.velocity[n] = field_of(&sea, sea.slab);
        sea.tracer[n] = field_of(&sea, sea.slab);
        sea.next_velocity[n] = field_of(&sea, sea.slab);
        sea.next_tracer[n] = field_of(&sea, sea.slab);
        sea.transport[n] = surface_field(&sea);
    }
    return sea;
}

void basin_shape(basin *sea)
{
    double floor_m[MOST_LEVELS + 1] = {0};
    for (int k = 0; k < sea->levels; k++) {
        floor_m[k + 1] = floor_m[k] + sea->dz_m[k];
        sea->per_gap[k + 1] = 2 / (sea->dz_m[k] + sea->dz_m[k + 1]);
    }
    exchange(&sea->surface, sea->wet, NULL);
    for (int j = -1; j <= sea->ny; j++)
        for (int i = -1; i <= sea->nx; i++) {
            ptrdiff_t at = i + j * sea->pitch;
            const double *south = sea->wet + at, *north = south + sea->pitch;
            sea->open[at] = fmin(fmin(south[0], south[1]), fmin(north[0], north[1]));
            sea->depth_m[at] = floor_m[(int)sea->open[at]];
        }
}

void basin_fill_ghosts(const basin *sea)
{
    exchange(&sea->deep_pair, sea->velocity[0], sea->velocity[1]);
    exchange(&sea->deep_pair, sea->tracer[0], sea->tracer[1]);
    exchange(&sea->surface_rim, sea->height_m, NULL);
}

void basin_free(basin *sea)
{
    double *flat[] = {sea->wet, sea->open, sea->depth_m, sea->height_m, sea->rise_m, sea->change_m};
    for (size_t n = 0; n < sizeof flat / sizeof *flat; n++)
        field_free(sea, flat[n]);
    for (int n = 0; n < 2; n++) {
        field_free(sea, sea->velocity[n]);
        field_free(sea, sea->tracer[n]);
        field_free(sea, sea->next_velocity[n]);
        field_free(sea, sea->next_tracer[n]);
        field_free(sea, sea->transport[n]);
    }
    free(sea->coriolis);
    free(sea->wind);
    sd_halo *halos[] = {&sea->deep_pair, &sea->surface_pair, &sea->surface, &sea->surface_rim};
    for (size_t n = 0; n < sizeof halos / sizeof *halos; n++)
        sd_halo_free(halos[n]);
}
