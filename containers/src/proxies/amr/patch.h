/* What one block, the source, owes to a face of another, the target. It is worked out at the source, at the
 * target's level, and either packed for a message or copied across. */
#pragma once

#include "block.h"

typedef struct {
    int axis, side; /* the target's face */
    int finer;      /* the source's level less the target's */
    int octant;     /* the finer block's place in its parent */
} patch;

int patch_ghost_doubles(const patch *part);
void patch_pack_ghosts(const patch *part, const block *source, double *packed);
void patch_unpack_ghosts(const patch *part, const double *packed, block *target);
void patch_copy_ghosts(const patch *part, const block *source, block *target);

/* These are for a finer source. */
enum { PATCH_FLUX_DOUBLES = GAS_VARIABLES * HALF * HALF };
void patch_pack_fluxes(const patch *part, const block *source, double *packed);
void patch_correct(const patch *part, const double *packed, block *target);
void patch_copy_fluxes(const patch *part, const block *source, block *target);
