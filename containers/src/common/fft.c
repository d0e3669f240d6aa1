/* Stockham's self-sorting transform: each pass goes from one array to the other, so nothing is permuted. */
#include "fft.h"

#include <math.h>
#include <stdlib.h>

#include "alloc.h"
#include "program.h"

enum { LARGEST_RADIX = 5 };

typedef sd_fft_point point;

struct sd_fft {
    int length;
    double *cosine, *sine; /* of 2 pi k / length */
};

bool sd_fft_takes(int length)
{
    for (int factor = 2; factor <= LARGEST_RADIX; factor++)
        while (length > 1 && length % factor == 0)
            length /= factor;
    return length == 1;
}

sd_fft *sd_fft_create(int length)
{
    if (!sd_fft_takes(length))
        sd_abort("no Fourier transform of length %d; use a product of 2s, 3s and 5s", length);
    sd_fft *fft = SD_NEW(sd_fft, 1);
    *fft = (sd_fft){length, SD_NEW(double, length), SD_NEW(double, length)};
    for (int k = 0; k < length; k++) {
        fft->cosine[k] = cos(2 * M_PI * k / length);
        fft->sine[k] = sin(2 * M_PI * k / length);
    }
    return fft;
}

void sd_fft_free(sd_fft *fft)
{
    free(fft->cosine);
    free(fft->sine);
    free(fft);
}

INLINE point plus(point a, point b)
{
    return (point){a.re + b.re, a.im + b.im};
}

INLINE point minus(point a, point b)
{
    return (point){a.re - b.re, a.im - b.im};
}

INLINE point scaled(double factor, point a)
{
    return (point){factor * a.re, factor * a.im};
}

/* a - i b and a + i b. */
INLINE void cross(point a, point b, point *first, point *second)
{
    *first = (point){a.re + b.im, a.im - b.re};
    *second = (point){a.re - b.im, a.im + b.re};
}

/* The forward transform of 2, 3, 4 or 5 points. */
INLINE void butterfly(int radix, const point x[], point y[])
{
    if (radix == 2) {
        y[0] = plus(x[0], x[1]);
        y[1] = minus(x[0], x[1]);
    } else if (radix == 3) {
        point sum = plus(x[1], x[2]);
        y[0] = plus(x[0], sum);
        cross(minus(x[0], scaled(0.5, sum)), scaled(sqrt(0.75), minus(x[1], x[2])), &y[1], &y[2]);
    } else if (radix == 4) {
        point even = plus(x[0], x[2]), odd = plus(x[1], x[3]);
        y[0] = plus(even, odd);
        y[2] = minus(even, odd);
        cross(minus(x[0], x[2]), minus(x[1], x[3]), &y[1], &y[3]);
    } else {
        const double c1 = cos(0.4 * M_PI), c2 = cos(0.8 * M_PI), s1 = sin(0.4 * M_PI), s2 = sin(0.8 * M_PI);
        point outer = plus(x[1], x[4]), outer_gap = minus(x[1], x[4]);
        point inner = plus(x[2], x[3]), inner_gap = minus(x[2], x[3]);
        y[0] = plus(x[0], plus(outer, inner));
        cross(plus(plus(x[0], scaled(c1, outer)), scaled(c2, inner)),
              plus(scaled(s1, outer_gap), scaled(s2, inner_gap)), &y[1], &y[4]);
        cross(plus(plus(x[0], scaled(c2, outer)), scaled(c1, inner)),
              minus(scaled(s2, outer_gap), scaled(s1, inner_gap)), &y[2], &y[3]);
    }
}

/* The butterflies that share their roots: those at `position` in each of `done` interleaved transforms. */
INLINE void butterflies(const sd_fft *fft, int radix, int sign, int done, int position, const ptrdiff_t leg[],
                        const point *restrict from, point *restrict to)
{
    double cosine[LARGEST_RADIX], sine[LARGEST_RADIX];
#pragma GCC unroll 5
    for (int k = 0; k < radix; k++) {
        cosine[k] = fft->cosine[position * done * k];
        sine[k] = sign * fft->sine[position * done * k];
    }
    from += position * done;
    to += position * done * radix;
    for (int i = 0; i < done; i++) {
        point x[LARGEST_RADIX], y[LARGEST_RADIX];
#pragma GCC unroll 5
        for (int k = 0; k < radix; k++)
            x[k] = (point){from[i + leg[k]].re, from[i + leg[k]].im};
        butterfly(radix, x, y);
#pragma GCC unroll 5
        for (int k = 0; k < radix; k++) {
            bool turned = k && position;
            to[i + k * done].re = turned ? y[k].re * cosine[k] - y[k].im * sine[k] : y[k].re;
            to[i + k * done].im = turned ? y[k].re * sine[k] + y[k].im * cosine[k] : y[k].im;
        }
    }
}

/* `done` is the product of the earlier passes' radices. Returns it with this one's. */
INLINE int pass(const sd_fft *fft, int radix, int sign, int done, const point *from, point *to)
{
    /* A forward butterfly whose inputs are reversed is a backward one. */
    ptrdiff_t leg[LARGEST_RADIX];
    for (int k = 0; k < radix; k++)
        leg[k] = (sign == SD_FORWARD ? k : (radix - k) % radix) * (fft->length / radix);
    butterflies(fft, radix, sign, done, 0, leg, from, to);
    for (int position = 1; position * radix * done < fft->length; position++)
        butterflies(fft, radix, sign, done, position, leg, from, to);
    return done * radix;
}

point *sd_fft_lanes(const sd_fft *fft, sd_fft_direction direction, point *values, point *scratch)
{
    for (int done = 1; done < fft->length;) {
        int left = fft->length / done;
        if (left % 4 == 0)
            done = pass(fft, 4, direction, done, values, scratch);
        else if (left % 2 == 0)
            done = pass(fft, 2, direction, done, values, scratch);
        else if (left % 3 == 0)
            done = pass(fft, 3, direction, done, values, scratch);
        else
            done = pass(fft, 5, direction, done, values, scratch);
        point *written = scratch;
        scratch = values;
        values = written;
    }
    return values;
}

INLINE vector gathered(const double *first, ptrdiff_t stride, int lanes)
{
    if (stride == 1 && lanes == LANES)
        return *(const vector *)first;
    vector all = {0};
    for (int lane = 0; lane < LANES; lane++)
        all[lane] = lane < lanes ? first[lane * stride] : 0;
    return all;
}

INLINE void scatter(vector all, double *first, ptrdiff_t stride, int lanes)
{
    if (stride == 1 && lanes == LANES)
        *(vector *)first = all;
    else
        for (int lane = 0; lane < lanes; lane++)
            first[lane * stride] = all[lane];
}

void sd_fft_transform(const sd_fft *fft, sd_fft_direction direction, sd_fft_batch batch)
{
    point *work = sd_alloc_untouched(2 * (size_t)fft->length, sizeof(point));
    for (int first = 0; first < batch.sequences; first += LANES) {
        int lanes = SD_MIN(LANES, batch.sequences - first);
        ptrdiff_t apart = batch.sequence_stride, step = batch.point_stride;
        double *re = batch.re + first * apart, *im = batch.im + first * apart;
        for (int j = 0; j < fft->length; j++)
            work[j] = (point){gathered(re + j * step, apart, lanes), gathered(im + j * step, apart, lanes)};
        const point *result = sd_fft_lanes(fft, direction, work, work + fft->length);
        for (int j = 0; j < fft->length; j++) {
            scatter(result[j].re, re + j * step, apart, lanes);
            scatter(result[j].im, im + j * step, apart, lanes);
        }
    }
    free(work);
}
