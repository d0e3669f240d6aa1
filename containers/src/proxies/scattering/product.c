/* The matrix product c -= a b, blocked for the caches. A tile of c stays in registers, a strip of a in the
 * level-1 cache, and a block of b in the level-2 cache. */
#include "product.h"

#include <stdlib.h>
#include <string.h>

#include "common.h"
#include "vector.h"

/* 12 sums, a row of b and an entry of a fill the 16 registers of SSE2 and AVX2. */
enum { TILE_ROWS = 6, BLOCK_TERMS = 128, BLOCK_COLUMNS = 128 };

typedef struct {
    double re[TILE_ROWS][BLOCK_TERMS], im[TILE_ROWS][BLOCK_TERMS];
} Strip;

Matrix matrix_create(int rows, int columns)
{
    /* An odd number of cache lines a row spreads a column over all the cache's sets. */
    ptrdiff_t stride = 2 * columns + GRAIN;
    double *all = SD_NEW(double, rows * stride);
    return (Matrix){all, all + columns, stride};
}

void matrix_free(Matrix matrix)
{
    free(matrix.re);
}

INLINE void subtract_tile(int rows, Matrix c, const Strip *a, const vector *b, int terms)
{
    vector re[TILE_ROWS], im[TILE_ROWS];
#pragma GCC unroll 6
    for (int i = 0; i < rows; i++) {
        re[i] = *(vector *)(c.re + i * c.stride);
        im[i] = *(vector *)(c.im + i * c.stride);
        __builtin_prefetch(c.re + i * c.stride + GRAIN);
        __builtin_prefetch(c.im + i * c.stride + GRAIN);
    }
    for (int k = 0; k < terms; k++) {
        vector b_re = b[2 * k], b_im = b[2 * k + 1];
#pragma GCC unroll 6
        for (int i = 0; i < rows; i++) {
            re[i] -= a->re[i][k] * b_re;
            im[i] -= a->re[i][k] * b_im;
            re[i] += a->im[i][k] * b_im;
            im[i] -= a->im[i][k] * b_re;
        }
    }
#pragma GCC unroll 6
    for (int i = 0; i < rows; i++) {
        *(vector *)(c.re + i * c.stride) = re[i];
        *(vector *)(c.im + i * c.stride) = im[i];
    }
}

INLINE void subtract_strip(int rows, Matrix c, Matrix a, const vector *b, int columns, int terms)
{
    _Alignas(SD_ALIGNMENT) Strip strip;
    for (int i = 0; i < rows; i++) {
        memcpy(strip.re[i], a.re + i * a.stride, terms * sizeof(double));
        memcpy(strip.im[i], a.im + i * a.stride, terms * sizeof(double));
    }
    for (int j = 0; j < columns; j += LANES, b += 2 * terms)
        subtract_tile(rows, from(c, 0, j), &strip, b, terms);
}

static void subtract_block(Matrix c, Matrix a, Matrix b, int rows, int columns, int terms)
{
    _Alignas(SD_ALIGNMENT) vector packed[2 * BLOCK_TERMS * BLOCK_COLUMNS / LANES];
    for (int k = 0; k < terms; k++)
        for (int j = 0; j < columns / LANES; j++) {
            packed[2 * (j * terms + k)] = ((vector *)(b.re + k * b.stride))[j];
            packed[2 * (j * terms + k) + 1] = ((vector *)(b.im + k * b.stride))[j];
        }
    /* Full tiles, then up to two of 4 rows, make any multiple of GRAIN. */
    int i = 0;
    for (; rows - i > 8; i += TILE_ROWS)
        subtract_strip(TILE_ROWS, from(c, i, 0), from(a, i, 0), packed, columns, terms);
    if (rows - i == TILE_ROWS)
        subtract_strip(TILE_ROWS, from(c, i, 0), from(a, i, 0), packed, columns, terms);
    else
        for (; i < rows; i += 4)
            subtract_strip(4, from(c, i, 0), from(a, i, 0), packed, columns, terms);
}

/* The length of the fewest pieces, nearly equal and none above `most`, that cover `count`. */
static int piece_length(int count, int most)
{
    int pieces = (count + most - 1) / most;
    return (count / GRAIN + pieces - 1) / pieces * GRAIN;
}

void subtract_product(Matrix c, Matrix a, Matrix b, int rows, int columns, int terms)
{
    int deep = piece_length(terms, BLOCK_TERMS), wide = piece_length(columns, BLOCK_COLUMNS);
    for (int k = 0; k < terms; k += deep)
        for (int j = 0; j < columns; j += wide)
            subtract_block(from(c, 0, j), from(a, 0, k), from(b, k, j), rows, SD_MIN(wide, columns - j),
                           SD_MIN(deep, terms - k));
}
