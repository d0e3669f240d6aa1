/* Directions for discrete ordinates: Gauss-Legendre in the z cosine, times even steps in azimuth. */
#pragma once

/* Fills in `count` directions of the first octant. With their mirror images, the weights sum to 1. */
void sd_quadrature(int count, double *const cosines[3], double weights[]);
