/* Complex Fourier transforms of many sequences, one in each lane of a vector, for lengths whose only prime
 * factors are 2, 3 and 5. Forward is sum_j x[j] exp(-2 pi i j k / length). Neither direction normalizes, so
 * there and back multiplies by the length.
 *
 * A transform only reads its plan and starts no threads: OpenMP threads may share a plan, and each transform
 * its own sequences. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "vector.h"

typedef enum { SD_FORWARD = -1, SD_BACKWARD = 1 } sd_fft_direction;

typedef struct sd_fft sd_fft;

/* Ask first, and refuse the run in its own terms: sd_fft_create aborts on any other length. */
bool sd_fft_takes(int length);
sd_fft *sd_fft_create(int length);
void sd_fft_free(sd_fft *fft);

/* Point j of sequence s is re[i] + im[i] I, at i = j * point_stride + s * sequence_stride. For an array of
 * `double complex`, im is re + 1 and the strides are doubled. */
typedef struct {
    double *re, *im;
    int sequences;
    ptrdiff_t point_stride, sequence_stride; /* in doubles; a sequence_stride of 1 is fastest */
} sd_fft_batch;

/* In place. Any number of sequences will do, and a multiple of LANES wastes no lane. */
void sd_fft_transform(const sd_fft *fft, sd_fft_direction direction, sd_fft_batch batch);

/* One point of LANES sequences. */
typedef struct {
    vector re, im;
} sd_fft_point;

/* The kernel, for a caller that gathers its own sequences. Both arrays have the plan's length and are
 * overwritten. Returns the one that holds the result. */
sd_fft_point *sd_fft_lanes(const sd_fft *fft, sd_fft_direction direction, sd_fft_point *values,
                           sd_fft_point *scratch);
