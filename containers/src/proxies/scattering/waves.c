#include "waves.h"

#include <math.h>

enum { WIDE_L = 2 * L_MAX, WIDE_CHANNELS = (WIDE_L + 1) * (WIDE_L + 1) };

/* For each entry of a translation, the waves that add to it: at most two for every other degree. */
static struct {
    int count, channel[2 * (L_MAX + 1)];
    double weight[2 * (L_MAX + 1)];
} couplings[CHANNELS][CHANNELS];

void radial_functions(Wave wave, double complex x, int last, double complex f[])
{
    if (wave == OUTGOING) {
        double complex inverse = 1 / x;
        f[0] = -I * cexp(I * x) * inverse;
        f[1] = f[0] * (inverse - I);
        for (int l = 1; l < last; l++)
            f[l + 1] = (2 * l + 1) * inverse * f[l] - f[l - 1];
        return;
    }
    /* That recurrence is unstable for j, so it takes the power series. */
    double complex leading = 1;
    for (int l = 0; l <= last; l++, leading *= x / (2 * l + 1)) {
        double complex term = f[l] = leading;
        for (int n = 1; n < 30; n++)
            f[l] += term *= x * x * (-0.5 / (n * (2 * (l + n) + 1)));
    }
}

double harmonics(const double r[3], int last, double y[])
{
    double length = sqrt(r[0] * r[0] + r[1] * r[1] + r[2] * r[2]), z = r[2] / length;
    double complex around = CMPLX(r[0] / length, r[1] / length), turn = 1;
    double diagonal = sqrt(1 / (4 * M_PI));
    for (int m = 0; m <= last; m++, turn *= around, diagonal *= sqrt(1 + 0.5 / m)) {
        /* Normalized Legendre functions, without their factor sin^m, which is in `turn`. */
        double legendre = m ? M_SQRT2 * diagonal : diagonal, lagging = 0;
        for (int l = m; l <= last; l++) {
            y[l * (l + 1) - m] = legendre * cimag(turn);
            y[l * (l + 1) + m] = legendre * creal(turn);
            double gain = sqrt((2.0 * l + 1) * (2 * l + 3) / ((l + 1 - m) * (l + 1 + m)));
            double next = gain * (z * legendre - lagging);
            lagging = legendre / gain;
            legendre = next;
        }
    }
    return length;
}

/* Gauss-Legendre rings, found by Newton's method, with evenly spaced points on each. */
double sphere_point(int point, double direction[3])
{
    double z = cos(M_PI * (point % SPHERE_RINGS + 0.75) / (SPHERE_RINGS + 0.5)), slope = 0;
    for (int iteration = 0; iteration < 6; iteration++) {
        double p[SPHERE_RINGS + 1] = {1, z};
        for (int l = 1; l < SPHERE_RINGS; l++)
            p[l + 1] = ((2 * l + 1) * z * p[l] - l * p[l - 1]) / (l + 1);
        slope = SPHERE_RINGS * (p[SPHERE_RINGS - 1] - z * p[SPHERE_RINGS]) / (1 - z * z);
        z -= p[SPHERE_RINGS] / slope;
    }
    double spacing = M_PI / SPHERE_RINGS, azimuth = spacing * (point / SPHERE_RINGS);
    direction[0] = sqrt(1 - z * z) * cos(azimuth);
    direction[1] = sqrt(1 - z * z) * sin(azimuth);
    direction[2] = z;
    return spacing * 2 / ((1 - z * z) * slope * slope);
}

void waves_prepare(void)
{
    double y[SPHERE_POINTS][WIDE_CHANNELS], weight[SPHERE_POINTS], direction[3];
    for (int point = 0; point < SPHERE_POINTS; point++) {
        weight[point] = sphere_point(point, direction);
        harmonics(direction, WIDE_L, y[point]);
    }
    for (int row = 0; row < CHANNELS; row++)
        for (int column = 0; column < CHANNELS; column++)
            for (int channel = 0; channel < WIDE_CHANNELS; channel++) {
                double gaunt = 0;
                for (int point = 0; point < SPHERE_POINTS; point++)
                    gaunt += weight[point] * y[point][row] * y[point][column] * y[point][channel];
                if (fabs(gaunt) < 1e-10)
                    continue;
                int power_of_i = degree_of(row) + degree_of(channel) - degree_of(column);
                int term = couplings[row][column].count++;
                couplings[row][column].channel[term] = channel;
                couplings[row][column].weight[term] = (power_of_i % 4 ? -4 : 4) * M_PI * gaunt;
            }
}

void translation(Matrix block, Wave wave, double complex k, const double shift[3], double complex factor)
{
    double y[WIDE_CHANNELS];
    double complex radial[WIDE_L + 1], at_shift[WIDE_CHANNELS];
    radial_functions(wave, k * harmonics(shift, WIDE_L, y), WIDE_L, radial);
    for (int channel = 0; channel < WIDE_CHANNELS; channel++)
        at_shift[channel] = factor * radial[degree_of(channel)] * y[channel];
    for (int row = 0; row < CHANNELS; row++)
        for (int column = 0; column < CHANNELS; column++) {
            double complex sum = 0;
            for (int term = 0; term < couplings[row][column].count; term++)
                sum += couplings[row][column].weight[term] * at_shift[couplings[row][column].channel[term]];
            set_entry(block, row, column, sum);
        }
}
