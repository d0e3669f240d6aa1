#include "chemistry.h"

#include "vector_math.h"

/* Cells are taken a few vectors at a time, since one exp alone leaves the processor waiting. */
enum { BATCH = 8 };

/* With g a species' Gibbs energy over T at unit concentration, and its activity C exp(g), a reaction runs at
 * k exp(-g of the reactants) (product of the reactants' activities - that of the products'). So the backward
 * rate needs neither an exp nor a division of its own. */
static void react_batch(const flow *gas, const double log_factor[], double kept, int i, int j, int k)
{
    const int count = SD_MIN(BATCH, (gas->grid.local[0] - i + LANES - 1) / LANES);
    const vector *t = (vector *)(field_at(&gas->primitive, i, j, k) + TEMPERATURE * gas->primitive.pitch);
    vector log_t[BATCH], over_t[BATCH], moles[BATCH];
    vector gibbs[SPECIES + 1][BATCH], activity[SPECIES + 1][BATCH], made[SPECIES + 1][BATCH];
    for (int b = 0; b < count; b++) {
        /* These lie too scattered for the processor to foresee. */
        for (int s = 0; s < SPECIES; s++) {
            __builtin_prefetch(field_at(&gas->state, i + b * LANES, j + 1, k) + s * gas->state.pitch);
            __builtin_prefetch(field_at(&gas->change, i + b * LANES, j, k) + s * gas->change.pitch, 1);
        }
        log_t[b] = vector_log(t[b]);
        over_t[b] = 1 / t[b];
        moles[b] = gibbs[NOTHING][b] = made[NOTHING][b] = splat(0);
        activity[NOTHING][b] = splat(1);
    }
    for (int s = 0; s < SPECIES; s++) {
        const species kind = gas->gas.species[s];
        const vector *density = (vector *)(field_at(&gas->state, i, j, k) + s * gas->state.pitch);
        for (int b = 0; b < count; b++) {
            vector own = density[b] * gas->moles_per_mass[s];
            gibbs[s][b] = kind.heat + 1 - kind.entropy + kind.formation * over_t[b] - kind.heat * log_t[b] -
                          kind.heat_slope / 2 * t[b];
            activity[s][b] = own * vector_exp(gibbs[s][b]);
            moles[b] += own;
            made[s][b] = splat(0);
        }
    }
    for (int r = 0; r < gas->gas.reaction_count; r++) {
        const reaction step = gas->gas.reactions[r];
        const int *in = step.reactants, *out = step.products;
        vector rate[BATCH];
        for (int b = 0; b < count; b++)
            rate[b] = vector_exp(log_factor[r] + step.power * log_t[b] - step.activation * over_t[b] -
                                 (gibbs[in[0]][b] + gibbs[in[1]][b]));
        for (int b = 0; b < count; b++) {
            vector net = activity[in[0]][b] * activity[in[1]][b] - activity[out[0]][b] * activity[out[1]][b];
            net *= step.third_body ? rate[b] * moles[b] : rate[b];
            for (int side = 0; side < 2; side++) {
                made[in[side]][b] -= net;
                made[out[side]][b] += net;
            }
        }
    }
    for (int s = 0; s < SPECIES; s++) {
        vector *change = (vector *)(field_at(&gas->change, i, j, k) + s * gas->change.pitch);
        for (int b = 0; b < count; b++)
            change[b] = kept * change[b] + gas->mass[s] * made[s][b];
    }
}

void react(const flow *gas, double kept)
{
    double log_factor[MOST_REACTIONS];
    for (int r = 0; r < gas->gas.reaction_count; r++)
        log_factor[r] = log(gas->gas.reactions[r].factor);
#pragma omp parallel for collapse(2)
    FOR_EACH_ROW(gas->grid, j, k)
        for (int i = 0; i < gas->grid.local[0]; i += BATCH * LANES)
            react_batch(gas, log_factor, kept, i, j, k);
}
