/* A patch is the data that one block, the source, supplies to one face of a neighbouring block, the target.
 * The source's rank converts it to the target's level, and then either packs it into a message or copies it
 * straight to the target. */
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
