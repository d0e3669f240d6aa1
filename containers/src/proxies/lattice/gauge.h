/* The problem's input: the random gauge links, the source b, and a noise field for the checks. Each value
 * depends only on its site's global position, so the problem is the same on any number of ranks. */
#pragma once

#include <stdbool.h>

#include "block.h"
#include "su3.h"

typedef struct {
    int extent[DIMS];
    double roughness;   /* how far links stray from the unit matrix */
    long rotation_seed; /* of a gauge transformation of links and source; 0 for none */
    bool point_source;
} Gauge;

/* The thin link from `site` along `mu`, negated where it crosses the antiperiodic boundary in time. */
Matrix gauge_link(const Gauge *gauge, Site site, int mu);
Vector gauge_source(const Gauge *gauge, Site site);
Vector gauge_noise(const Gauge *gauge, Site site);
