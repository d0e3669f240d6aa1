#include "cells.h"

#define UNROLLED _Pragma("GCC unroll 24")

enum { CACHE_LINE = 64 };

/* What a cell's system has that is the same for all groups. */
typedef struct {
    double flow[FACETS];     /* outer: the inflow; inner: half the flow from the even corner */
    double leakage[CORNERS]; /* the diagonal, without collisions */
    int upstream[OUTER];     /* rows; that of zeros where a facet is an outflow */
} couplings;

/* A corner's flows sum to zero. So its outflow, plus half of its inner flows, is half of all that crosses its
 * outer facets either way. */
INLINE void couple(const cell *restrict one, const double direction[3], int zero_row, couplings *made)
{
    double flow[FACETS];
#pragma omp simd
    for (int facet = 0; facet < FACETS; facet++)
        flow[facet] = flow_through(one, facet, direction);
#pragma omp simd
    for (int c = 0; c < CORNERS; c++)
        made->leakage[c] = 0.5 * (fabs(flow[c]) + fabs(flow[CORNERS + c]) + fabs(flow[2 * CORNERS + c]));
#pragma omp simd simdlen(8)
    for (int facet = 0; facet < OUTER; facet++) {
        int beyond = one->beyond[facet];
        made->upstream[facet] = flow[facet] < 0 ? beyond : zero_row;
        made->flow[facet] = -flow[facet];
    }
#pragma omp simd
    for (int facet = OUTER; facet < FACETS; facet++)
        made->flow[facet] = 0.5 * flow[facet];
}

/* The symmetric part of the matrix is positive definite, so it needs no pivoting. */
INLINE void solve_four(vector matrix[4][4], vector x[4])
{
    UNROLLED for (int pivot = 0; pivot < 4; pivot++) {
        vector inverse = 1 / matrix[pivot][pivot];
        x[pivot] *= inverse;
        UNROLLED for (int column = pivot + 1; column < 4; column++)
            matrix[pivot][column] *= inverse;
        UNROLLED for (int row = pivot + 1; row < 4; row++) {
            x[row] -= matrix[row][pivot] * x[pivot];
            UNROLLED for (int column = pivot + 1; column < 4; column++)
                matrix[row][column] -= matrix[row][pivot] * matrix[pivot][column];
        }
    }
    UNROLLED for (int column = 3; column > 0; column--)
        UNROLLED for (int row = 0; row < column; row++)
            x[row] -= matrix[row][column] * x[column];
}

/* `psi` comes in as the right-hand side. Even corners touch only odd ones, so eliminating them leaves a
 * system of four. Corner c is the (c / 2)th of its kind. */
INLINE void solve_cell(const double half_flow[INNER], const vector diagonal[CORNERS], vector psi[CORNERS])
{
    vector matrix[4][4], odd[4], inverse[4];
    UNROLLED for (int i = 0; i < 4; i++) {
        UNROLLED for (int j = 0; j < 4; j++)
            matrix[i][j] = i == j ? diagonal[even_corner(i) ^ 1] : -splat(0);
        odd[i] = psi[even_corner(i) ^ 1];
    }
    UNROLLED for (int i = 0; i < 4; i++) {
        int even = even_corner(i);
        inverse[i] = 1 / diagonal[even];
        UNROLLED for (int axis = 0; axis < 3; axis++) {
            int row = (even ^ 1 << axis) / 2;
            vector factor = half_flow[4 * axis + i] * inverse[i];
            odd[row] += factor * psi[even];
            UNROLLED for (int other = 0; other < 3; other++)
                matrix[row][(even ^ 1 << other) / 2] += factor * half_flow[4 * other + i];
        }
    }
    solve_four(matrix, odd);
    UNROLLED for (int i = 0; i < 4; i++) {
        int even = even_corner(i);
        UNROLLED for (int axis = 0; axis < 3; axis++)
            psi[even] -= half_flow[4 * axis + i] * odd[(even ^ 1 << axis) / 2];
        psi[even] *= inverse[i];
        psi[even ^ 1] = odd[i];
    }
}

/* The order is one that the processor can't foresee, so the next cell is fetched while this one is solved. */
INLINE void prefetch(const void *start, size_t bytes)
{
    UNROLLED for (size_t byte = 0; byte < bytes; byte += CACHE_LINE)
        __builtin_prefetch((const char *)start + byte);
}

void cells_sweep(const fields *on, const int sequence[], const double direction[3], double weight)
{
    const size_t width = on->groups / LANES;
    const double along[3] = {direction[0], direction[1], direction[2]};
    const vector *total = (const vector *)on->total, *source = (const vector *)on->source;
    vector *angular = (vector *)on->psi, *scalar = (vector *)on->phi;
    const cell *cells = on->part->cell;
    const int count = on->part->cells, zero_row = on->part->zero_row;
    for (int turn = 0; turn < count; turn++) {
        const cell *one = &cells[sequence[turn]];
        size_t first = CORNERS * width * sequence[turn];
        int next = sequence[SD_MIN(turn + 1, count - 1)];
        prefetch(&cells[next], sizeof(cell));
        couplings with;
        couple(one, along, zero_row, &with);
        vector psi[MAX_GROUPS / LANES][CORNERS];
        for (int c = 0; c < CORNERS; c++) {
            const vector *own = source + first + c * width, *x = angular + with.upstream[c] * width;
            const vector *y = angular + with.upstream[CORNERS + c] * width;
            const vector *z = angular + with.upstream[2 * CORNERS + c] * width;
            for (size_t g = 0; g < width; g++)
                psi[g][c] = own[g] + with.flow[c] * x[g] + with.flow[CORNERS + c] * y[g] +
                            with.flow[2 * CORNERS + c] * z[g];
        }
        for (size_t g = 0; g < width; g++) {
            size_t ahead = CORNERS * (width * next + g);
            prefetch(source + ahead, CORNERS * sizeof(vector));
            prefetch(scalar + ahead, CORNERS * sizeof(vector));
            prefetch(angular + ahead, CORNERS * sizeof(vector));
            vector diagonal[CORNERS];
            UNROLLED for (int c = 0; c < CORNERS; c++)
                diagonal[c] = with.leakage[c] + one->volume[c] * total[g];
            solve_cell(with.flow + OUTER, diagonal, psi[g]);
            UNROLLED for (int c = 0; c < CORNERS; c++) {
                angular[first + c * width + g] = psi[g][c];
                scalar[first + c * width + g] += weight * psi[g][c];
            }
        }
    }
}
