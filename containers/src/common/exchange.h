/* Moving data whose owner changes: items to irregular partners, and arrays between two decompositions. */
#pragma once

#include <stddef.h>

#include "grid.h"

/* Collective over `comm`. Sends item i to the rank destination[i], and returns those that arrive, for the
 * caller to free. They are ordered by sender, then as sent, so a run repeats exactly. No rank need know who
 * will write to it, and only ranks with something to say exchange messages (Issend and Ibarrier). */
void *sd_deliver(MPI_Comm comm, const void *items, size_t count, size_t item_bytes, const int destination[],
                 size_t *arrived);

/* The cells of a global array that one rank holds, and how its own array is laid out. */
typedef struct {
    int start[SD_DIMS], cells[SD_DIMS]; /* `cells` may be 0 for an idle rank */
    ptrdiff_t stride[SD_DIMS];          /* in cells; if left out, dense with axis 0 fastest */
} sd_box;

typedef struct sd_transpose sd_transpose;

/* Collective over `comm`. Plans an Alltoallv that fills each rank's `to` box from the `from` boxes, which
 * must not overlap each other. Cells that no `from` box holds are left as they are. */
sd_transpose *sd_transpose_create(MPI_Comm comm, int dimensions, const sd_box *from, const sd_box *to,
                                  size_t cell_bytes);
/* Each pointer is to the first cell of its box. They may be the same. */
void sd_transpose_forward(const sd_transpose *plan, const void *from, void *to);
void sd_transpose_backward(const sd_transpose *plan, const void *to, void *from);
void sd_transpose_free(sd_transpose *plan);
