/* A recursive LU factorization. Each routine splits its columns in half until only GRAIN are left, which puts
 * nearly all of the work into matrix products. */
#include "lu.h"

#include <math.h>
#include <stdbool.h>

#include "vector.h"

typedef struct {
    Matrix system, panel;
    int order, columns;
} Factoring;

static int first_half(int count)
{
    return count / GRAIN / 2 * GRAIN;
}

/* Substitution through GRAIN rows: down a lower triangle with a unit diagonal, or up an upper one. */
INLINE void substitute(bool upper, Matrix triangle, Matrix b, int columns)
{
    double complex inverse[GRAIN];
    for (int i = 0; i < GRAIN; i++)
        inverse[i] = upper ? 1 / entry(triangle, i, i) : 1;
    for (int j = 0; j < columns; j += LANES)
#pragma GCC unroll 8
        for (int step = 0; step < GRAIN; step++) {
            int i = upper ? GRAIN - 1 - step : step;
            Matrix here = from(b, i, j);
            vector re = *(vector *)here.re, im = *(vector *)here.im;
            for (int k = upper ? i + 1 : 0; k < (upper ? GRAIN : i); k++) {
                double complex factor = entry(triangle, i, k);
                vector known_re = *(vector *)from(b, k, j).re, known_im = *(vector *)from(b, k, j).im;
                re -= creal(factor) * known_re - cimag(factor) * known_im;
                im -= creal(factor) * known_im + cimag(factor) * known_re;
            }
            *(vector *)here.re = upper ? re * creal(inverse[i]) - im * cimag(inverse[i]) : re;
            *(vector *)here.im = upper ? re * cimag(inverse[i]) + im * creal(inverse[i]) : im;
        }
}

static void solve_lower(Matrix lower, int order, Matrix b, int columns)
{
    int half = first_half(order);
    if (!half) {
        substitute(false, lower, b, columns);
        return;
    }
    solve_lower(lower, half, b, columns);
    subtract_product(from(b, half, 0), from(lower, half, 0), b, order - half, columns, half);
    solve_lower(from(lower, half, half), order - half, from(b, half, 0), columns);
}

static void solve_upper(Matrix upper, int order, Matrix b, int columns)
{
    int half = first_half(order);
    if (half) {
        solve_upper(from(upper, half, half), order - half, from(b, half, 0), columns);
        subtract_product(b, from(upper, 0, half), from(b, half, 0), half, columns, order - half);
        solve_upper(upper, half, b, columns);
    } else
        substitute(true, upper, b, columns);
}

static void swap(double *restrict a, double *restrict b, int count, ptrdiff_t step)
{
    for (int i = 0; i < count; i++) {
        double kept = a[i * step];
        a[i * step] = b[i * step];
        b[i * step] = kept;
    }
}

static int largest(Matrix row, int first, int end)
{
    int best = first;
    double size = 0;
    for (int i = first; i < end; i++)
        if (__builtin_expect(fabs(row.re[i]) + fabs(row.im[i]) > size, 0)) {
            size = fabs(row.re[i]) + fabs(row.im[i]);
            best = i;
        }
    return best;
}

/* to = keep * to - factor * row, along one row. */
INLINE void combine(bool keep, Matrix to, double complex factor, Matrix row, int count)
{
#pragma omp simd
    for (int i = 0; i < count; i++) {
        double re = row.re[i], im = row.im[i];
        to.re[i] = (keep ? to.re[i] : 0) - creal(factor) * re + cimag(factor) * im;
        to.im[i] = (keep ? to.im[i] : 0) - creal(factor) * im - cimag(factor) * re;
    }
}

/* Eliminates GRAIN columns in a transposed copy, where each is contiguous. */
static void factor_panel(const Factoring *f, int first)
{
    Matrix corner = from(f->system, first, first), panel = f->panel;
    int rows = f->order - first;
    for (int i = 0; i < rows; i++)
        for (int j = 0; j < GRAIN; j++)
            set_entry(panel, j, i, entry(corner, i, j));
    for (int j = 0; j < GRAIN; j++) {
        int pivot = largest(from(panel, j, 0), j, rows);
        if (pivot != j) {
            Matrix upper = from(f->system, first + j, 0), lower = from(f->system, first + pivot, 0);
            swap(upper.re, lower.re, f->columns, 1);
            swap(upper.im, lower.im, f->columns, 1);
            swap(panel.re + j, panel.re + pivot, GRAIN, panel.stride);
            swap(panel.im + j, panel.im + pivot, GRAIN, panel.stride);
        }
        Matrix below = from(panel, j, j + 1);
        combine(false, below, -1 / entry(panel, j, j), below, rows - j - 1);
        for (int k = j + 1; k < GRAIN; k++)
            combine(true, from(panel, k, j + 1), entry(panel, k, j), below, rows - j - 1);
    }
    for (int i = 0; i < rows; i++)
        for (int j = 0; j < GRAIN; j++)
            set_entry(corner, i, j, entry(panel, j, i));
}

static void factor(const Factoring *f, int first, int columns)
{
    int half = first_half(columns);
    if (!half) {
        factor_panel(f, first);
        return;
    }
    Matrix corner = from(f->system, first, first);
    factor(f, first, half);
    solve_lower(corner, half, from(corner, 0, half), columns - half);
    subtract_product(from(corner, half, half), from(corner, half, 0), from(corner, 0, half),
                     f->order - first - half, columns - half, half);
    factor(f, first + half, columns - half);
}

void lu_solve(Matrix system, int order, int sides, Matrix panel)
{
    factor(&(Factoring){system, panel, order, order + sides}, 0, order);
    solve_lower(system, order, from(system, 0, order), sides);
    solve_upper(system, order, from(system, 0, order), sides);
}
