#include "materials.h"

static const struct {
    double total, absorption, emission;
    double up, down; /* the shares of scattering that go evenly to faster, and to slower, groups */
    double mean_cosine;
} DATA[MATERIALS] = {
    [BACKGROUND] = {.total = 1.0, .absorption = 0.5, .up = 0.1, .down = 0.7, .mean_cosine = 0.1},
    [BLOCK] = {.total = 2.0, .absorption = 0.8, .emission = 1, .up = 0.1, .down = 0.4, .mean_cosine = 0.2},
};

double total_cross_section(int material, int group)
{
    return DATA[material].total + 0.01 * group;
}

double absorption_cross_section(int material, int group)
{
    return DATA[material].absorption + 0.005 * group;
}

static double share(int material, int groups, int from, int to)
{
    int faster = from, slower = groups - 1 - from;
    double up = faster ? DATA[material].up : 0, down = slower ? DATA[material].down : 0;
    return to < from ? up / faster : to > from ? down / slower : 1 - up - down;
}

/* Henyey-Greenstein scattering, mild enough to stay positive when cut off at any order. */
double scattering_cross_section(int material, int groups, int from, int to, int order)
{
    double scattered = total_cross_section(material, from) - absorption_cross_section(material, from);
    for (int l = 0; l < order; l++)
        scattered *= DATA[material].mean_cosine;
    return scattered * share(material, groups, from, to);
}

double speed_cm_s(int groups, int group)
{
    return groups - group;
}

double emission_rate(int material)
{
    return DATA[material].emission;
}
