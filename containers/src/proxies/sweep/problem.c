#include "problem.h"

#include <stdlib.h>
#include <string.h>

#include "cells.h"

static void refuse_if_unfit(const settings *given)
{
    if (given->angles % ANGLE_BLOCK)
        sd_refuse("--angles is %d; use a multiple of %d, which fills vector registers", given->angles,
                  ANGLE_BLOCK);
    if (given->cells[0] % given->chunk)
        sd_refuse("%d cells along x make no whole number of chunks of %d; choose a --chunk that divides them",
                  given->cells[0], given->chunk);
}

/* The middle half of the box along each axis, judged by the cell's centre. */
static bool in_block(const sd_grid *grid, int axis, int local)
{
    double fraction = (grid->start[axis] + local + 0.5) / grid->global[axis];
    return fraction >= 0.25 && fraction <= 0.75;
}

static void place_materials(problem *p)
{
    const sd_grid *grid = &p->grid;
    p->material = SD_NEW(unsigned char, p->cells);
    for (int k = 0; k < grid->local[2]; k++)
        for (int j = 0; j < grid->local[1]; j++)
            for (int i = 0; i < grid->local[0]; i++) {
                bool inside = in_block(grid, 0, i) && in_block(grid, 1, j) && in_block(grid, 2, k);
                p->material[cell_index(p, i, j, k)] = inside ? BLOCK : BACKGROUND;
            }
}

static void tabulate_scattering(problem *p)
{
    int groups = p->given.groups;
    p->transfer = SD_NEW(double, MATERIALS * groups * groups * p->set.padded);
    p->self_scattering = SD_NEW(double, MATERIALS * groups * p->set.padded);
    for (int material = 0; material < MATERIALS; material++)
        for (int from = 0; from < groups; from++)
            for (int to = 0; to < groups; to++) {
                double *entry =
                    from == to ? self_scattering_of(p, material, to) : transfer_of(p, material, from, to);
                for (int m = 0; m < p->set.moments; m++)
                    entry[m] = scattering_cross_section(material, groups, from, to, order_of(m));
            }
}

static void tabulate_streaming(problem *p)
{
    for (int axis = 0; axis < 3; axis++) {
        p->streaming[axis] = SD_NEW(double, p->set.count);
        for (int angle = 0; angle < p->set.count; angle++)
            p->streaming[axis][angle] = p->set.cosines[axis][angle] / p->given.cell_cm;
    }
}

static size_t moment_count(const problem *p)
{
    return p->given.groups * p->cells * p->set.padded;
}

static size_t angular_count(const problem *p)
{
    return p->given.groups * p->cells * OCTANTS * p->set.count;
}

problem problem_create(const settings *given)
{
    refuse_if_unfit(given);
    problem p = {.given = *given, .set = angles_create(given->angles, given->orders)};
    p.grid = sd_grid_create(&(sd_grid_spec){.dimensions = 3,
                                            .cells = {given->cells[0], given->cells[1], given->cells[2]},
                                            .weak = given->weak,
                                            .ranks = {1, 0, 0}});
    if (sd_max((double)p.grid.local_cells) * given->angles > INT32_MAX)
        sd_refuse("a rank's cells times angles exceed 2^31; lower --cells or --angles");
    p.cells = p.grid.local_cells;
    p.plane_cells = given->chunk * p.grid.local[1];
    p.chunks = p.grid.local[0] / given->chunk;
    p.angular = SD_NEW(double, angular_count(&p) + ANGULAR_AHEAD);
    p.flux = SD_NEW(double, moment_count(&p));
    p.outer_source = SD_NEW(double, moment_count(&p));
    p.source = SD_NEW(double, moment_count(&p));
    p.before_inner = SD_NEW(double, given->groups * p.cells);
    p.before_outer = SD_NEW(double, given->groups * p.cells);
    place_materials(&p);
    tabulate_scattering(&p);
    tabulate_streaming(&p);
    return p;
}

void clear_flux(const problem *p)
{
    memset(p->flux, 0, moment_count(p) * sizeof *p->flux);
}

void problem_restart(const problem *p)
{
    clear_flux(p);
    memset(p->before_inner, 0, p->given.groups * p->cells * sizeof *p->before_inner);
    memset(p->before_outer, 0, p->given.groups * p->cells * sizeof *p->before_outer);
    memset(p->angular, 0, angular_count(p) * sizeof *p->angular);
}

void problem_free(problem *p)
{
    angles_free(&p->set);
    for (int axis = 0; axis < 3; axis++)
        free(p->streaming[axis]);
    free(p->material);
    free(p->transfer);
    free(p->self_scattering);
    free(p->flux);
    free(p->outer_source);
    free(p->source);
    free(p->before_inner);
    free(p->before_outer);
    free(p->angular);
}
