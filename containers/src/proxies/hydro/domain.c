#include "domain.h"

#include <stdlib.h>

#include "materials.h"

enum { VARIABLE = 3 };

static void create_blocks(domain *box, const int ranks[3])
{
    sd_grid_spec spec = {.dimensions = 3, .min_cells = GAS_WIDE};
    for (int d = 0; d < 3; d++) {
        spec.cells[d] = box->global[d];
        spec.ranks[d] = ranks[d];
    }
    sd_grid grid = sd_grid_create(&spec);
    for (int d = 0; d < 3; d++)
        box->halos[d] = sd_halo_create(&grid, &(sd_halo_spec){.depth = {GAS_WIDE, GAS_WIDE, GAS_WIDE},
                                                              .variables = box->variables,
                                                              .silent = {d != 0, d != 1, d != 2}});
    const sd_halo *halo = box->halos;
    box->memory = SD_NEW(double, box->variables * halo->cells);
    block own = {box->memory + halo->origin, {.stride[VARIABLE] = (ptrdiff_t)halo->cells}};
    for (int d = 0; d < 3; d++) {
        own.box.start[d] = grid.start[d];
        own.box.cells[d] = grid.local[d];
        own.box.stride[d] = halo->stride[d];
    }
    box->held[0] = box->held[1] = box->held[2] = own;
}

/* The axis is whole, and the other two are cut among the rows and the columns of ranks. */
static sd_box pencils_along(const domain *box, int axis, const sd_grid *ranks)
{
    sd_box own = {.cells[VARIABLE] = box->variables, .stride = {1}};
    for (int d = 0, cut = 0; d < 3; d++) {
        int parts = d == axis ? 1 : ranks->ranks[cut], part = d == axis ? 0 : ranks->coords[cut++];
        own.start[d] = (int)sd_split_start(box->global[d], parts, part);
        own.cells[d] = (int)sd_split_count(box->global[d], parts, part);
        /* An odd number of cache lines, so that a pencil's cells don't contend for a few sets. */
        own.stride[d + 1] = ((own.stride[d] * own.cells[d] + 7) / 8 | 1) * 8;
    }
    return own;
}

static void create_pencils(domain *box, const int ranks[3])
{
    sd_grid table = sd_grid_create(
        &(sd_grid_spec){.dimensions = 2, .cells = {1, 1}, .weak = true, .ranks = {ranks[1], ranks[2]}});
    ptrdiff_t most = 0;
    for (int axis = 0; axis < 3; axis++) {
        box->held[axis].box = pencils_along(box, axis, &table);
        most = SD_MAX(most, box->held[axis].box.stride[VARIABLE]);
    }
    box->memory = SD_NEW(double, box->variables * most);
    for (int axis = 0; axis < 3; axis++)
        box->held[axis].first = box->memory;
    for (int turn = 0; turn < 2; turn++)
        if (table.ranks[turn] > 1) {
            box->lines[turn] = sd_grid_line(&table, turn);
            box->turns[turn] = sd_transpose_create(box->lines[turn], 4, &box->held[turn].box,
                                                   &box->held[turn + 1].box, sizeof(double));
        }
}

domain domain_create(method mode, const int global[3], const int ranks[3], double gamma)
{
    domain box = {.mode = mode,
                  .variables = mode == MATERIALS ? MIXTURE_VARIABLES : GAS_VARIABLES,
                  .global = {global[0], global[1], global[2]},
                  .gamma = gamma};
    (mode == TRANSPOSE ? create_pencils : create_blocks)(&box, ranks);
    for (int d = 0; d < 3; d++)
        box.scratch_cells = SD_MAX(box.scratch_cells, box.held[d].box.cells[d] + 2 * GAS_WIDE);
    box.scratch = SD_NEW(gas_cell, (size_t)box.scratch_cells * sd_threads());
    return box;
}

void domain_free(domain *box)
{
    for (int d = 0; d < 3 && box->mode != TRANSPOSE; d++)
        sd_halo_free(&box->halos[d]);
    for (int turn = 0; turn < 2; turn++)
        if (box->turns[turn]) {
            sd_transpose_free(box->turns[turn]);
            MPI_Comm_free(&box->lines[turn]);
        }
    free(box->memory);
    free(box->scratch);
}

static void turn_to(domain *box, int axis)
{
    for (; box->facing < axis; box->facing++)
        if (box->turns[box->facing])
            sd_transpose_forward(box->turns[box->facing], box->memory, box->memory);
    for (; box->facing > axis; box->facing--)
        if (box->turns[box->facing - 1])
            sd_transpose_backward(box->turns[box->facing - 1], box->memory, box->memory);
}

static void fill_ghosts(domain *box, int axis)
{
    void *arrays[MIXTURE_VARIABLES];
    for (int v = 0; v < box->variables; v++)
        arrays[v] = box->memory + v * box->halos[axis].cells;
    sd_halo_exchange(&box->halos[axis], arrays);
}

const block *domain_face(domain *box, int axis)
{
    const char *phase = box->mode == TRANSPOSE ? "transpose" : "halo";
    sd_phase_begin(phase);
    (box->mode == TRANSPOSE ? turn_to : fill_ghosts)(box, axis);
    sd_phase_end(phase);
    return &box->held[axis];
}

int64_t domain_cells(const domain *box)
{
    const int *cells = box->held[box->facing].box.cells;
    return (int64_t)cells[0] * cells[1] * cells[2];
}

static double *amounts_of(const domain *box, int64_t cell, double place[3])
{
    const block *own = &box->held[box->facing];
    double *amounts = own->first;
    for (int d = 0; d < 3; cell /= own->box.cells[d++]) {
        int64_t index = cell % own->box.cells[d];
        place[d] = (double)(own->box.start[d] + index) + 0.5;
        amounts += index * own->box.stride[d];
    }
    return amounts;
}

static ptrdiff_t variable_stride(const domain *box)
{
    return box->held[box->facing].box.stride[VARIABLE];
}

void domain_fill(domain *box, const gas_flow *flow)
{
#pragma omp parallel for
    for (int64_t cell = 0; cell < domain_cells(box); cell++) {
        double place[3], *amounts = amounts_of(box, cell, place);
        gas_state state = flow->at(flow, place, 0);
        (box->mode == MATERIALS ? materials_set : gas_set)(amounts, variable_stride(box), &state, box->gamma);
    }
}

gas_state domain_state(const domain *box, int64_t cell, double place[3])
{
    const double *amounts = amounts_of(box, cell, place);
    return (box->mode == MATERIALS ? materials_get : gas_get)(amounts, variable_stride(box), box->gamma);
}

gas_totals domain_totals(const domain *box)
{
    gas_totals totals = {0};
    double place[3];
    for (int64_t cell = 0; cell < domain_cells(box); cell++)
        gas_add(&totals, amounts_of(box, cell, place), variable_stride(box), box->variables, 1);
    return totals;
}
