/* Reversible Arrhenius reactions, by the law of mass action. */
#pragma once

#include "flow.h"

/* Sets each species' `change` to `kept` times itself, plus the rate at which the species is made. */
void react(const flow *gas, double kept);
