/* Linked in place of sweep's main: reports the error in a smooth solution on a box of 1 cm. */
#include <math.h>

#include "manufactured.h"

static double smooth_shape(const double point[3], double gradient[3])
{
    double phase = point[0] + 2 * point[1] - 1.5 * point[2];
    gradient[0] = cos(phase);
    gradient[1] = 2 * cos(phase);
    gradient[2] = -1.5 * cos(phase);
    return 2 + sin(phase);
}

int main(int argc, char **argv)
{
    sd_start(argc, argv, "sweep-order", "The sweep's error over the grid", (const sd_option[]){SD_END});
    for (int n = 16; n <= 64; n *= 2) {
        problem p = problem_create(&(settings){.cells = {n, n, n}, .angles = 8, .groups = 1, .orders = 4,
                                               .chunk = 4, .cell_cm = 1.0 / n, .step_s = 1});
        wavefront w = wavefront_create(&p);
        double error = sd_max(manufactured_error(&w, smooth_shape));
        sd_check(isfinite(error), "the error is finite");
        sd_report(&(sd_measurement){
            .metric = "error", .value = error, .unit = "1", .at = {{.name = "cells", .number = n}}});
        wavefront_free(&w);
        problem_free(&p);
    }
    return sd_finish();
}
