/* The storage of several variables on a rank's block. For each (j, k), the rows of all the variables are
 * stored one after another, so a kernel that needs dozens of variables still reads only a few streams of
 * memory. Each row is aligned, and padded to a whole number of vectors. What a kernel computes in the padding
 * is never used. */
#pragma once

#include "common.h"
#include "vector.h"

enum { MOST_VARIABLES = 16 };

typedef struct {
    sd_halo halo;
    ptrdiff_t pitch; /* from one variable to the next */
    double *memory;
    void *arrays[MOST_VARIABLES];
} field;

/* The first `shared` of the variables travel in the halo. */
field field_create(const sd_grid *grid, int variables, int shared, const int depth[3]);
void field_free(field *values);

/* The first variable of a cell. */
INLINE double *field_at(const field *values, int i, int j, int k)
{
    return (double *)values->arrays[0] + sd_halo_index(&values->halo, i, j, k);
}

#define VECTOR_AT(pointer) (*(vector *)(pointer))
