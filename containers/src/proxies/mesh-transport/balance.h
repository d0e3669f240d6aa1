/* The particle balance that checks a solve: what is emitted must be absorbed or leak through a wall. */
#pragma once

#include "transport.h"

/* Over all ranks and groups. Only what leaves by a wall has leaked, so what is lost between ranks shows. */
typedef struct {
    double emitted, absorbed, leaked;
} balance;

/* Collective. */
balance balance_of(const transport *problem);
