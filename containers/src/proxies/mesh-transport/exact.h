/* Two problems with known answers, solved on a small mesh by the timed problem's sweeps and messages. */
#pragma once

#include "transport.h"

/* Collective. Makes the checks, on `cells` cubed cells a rank. Returns the attenuated beams' error. */
double exact_check(const material *medium, int cells, double jitter);
