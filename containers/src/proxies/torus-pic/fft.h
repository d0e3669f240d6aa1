/* A radix-2 Fourier transform. The field solve is a small part of a step, and needs no more. */
#pragma once

#include <complex.h>

typedef struct {
    int length; /* a power of two */
    double complex *roots;
    int *bit_reversed;
} Fft;

Fft fft_create(int length);
void fft_free(Fft *fft);

/* Forward, in place and not normalized. */
void fft_transform(const Fft *fft, double complex *values);
