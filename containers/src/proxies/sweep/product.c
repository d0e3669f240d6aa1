#include "product.h"

#include "vector.h"

/* Eight sums in flight keep two multiply-add units busy, and fit in 16 registers with their operands. */
enum { TILE_ROWS = 4, TILE_VECTORS = 2 };

/* Inlined with constant `rows` and `vectors`, so that the sums live in registers. */
INLINE void tile(product_shape shape, int rows, int vectors, const double *a, const double *b, double *c)
{
    vector sums[TILE_ROWS][TILE_VECTORS];
    for (int row = 0; row < rows; row++)
        for (int v = 0; v < vectors; v++)
            sums[row][v] = shape.add ? ((vector *)(c + row * shape.columns))[v] : (vector){0};
#pragma GCC unroll 4
    for (int k = 0; k < shape.depth; k++, b += shape.columns)
        for (int row = 0; row < rows; row++)
            for (int v = 0; v < vectors; v++)
                sums[row][v] += a[row * shape.a_stride + k] * ((const vector *)b)[v];
    for (int row = 0; row < rows; row++)
        for (int v = 0; v < vectors; v++)
            ((vector *)(c + row * shape.columns))[v] = sums[row][v];
}

INLINE void band(product_shape shape, int rows, const double *a, const double *b, double *c)
{
    int column = 0;
    for (; column + TILE_VECTORS * LANES <= shape.columns; column += TILE_VECTORS * LANES)
        tile(shape, rows, TILE_VECTORS, a, b + column, c + column);
    for (; column < shape.columns; column += LANES)
        tile(shape, rows, 1, a, b + column, c + column);
}

void small_product(product_shape shape, const double *a, const double *b, double *c)
{
    int row = 0;
    for (; row + TILE_ROWS <= shape.rows; row += TILE_ROWS)
        band(shape, TILE_ROWS, a + row * shape.a_stride, b, c + row * shape.columns);
    for (; row < shape.rows; row++)
        band(shape, 1, a + row * shape.a_stride, b, c + row * shape.columns);
}
