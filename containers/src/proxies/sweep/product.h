/* The small matrix products that turn moments into directions and back: most of a sweep's arithmetic. */
#pragma once

#include <stdbool.h>

typedef struct {
    int rows, depth;
    int columns;  /* a multiple of LANES */
    int a_stride; /* between rows of a; those of b and c are packed */
    bool add;
} product_shape;

/* c = a b, or c += a b. */
void small_product(product_shape shape, const double *a, const double *b, double *c);
