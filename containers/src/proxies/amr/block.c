#include "block.h"

#include <string.h>

void block_copy_layers(const double *cells, int axis, int first, double *out, const int stride[3])
{
    const int along = stride[axis], row_in = block_stride(face_axis(axis, 1));
    const int row_out = stride[face_axis(axis, 1)];
    for (int layer = 0; layer < DEPTH; layer++)
        for (int row = 0; row < SIDE; row++) {
            const double *restrict from = cells + (first + layer) * block_stride(axis) + row * row_in;
            double *restrict to = out + layer * along + row * row_out;
            if (axis == 0)
                for (int i = 0; i < SIDE; i++)
                    to[i] = from[i * SIDE];
            else
                memcpy(to, from, SIDE * sizeof(double));
        }
}

void block_coarsen(const double *cells, double *out, const int stride[3])
{
    for (int k = 0; k < HALF; k++)
        for (int j = 0; j < HALF; j++) {
            const double *row = cells + 2 * (j * SIDE + k * FACE);
            double sum[SIDE];
            for (int i = 0; i < SIDE; i++)
                sum[i] = (row[i] + row[i + SIDE]) + (row[i + FACE] + row[i + FACE + SIDE]);
            for (int i = 0; i < HALF; i++)
                out[i * stride[0] + j * stride[1] + k * stride[2]] = 0.125 * (sum[2 * i] + sum[2 * i + 1]);
        }
}

/* From a cell's centre to its upper half's. A cell at the block's edge borrows its neighbour's slope. */
static inline double quarter_slope(const double *cell, int index, int stride)
{
    cell += ((index == 0) - (index == SIDE - 1)) * stride;
    double below = cell[0] - cell[-stride], above = cell[stride] - cell[0];
    return 0.25 * gas_limited(splat(below), splat(below), splat(above))[0];
}

void block_refine(const double *cells, const int first[3], const int count[3], double *out,
                  const int stride[3])
{
    const int across = stride[0], up = stride[1], back = stride[2];
    for (int k = 0; k < count[2]; k++)
        for (int j = 0; j < count[1]; j++)
            for (int i = 0; i < count[0]; i++) {
                const double *cell = cells + first[0] + i + (first[1] + j) * SIDE + (first[2] + k) * FACE;
                double mean = *cell, x = quarter_slope(cell, first[0] + i, 1);
                double y = quarter_slope(cell, first[1] + j, SIDE);
                double z = quarter_slope(cell, first[2] + k, FACE);
                double *corner = out + 2 * (i * across + j * up + k * back);
                for (int child = 0; child < 8; child++)
                    corner[(child & 1) * across + (child >> 1 & 1) * up + (child >> 2) * back] =
                        mean + (child & 4 ? z : -z) + (child & 2 ? y : -y) + (child & 1 ? x : -x);
            }
}
