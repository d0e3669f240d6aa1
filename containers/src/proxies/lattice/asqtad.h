/* The fat and long links of the asqtad action, which are built from the original ("thin") links. They cover a
 * rank's block, and the sites just below it along each axis, where its backward hops start. */
#pragma once

#include "gauge.h"

/* The block with a margin. Thin links can be drawn at any site, so smearing needs no messages. */
typedef struct {
    const Gauge *gauge;
    int origin[DIMS], extent[DIMS];
    long stride[DIMS], sites;
    Matrix *thin[DIMS], *fat[DIMS];
} Asqtad;

Asqtad asqtad_smear(const Gauge *gauge, const Block *block);
void asqtad_free(Asqtad *links);

/* What multiplies the vector `steps` sites (1, 3, -1 or -3) along `mu` from `site`, all signs included. */
Matrix asqtad_hop(const Asqtad *links, Site site, int mu, int steps);
