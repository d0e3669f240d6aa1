#pragma once

#include "domain.h"

/* Collective. One time step: a sweep along each axis, and the reduction that sets the next step. */
void take_step(domain *box);
