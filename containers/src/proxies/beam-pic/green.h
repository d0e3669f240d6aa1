/* The integrated Green function: the potential of a unit charge that fills one cell of CELL_SHAPE evenly. */
#pragma once

/* At the node this many cells away, each at least 0. */
double green_function(int i, int j, int k);
/* The largest relative gap between its near and far forms, where one gives way to the other. */
double green_seam_error(void);
