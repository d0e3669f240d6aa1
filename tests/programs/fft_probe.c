/* Holds the common Fourier transform to the defining sum, at every length that it takes up to a limit. */
#include <complex.h>
#include <stdlib.h>

#include "common.h"
#include "fft.h"

enum { SEQUENCES = 2 * LANES + 1, THREADS_SHARE = LANES + 1 };

static double complex sample(int sequence, int point)
{
    return CMPLX(sd_random_uniform(2 * sequence, point), sd_random_uniform(2 * sequence + 1, point));
}

/* In `rows`, each sequence is a run of complex numbers. Otherwise sequences are columns of two arrays. */
static double worst_error(int length, sd_fft_direction direction, bool rows)
{
    double *data = SD_NEW(double, 2 * SEQUENCES * length), *im = rows ? data + 1 : data + SEQUENCES * length;
    ptrdiff_t step = rows ? 2 : SEQUENCES, apart = rows ? 2 * length : 1;
    double complex *roots = SD_NEW(double complex, length);
    for (int j = 0; j < length; j++) {
        roots[j] = cexp(2 * M_PI * I * (int)direction * j / length);
        for (int s = 0; s < SEQUENCES; s++) {
            data[j * step + s * apart] = creal(sample(s, j));
            im[j * step + s * apart] = cimag(sample(s, j));
        }
    }
    sd_fft *fft = sd_fft_create(length);
#pragma omp parallel for
    for (int s = 0; s < SEQUENCES; s += THREADS_SHARE) {
        sd_fft_batch own = {data + s * apart, im + s * apart, SD_MIN(THREADS_SHARE, SEQUENCES - s), step,
                            apart};
        sd_fft_transform(fft, direction, own);
    }
    double worst = 0;
    for (int s = 0; s < SEQUENCES; s++)
        for (int k = 0; k < length; k++) {
            double complex error = CMPLX(data[k * step + s * apart], im[k * step + s * apart]);
            for (int j = 0; j < length; j++)
                error -= sample(s, j) * roots[j * k % length];
            worst = sd_worse(worst, cabs(error) / length);
        }
    sd_fft_free(fft);
    free(roots);
    free(data);
    return worst;
}

int main(int argc, char **argv)
{
    int longest = 150, lengths = 0;
    const sd_option options[] = {SD_INT("longest", &longest, 1, 4096, "the last length to try"), SD_END};
    sd_start(argc, argv, "fft-probe", "The Fourier transform against its definition", options);
    double worst = 0;
    for (int length = -1; length <= longest; length++) {
        lengths += sd_fft_takes(length);
        for (int way = 0; way < 4 && sd_fft_takes(length); way++)
            worst = sd_worse(worst, worst_error(length, way % 2 ? SD_FORWARD : SD_BACKWARD, way / 2));
    }
    sd_check_within("error", worst, 1e-14);
    sd_figure("lengths", lengths, "1", SD_NEITHER);
    return sd_finish();
}
