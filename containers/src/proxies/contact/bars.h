/* The analytic problems that precede a collision: bars that are turned, pulled, and made to meet. */
#pragma once

/* Collective. Makes its checks, and gives the stress and duration of contact over their exact values. */
void bars_check(double *stress_ratio, double *duration_ratio);
