/* Ghost cells around a grid's blocks. Each variable is an array of local[d] + 2 * depth[d] cells along each
 * axis, axis 0 fastest. All variables travel in one message to each neighbour, by Irecv, Isend and Wait.
 * Ghosts beyond a wall are left as they are. */
#pragma once

#include <stddef.h>

#include "grid.h"

typedef struct {
    int depth[SD_DIMS]; /* may be 0 along some axes */
    int variables;        /* separate arrays; 1 if left out */
    size_t cell_bytes;    /* of one cell of one array; a double if left out */
    bool corners;         /* edges and corners too, not only faces */
    bool silent[SD_DIMS]; /* axes whose ghosts are laid out but not filled, for a split method */
    int row_cells;        /* the arrays' length along axis 0, if it is padded further at the far end */
} sd_halo_spec;

typedef struct {
    ptrdiff_t stride[SD_DIMS]; /* in cells */
    ptrdiff_t origin;          /* the index of the block's first own cell */
    size_t cells;              /* in each array, ghosts included */
    struct sd_halo_plan *plan;
} sd_halo;

/* Collective. Refuses the run if a block is thinner than the halo is deep. */
sd_halo sd_halo_create(const sd_grid *grid, const sd_halo_spec *spec);
void sd_halo_free(sd_halo *halo);

/* `arrays` holds the start (not the origin) of each variable: (void *[]){u, v}. Between start and finish,
 * own cells may be read and written. Every rank must start its exchanges in the same order. */
void sd_halo_start(const sd_halo *halo, void *const arrays[]);
void sd_halo_finish(const sd_halo *halo);
void sd_halo_exchange(const sd_halo *halo, void *const arrays[]);

/* The index of a cell of a block of up to three dimensions; ghosts are below 0 and from local[d] on. */
static inline ptrdiff_t sd_halo_index(const sd_halo *halo, int i, int j, int k)
{
    return halo->origin + i + j * halo->stride[1] + k * halo->stride[2];
}
