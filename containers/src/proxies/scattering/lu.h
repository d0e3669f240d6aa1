/* Dense complex linear systems, by LU factorization with partial pivoting. */
#pragma once

#include "product.h"

/* `system` has `order` rows, and `sides` more columns that hold the right-hand sides. The solutions replace
 * those, and the factors the rest. `panel` is scratch: GRAIN rows of `order` columns. */
void lu_solve(Matrix system, int order, int sides, Matrix panel);
