/* The polar filter. Towards a pole the cells narrow, and short zonal waves would outrun the time step, so
 * their tendencies are slowed to those of the shortest wave that is let be. A circle's mean is untouched. */
#pragma once

#include "fft.h"
#include "sphere.h"

typedef struct {
    int longitudes;
    sd_fft *fft;
    double *per_sine; /* 1 / sin(pi wavenumber / longitudes) */
} polar_filter;

/* Two circles at one latitude, which go as the real and imaginary parts of one transform. */
typedef struct {
    double *first, *second;
    double narrowness;
} circle_pair;

polar_filter filter_create(int longitudes);
void filter_free(polar_filter *filter);

/* Below 1 for a row that needs the filter. */
double filter_narrowness(const sphere *globe, int global_row);

/* In place. `scratch` has two points for each longitude. */
void filter_apply(const polar_filter *filter, const circle_pair pairs[], int count, sd_fft_point *scratch);
