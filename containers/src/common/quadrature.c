#include "quadrature.h"

#include <math.h>

/* The index-th largest root of P_n, by Newton's method, and its Gauss weight on [-1, 1]. */
static double legendre_root(int n, int index, double *weight)
{
    double x = cos(M_PI * (index + 0.75) / (n + 0.5)), slope = 1;
    for (int round = 0; round < 10; round++) {
        double value = x, lower = 1;
        for (int l = 2; l <= n; l++) {
            double next = ((2 * l - 1) * x * value - (l - 1) * lower) / l;
            lower = value;
            value = next;
        }
        slope = n * (x * value - lower) / (x * x - 1);
        x -= value / slope;
    }
    *weight = 2 / ((1 - x * x) * slope * slope);
    return x;
}

void sd_quadrature(int count, double *const cosines[3], double weights[])
{
    int levels = (int)sqrt(count);
    while (count % levels)
        levels--;
    int around = count / levels;
    for (int angle = 0; angle < count; angle++) {
        double weight, z = legendre_root(2 * levels, angle / around, &weight);
        double azimuth = M_PI / 2 * (angle % around + 0.5) / around;
        cosines[0][angle] = sqrt(1 - z * z) * cos(azimuth);
        cosines[1][angle] = sqrt(1 - z * z) * sin(azimuth);
        cosines[2][angle] = z;
        weights[angle] = weight / (8 * around);
    }
}
