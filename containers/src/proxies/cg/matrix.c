#include "matrix.h"

#include <stdlib.h>
#include <string.h>

#include "common.h"

#if defined(__AVX512F__)
enum { LANES = 8 };
#elif defined(__AVX__)
enum { LANES = 4 };
#else
enum { LANES = 2 };
#endif
typedef double vector __attribute__((vector_size(LANES * sizeof(double)), aligned(sizeof(double))));

/* How far ahead to prefetch, in entries. Hardware alone keeps too few lines in flight for one core. */
enum { PARTS = SLICE / LANES, AHEAD = 256 };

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

    int64_t values = 0, columns = 0;
    for (slice *s = a.slices; s < a.slices + a.slice_count; s++) {
        s->first_value = values;
        s->first_column = columns;
        values += s->steps * SLICE;
        columns += s->steps * columns_per_step(s);
    }
    a.values = sd_alloc_untouched(values + AHEAD, sizeof *a.values);
    a.columns = sd_alloc_untouched(columns + AHEAD, sizeof *a.columns);
    a.bytes = values * sizeof *a.values + columns * sizeof *a.columns + a.slice_count * sizeof *a.slices;

    /* The product's schedule, so that each thread first touches what it will read. */
#pragma omp parallel for schedule(static)
    for (int index = 0; index < a.slice_count; index++) {
        const slice *s = &a.slices[index];
        loose_slice loose;
        read_slice(rows, source, context, index, &loose);
        memcpy(a.values + s->first_value, loose.values, s->steps * sizeof loose.values[0]);
        int kept = columns_per_step(s);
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
    const double *values = a->values + s->first_value;
    const int32_t *columns = a->columns + s->first_column;
    if (s->consecutive) {
        __builtin_prefetch(columns + AHEAD / 2);
        for (int step = 0; step < s->steps; step++, values += SLICE) {
            __builtin_prefetch(values + AHEAD, 0, 0);
            for (int part = 0; part < PARTS; part++)
                sums[part] += ((const vector *)values)[part] * ((const vector *)(x + columns[step]))[part];
        }
    } else {
        for (int step = 0; step < s->steps; step++, values += SLICE, columns += SLICE) {
            __builtin_prefetch(values + AHEAD, 0, 0);
            __builtin_prefetch(columns + AHEAD / 2);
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
