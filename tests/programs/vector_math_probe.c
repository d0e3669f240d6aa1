/* Prints vector_exp and vector_log of each argument; with none, their largest errors in units of the last
 * place, against libm's long double. */
#include <stdio.h>
#include <stdlib.h>

#include "random.h"
#include "vector_math.h"

static double worse(double worst, double found, long double exact)
{
    double error = (double)(fabsl(found - exact) / ldexpl(1, ilogbl(exact) - 52));
    return error > worst || isnan(error) ? error : worst;
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++)
        printf("%.17g %.17g\n", vector_exp(splat(atof(argv[i])))[0], vector_log(splat(atof(argv[i])))[0]);
    if (argc > 1)
        return 0;
    const double ranges[] = {708, 20, 1, 1e-6};
    double exp_error = 0, log_error = 0;
    for (int trial = 0; trial < 200000 / LANES; trial++) {
        vector x = {0}, y = {0};
        for (int lane = 0; lane < LANES; lane++) {
            x[lane] = ranges[trial % 4] * (2 * sd_random_uniform(lane, trial) - 1);
            y[lane] = exp(x[lane]);
        }
        vector exps = vector_exp(x), logs = vector_log(y);
        for (int lane = 0; lane < LANES; lane++) {
            exp_error = worse(exp_error, exps[lane], expl(x[lane]));
            log_error = worse(log_error, logs[lane], logl(y[lane]));
        }
    }
    printf("%g %g\n", exp_error, log_error);
    return 0;
}
