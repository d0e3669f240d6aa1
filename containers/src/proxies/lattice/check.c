#include "check.h"

#include <math.h>
#include <stdlib.h>

#include "common.h"
#include "reference.h"
#include "solver.h"

/* For each parity. The first and the last lie at opposite corners, and so need ghosts from every side. */
enum { SAMPLED_SITES = 8 };

static double path_error(const Block *block, const Gauge *gauge, Vector *const image[PARITIES])
{
    double error = 0, norm = 0;
    for (Parity parity = EVEN; parity < PARITIES; parity++)
        for (long sample = 0; sample < SAMPLED_SITES && block->count[parity] > 0; sample++) {
            long slot = sample * (block->count[parity] - 1) / (SAMPLED_SITES - 1);
            Vector expected = reference_dslash(gauge, block->sites[parity][slot]);
            for (int i = 0; i < COLOURS; i++) {
                error += pow(cabs(image[parity][slot].c[i] - expected.c[i]), 2);
                norm += pow(cabs(expected.c[i]), 2);
            }
        }
    error = sd_sum(error);
    return sqrt(error / sd_sum(norm));
}

OperatorErrors check_operator(Dslash *dslash, const Gauge *gauge)
{
    const Block *block = dslash->block;
    Vector *noise[PARITIES], *image[PARITIES];
    for (Parity parity = EVEN; parity < PARITIES; parity++) {
        noise[parity] = dslash_new_field(dslash, parity);
        image[parity] = dslash_new_field(dslash, parity);
        for (int32_t slot = 0; slot < block->count[parity]; slot++)
            noise[parity][slot] = gauge_noise(gauge, block->sites[parity][slot]);
    }
    double overlap = 0, noise_norm = 0, image_norm = 0;
    for (Parity to = EVEN; to < PARITIES; to++) {
        dslash_apply(dslash, to, noise[opposite(to)], (Update){.out = image[to], .weight = 1});
        overlap += field_dot(noise[to], image[to], block->count[to]);
        noise_norm += field_dot(noise[to], noise[to], block->count[to]);
        image_norm += field_dot(image[to], image[to], block->count[to]);
    }
    OperatorErrors errors = {
        .paths = path_error(block, gauge, image),
        .symmetry = fabs(overlap) / sqrt(noise_norm * image_norm),
    };
    for (Parity parity = EVEN; parity < PARITIES; parity++) {
        free(noise[parity]);
        free(image[parity]);
    }
    return errors;
}
