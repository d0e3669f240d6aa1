#include "flow.h"

enum { MOST_CELLS = 1 << 25 };

flow flow_create(const sd_grid_spec *spec, const mixture *gas)
{
    flow made = {.grid = sd_grid_create(spec), .gas = *gas};
    const sd_grid *grid = &made.grid;
    if (sd_max((double)grid->local_cells) > MOST_CELLS)
        sd_refuse("a rank can hold at most %d points; lower --cells or use more ranks", MOST_CELLS);
    for (int s = 0; s < SPECIES; s++) {
        made.mass[s] = molar_mass(&gas->species[s]);
        made.moles_per_mass[s] = 1 / made.mass[s];
    }
    const int wide[] = {FILTER_REACH, FILTER_REACH, FILTER_REACH};
    const int narrow[] = {STENCIL_REACH, STENCIL_REACH, STENCIL_REACH};
    made.state = field_create(grid, VARIABLES, VARIABLES, wide);
    made.change = field_create(grid, VARIABLES, VARIABLES, wide);
    made.primitive = field_create(grid, VARIABLES + 1, VARIABLES, narrow);
    for (int d = 0; d < 3; d++) {
        int along_its_axis[3] = {0};
        along_its_axis[d] = STENCIL_REACH;
        made.flux[d] = field_create(grid, VARIABLES, VARIABLES, along_its_axis);
    }
    return made;
}

flow flow_create_alike(const sd_grid *grid, int cells, const mixture *gas)
{
    const sd_grid_spec spec = {.dimensions = 3,
                               .cells = {cells, cells, cells},
                               .weak = true,
                               .ranks = {grid->ranks[0], grid->ranks[1], grid->ranks[2]},
                               .periodic = {true, true, true}};
    return flow_create(&spec, gas);
}

void flow_free(flow *gas)
{
    field_free(&gas->state);
    field_free(&gas->change);
    field_free(&gas->primitive);
    for (int d = 0; d < 3; d++)
        field_free(&gas->flux[d]);
}

void conserved_of(const mixture *gas, const conditions *point, double conserved[VARIABLES])
{
    double t = point->temperature, moles = 0, energy = 0;
    for (int s = 0; s < SPECIES; s++) {
        const species *kind = &gas->species[s];
        double own_moles = point->fraction[s] / molar_mass(kind);
        moles += own_moles;
        energy += own_moles * (kind->formation + kind->heat * t + kind->heat_slope * t * t / 2);
    }
    double density = point->pressure / (moles * t);
    for (int s = 0; s < SPECIES; s++)
        conserved[s] = density * point->fraction[s];
    for (int d = 0; d < 3; d++) {
        conserved[MOMENTUM + d] = density * point->velocity[d];
        energy += point->velocity[d] * point->velocity[d] / 2;
    }
    conserved[ENERGY] = density * energy;
}

void flow_fill(flow *gas, pattern at, const void *context)
{
    const int *start = gas->grid.start;
#pragma omp parallel for collapse(2)
    FOR_EACH_ROW(gas->grid, j, k) {
        for (int i = 0; i < gas->grid.local[0]; i++) {
            conditions point = at(context, (double[]){start[0] + i, start[1] + j, start[2] + k});
            double conserved[VARIABLES];
            conserved_of(&gas->gas, &point, conserved);
            for (int v = 0; v < VARIABLES; v++)
                field_at(&gas->state, i, j, k)[v * gas->state.pitch] = conserved[v];
        }
        flow_decode_row(gas, &gas->state, j, k);
    }
}

void flow_decode_row(const flow *gas, const field *state, int j, int k)
{
    const double *restrict in = field_at(state, 0, j, k);
    double *restrict out = field_at(&gas->primitive, 0, j, k);
    const ptrdiff_t from = state->pitch, to = gas->primitive.pitch;
    for (int i = 0; i < gas->grid.local[0]; i += LANES, in += LANES, out += LANES) {
        vector density = {0}, heat = {0}, heat_slope = {0}, thermal = VECTOR_AT(in + ENERGY * from);
        for (int s = 0; s < SPECIES; s++) {
            const species *kind = &gas->gas.species[s];
            vector own = VECTOR_AT(in + s * from), moles = own * gas->moles_per_mass[s];
            density += own;
            thermal -= moles * kind->formation;
            heat += moles * kind->heat;
            heat_slope += moles * kind->heat_slope;
        }
        vector volume = 1 / density;
        for (int s = 0; s < SPECIES; s++)
            VECTOR_AT(out + s * to) = VECTOR_AT(in + s * from) * volume;
        for (int d = 0; d < 3; d++) {
            vector momentum = VECTOR_AT(in + (MOMENTUM + d) * from), velocity = momentum * volume;
            thermal -= 0.5 * momentum * velocity;
            VECTOR_AT(out + (VELOCITY + d) * to) = velocity;
        }
        vector root = square_root(heat * heat + 2 * heat_slope * thermal);
        VECTOR_AT(out + TEMPERATURE * to) = 2 * thermal / (heat + root);
        VECTOR_AT(out + DENSITY * to) = density;
    }
}
