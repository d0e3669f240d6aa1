#pragma once

#include "domain.h"

/* Collective. Solves small problems with known answers, by the sweeps and the exchanges of this mode.
 * `ranks` is the timed run's layout. */
void check_known_flows(method mode, const int ranks[3]);
