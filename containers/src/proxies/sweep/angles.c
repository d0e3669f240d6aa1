#include "angles.h"

#include <math.h>
#include <stdlib.h>

#include "common.h"
#include "quadrature.h"
#include "vector.h"

void spherical_harmonics(const double direction[3], double values[MAX_MOMENTS])
{
    double x = direction[0], y = direction[1], z = direction[2];
    values[0] = 1;
    values[1] = x;
    values[2] = y;
    values[3] = z;
    values[4] = (3 * z * z - 1) / 2;
    values[5] = sqrt(3) * x * z;
    values[6] = sqrt(3) * y * z;
    values[7] = sqrt(3) / 2 * (x * x - y * y);
    values[8] = sqrt(3) * x * y;
    values[9] = z * (5 * z * z - 3) / 2;
    values[10] = sqrt(3 / 8.0) * x * (5 * z * z - 1);
    values[11] = sqrt(3 / 8.0) * y * (5 * z * z - 1);
    values[12] = sqrt(15) / 2 * z * (x * x - y * y);
    values[13] = sqrt(15) * x * y * z;
    values[14] = sqrt(5 / 8.0) * x * (x * x - 3 * y * y);
    values[15] = sqrt(5 / 8.0) * y * (3 * x * x - y * y);
}

void angles_direction(const angles *set, int octant, int angle, double direction[3])
{
    for (int axis = 0; axis < 3; axis++)
        direction[axis] = (travels_down(octant, axis) ? -1 : 1) * set->cosines[axis][angle];
}

static void tabulate(angles *set, int octant)
{
    set->expansion[octant] = SD_NEW(double, set->moments * set->count);
    set->projection[octant] = SD_NEW(double, set->count * set->padded);
    for (int angle = 0; angle < set->count; angle++) {
        double direction[3], harmonics[MAX_MOMENTS];
        angles_direction(set, octant, angle, direction);
        spherical_harmonics(direction, harmonics);
        for (int m = 0; m < set->moments; m++) {
            set->expansion[octant][m * set->count + angle] = (2 * order_of(m) + 1) * harmonics[m];
            set->projection[octant][angle * set->padded + m] = set->weights[angle] * harmonics[m];
        }
    }
}

angles angles_create(int count, int orders)
{
    angles set = {.count = count, .moments = orders * orders, .weights = SD_NEW(double, count)};
    set.padded = (set.moments + LANES - 1) / LANES * LANES;
    for (int axis = 0; axis < 3; axis++)
        set.cosines[axis] = SD_NEW(double, count);
    sd_quadrature(count, set.cosines, set.weights);
    for (int octant = 0; octant < OCTANTS; octant++)
        tabulate(&set, octant);
    return set;
}

void angles_free(angles *set)
{
    for (int axis = 0; axis < 3; axis++)
        free(set->cosines[axis]);
    for (int octant = 0; octant < OCTANTS; octant++) {
        free(set->expansion[octant]);
        free(set->projection[octant]);
    }
    free(set->weights);
}
