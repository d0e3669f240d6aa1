/* The improved staggered operator D, which takes a field on one parity to the other. */
#pragma once

#include "asqtad.h"
#include "ghosts.h"
#include "hops.h"

typedef struct {
    const Block *block;
    /* By the parity of the result. `near` needs no message, so it runs while the ghosts travel. */
    Hops near[PARITIES], far[PARITIES];
    /* By the parity of the operand. */
    Ghosts ghosts[PARITIES];
} Dslash;

Dslash dslash_create(const Block *block, const Asqtad *links);
void dslash_free(Dslash *dslash);

/* A zeroed field with room for its ghosts. Release it with free(). */
Vector *dslash_new_field(const Dslash *dslash, Parity parity);

/* Sets `update.out`, of parity `to`, to weight * D in + base_weight * base. Fills the ghosts of `in`. */
void dslash_apply(Dslash *dslash, Parity to, Vector *in, Update update);
/* The same, outside the phases, for a check that follows the timed solves. */
void dslash_apply_untimed(Dslash *dslash, Parity to, Vector *in, Update update);
