/* The arithmetic of stream and peak-flops, once for each vector instruction set. The set is chosen at run
 * time, so that a build for the oldest nodes still measures the newest truly. It needs no MPI. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { COPY, SCALE, ADD, TRIAD, STREAM_KERNELS };
enum { STREAM_MULTIPLE = 64 };

typedef struct {
    const char *name;
    bool has_nontemporal;
    int accumulators; /* doubles that `multiply_add` updates each step, with two flops each */
    /* out = x, s x, x + y or x + s y. Arrays are 64-byte aligned, and n is a multiple of STREAM_MULTIPLE. */
    void (*stream)(int kernel, bool nontemporal, double *out, const double *x, const double *y, double s,
                   size_t n);
    /* Adds `term` to every accumulator `steps` times, by multiply-adds, and returns the sum of their gains.
     * `factor` must be 1: it is an argument so that the compiler can't know that. */
    double (*multiply_add)(int64_t steps, double factor, double term);
} kernel_set;

#define SIMD_CHOICES "widest|avx512|avx2|neon|portable"

/* `choice` is a position in SIMD_CHOICES. Null if this processor lacks it. */
const kernel_set *kernels_for(int choice);
