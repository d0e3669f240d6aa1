#include "matrix.h"

#include <stdlib.h>
#include <string.h>

#include "common.h"
#include "vector.h"

enum { PARTS = SLICE / LANES, VALUES_AHEAD = 1024, COLUMNS_AHEAD = 128 };

typedef struct {
    int steps;
    int32_t columns[LONGEST_ROW][SLICE];
    double values[LONGEST_ROW][SLICE];
} loose_slice;

static void read_slice(int rows, row_source *source, const void *context, int index, loose_slice *loose)
{
    int32_t columns[SLICE][LONGEST_ROW];
    double values[SLICE][LONGEST_ROW];
    int lengths[SLICE];
    loose->steps = 0;
    for (int lane = 0; lane < SLICE; lane++) {
        int row = index * SLICE + lane;
        lengths[lane] = row < rows ? source(context, row, columns[lane], values[lane]) : 0;
        loose->steps = SD_MAX(loose->steps, lengths[lane]);
    }
    for (int step = 0; step < loose->steps; step++)
        for (int lane = 0; lane < SLICE; lane++) {
            bool padding = step >= lengths[lane];
            loose->columns[step][lane] = padding ? 0 : columns[lane][step];
            loose->values[step][lane] = padding ? 0 : values[lane][step];
        }
}

static bool is_consecutive(const loose_slice *loose)
{
    for (int step = 0; step < loose->steps; step++)
        for (int lane = 1; lane < SLICE; lane++)
            if (loose->columns[step][lane] != loose->columns[step][0] + lane)
                return false;
    return true;
}

static int columns_per_step(const slice *s)
{
    return s->consecutive ? 1 : SLICE;
}

matrix matrix_assemble(int rows, row_source *source, const void *context)
{
    matrix a = {.rows = rows, .slice_count = (rows + SLICE - 1) / SLICE};
    a.slices = SD_NEW(slice, a.slice_count);
#pragma omp parallel for schedule(static)
    for (int index = 0; index < a.slice_count; index++) {
        loose_slice loose;
        read_slice(rows, source, context, index, &loose);
        a.slices[index] = (slice){.steps = loose.steps, .consecutive = is_consecutive(&loose)};
    }

    int64_t steps = 0, columns = 0;
    for (slice *s = a.slices; s < a.slices + a.slice_count; s++) {
        s->first_step = steps;
        s->first_column = columns;
        steps += s->steps;
        columns += s->steps * columns_per_step(s);
    }
    a.values = sd_alloc_untouched(steps * SLICE + VALUES_AHEAD, sizeof *a.values);
    a.columns = sd_alloc_untouched(columns + COLUMNS_AHEAD + 2 * SLICE, sizeof *a.columns);
    a.bytes = steps * SLICE * sizeof(double) + columns * sizeof(int32_t) + a.slice_count * sizeof(slice);

    /* The product's schedule, so that each thread first touches what it will read. */
#pragma omp parallel for schedule(static)
    for (int index = 0; index < a.slice_count; index++) {
        const slice *s = &a.slices[index];
        loose_slice loose;
        read_slice(rows, source, context, index, &loose);
        int kept = columns_per_step(s);
        memcpy(a.values + s->first_step * SLICE, loose.values, s->steps * sizeof *loose.values);
        for (int step = 0; step < s->steps; step++)
            memcpy(a.columns + s->first_column + step * kept, loose.columns[step], kept * sizeof *a.columns);
    }
    return a;
}

void matrix_free(matrix *a)
{
    free(a->slices);
    free(a->values);
    free(a->columns);
}

static inline vector gather(const double *x, const int32_t *at)
{
#if defined(__AVX512F__)
    return (vector){x[at[0]], x[at[1]], x[at[2]], x[at[3]], x[at[4]], x[at[5]], x[at[6]], x[at[7]]};
#elif defined(__AVX__)
    return (vector){x[at[0]], x[at[1]], x[at[2]], x[at[3]]};
#else
    return (vector){x[at[0]], x[at[1]]};
#endif
}

static inline void multiply_slice(const matrix *a, const slice *s, const double *x, vector sums[PARTS])
{
    const int32_t *columns = a->columns + s->first_column;
    const double *values = a->values + s->first_step * SLICE, *end = values + s->steps * SLICE;
    if (s->consecutive) {
        __builtin_prefetch(columns + COLUMNS_AHEAD);
        __builtin_prefetch(columns + COLUMNS_AHEAD + 2 * SLICE);
        for (; values < end; values += SLICE, columns++) {
            __builtin_prefetch(values + VALUES_AHEAD);
            for (int part = 0; part < PARTS; part++)
                sums[part] += ((const vector *)values)[part] * ((const vector *)(x + *columns))[part];
        }
    } else {
        for (; values < end; values += SLICE, columns += SLICE) {
            __builtin_prefetch(values + VALUES_AHEAD);
            __builtin_prefetch(columns + COLUMNS_AHEAD);
            for (int part = 0; part < PARTS; part++)
                sums[part] += ((const vector *)values)[part] * gather(x, columns + part * LANES);
        }
    }
}

double matrix_multiply(const matrix *a, const double *x, int diagonal, double *y)
{
    double dot = 0;
#pragma omp parallel reduction(+ : dot)
    {
        vector dots = {0};
#pragma omp for schedule(static) nowait
        for (int index = 0; index < a->slice_count; index++) {
            vector sums[PARTS] = {0};
            multiply_slice(a, &a->slices[index], x, sums);
            for (int part = 0; part < PARTS; part++) {
                ((vector *)(y + index * SLICE))[part] = sums[part];
                dots += sums[part] * ((const vector *)(x + diagonal + index * SLICE))[part];
            }
        }
        for (int lane = 0; lane < LANES; lane++)
            dot += dots[lane];
    }
    return dot;
}
