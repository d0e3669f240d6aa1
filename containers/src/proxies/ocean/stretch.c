#include "stretch.h"

#include <stdlib.h>
#include <string.h>

double for_each_stretch(const basin *sea, const double *levels,
                        double work(const basin *sea, const stretch *part))
{
    double largest = 0;
#pragma omp parallel reduction(max : largest)
    {
        sd_tridiagonal_row *memory = sd_alloc_untouched((sea->levels + 1) * STRIPS, sizeof *memory);
        stretch part = {.rows = (sd_tridiagonal_row *)memset(memory, 0, STRIPS * sizeof *memory) + STRIPS};
#pragma omp for schedule(guided, 2) nowait
        for (int j = 0; j < sea->ny; j++)
            for (part.first = 0; part.first < sea->nx; part.first += STRETCH) {
                part.j = j;
                part.strips = SD_MIN(STRIPS, (sea->nx - part.first + LANES - 1) / LANES);
                part.deepest = 0;
                for (int n = 0; n < part.strips; n++) {
                    part.water[n] = own_strip(sea, levels, part.first + n * LANES, j);
                    part.levels[n] = (int)largest_lane(part.water[n]);
                    part.deepest = SD_MAX(part.deepest, part.levels[n]);
                }
                largest = fmax(largest, work(sea, &part));
            }
        free(memory);
    }
    return largest;
}

void stretch_solve(const basin *sea, const stretch *part, double *const solutions[2])
{
    const int strips = part->strips;
    for (int k = part->deepest - 1; k >= 0; k--) {
        const ptrdiff_t at = part->first + k * sea->pitch + part->j * sea->slab;
        double *first = solutions[0] + at, *second = solutions[1] + at;
        sd_tridiagonal_row *row = part->rows + k * strips;
        for (int n = 0; n < strips; n++) {
            if (k >= part->levels[n])
                continue;
            if (k < part->levels[n] - 1)
                sd_tridiagonal_substitute(&row[n], &row[n + strips]);
            STRIP(first + n * LANES) = row[n].x[0];
            STRIP(second + n * LANES) = row[n].x[1];
        }
    }
}
