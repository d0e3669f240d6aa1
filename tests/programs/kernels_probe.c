/* Runs the widest vector kernels without MPI, so that they can be tried under an emulator. */
#include <stdio.h>

#include "kernels.h"

int main(void)
{
    enum { N = 3 * STREAM_MULTIPLE };
    static _Alignas(64) double x[N], y[N];
    for (int i = 0; i < N; i++) {
        x[i] = i + 1;
        y[i] = 1000 * i;
    }
    const kernel_set *kernels = kernels_for(0);
    int wrong = kernels->multiply_add(1001, 1, 3) != 3003.0 * kernels->accumulators;
    for (int nontemporal = 0; nontemporal <= kernels->has_nontemporal; nontemporal++)
        for (int k = 0; k < STREAM_KERNELS; k++) {
            _Alignas(64) double out[N] = {0};
            kernels->stream(k, nontemporal, out, x, y, 3, N);
            for (int i = 0; i < N; i++)
                wrong += out[i] != (double[]){x[i], 3 * x[i], x[i] + y[i], x[i] + 3 * y[i]}[k];
        }
    printf("%s: %d wrong\n", kernels->name, wrong);
    return 0;
}
