/* A general sparse matrix in sliced ELLPACK form. It knows nothing of grids or stencils.
 *
 * Rows are taken SLICE at a time. Step s of a slice holds entry s of each of its rows, so a step fills
 * vector registers, and short rows are padded with zeros. Every entry has its own 8-byte value. A slice
 * has a 32-bit column for each entry; or, if the columns of each step happen to be consecutive, only each
 * step's first. That spares the gathers, which would otherwise bind the product to the core and not to
 * memory.
 *
 * The values are read as one stream, with explicit prefetches. Several streams draw as much bandwidth without
 * those, but at some distances between them they mislead a stride prefetcher, and cost up to 3 times. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { SLICE = 8, LONGEST_ROW = 64 };

/* Fills in a row's entries, at most LONGEST_ROW, and returns how many. Threads call it at once. */
typedef int row_source(const void *context, int row, int32_t columns[], double values[]);

typedef struct {
    int64_t first_step, first_column;
    int steps;
    bool consecutive;
} slice;

typedef struct {
    int rows, slice_count;
    slice *slices;
    double *values;
    int32_t *columns;
    int64_t bytes;
} matrix;

matrix matrix_assemble(int rows, row_source *source, const void *context);
void matrix_free(matrix *a);

/* Sets y = A x and returns this rank's part of x.y, where row r lies at x[diagonal + r]. Both x + diagonal
 * and y need room for whole slices. */
double matrix_multiply(const matrix *a, const double *x, int diagonal, double *y);
