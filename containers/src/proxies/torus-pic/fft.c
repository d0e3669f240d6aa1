#include "fft.h"

#include <stdlib.h>

#include "common.h"

Fft fft_create(int length)
{
    Fft fft = {length, SD_NEW(double complex, length), SD_NEW(int, length)};
    /* The pass that joins halves of length h reads roots h to 2h - 1. */
    for (int half = 1; half < length; half *= 2)
        for (int k = 0; k < half; k++)
            fft.roots[half + k] = CMPLX(cos(M_PI * k / half), -sin(M_PI * k / half));
    for (int i = 1; i < length; i++)
        fft.bit_reversed[i] = fft.bit_reversed[i / 2] / 2 + i % 2 * (length / 2);
    return fft;
}

void fft_free(Fft *fft)
{
    free(fft->roots);
    free(fft->bit_reversed);
}

void fft_transform(const Fft *fft, double complex *values)
{
    for (int i = 0; i < fft->length; i++)
        if (i < fft->bit_reversed[i]) {
            double complex kept = values[i];
            values[i] = values[fft->bit_reversed[i]];
            values[fft->bit_reversed[i]] = kept;
        }
    for (int half = 1; half < fft->length; half *= 2)
        for (int first = 0; first < fft->length; first += 2 * half)
            for (int k = 0; k < half; k++) {
                double complex root = fft->roots[half + k], odd = values[first + half + k];
                double complex turned = CMPLX(creal(root) * creal(odd) - cimag(root) * cimag(odd),
                                              creal(root) * cimag(odd) + cimag(root) * creal(odd));
                values[first + half + k] = values[first + k] - turned;
                values[first + k] += turned;
            }
}
