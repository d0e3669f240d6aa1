/* A uniformly charged sphere, whose field and whose expansion from rest are known. */
#pragma once

#include "beam.h"

typedef struct {
    double field, doubling_time; /* relative */
} SphereErrors;

/* Collective. Runs it on the beam's own mesh, in place of its particles, and checks both errors. */
SphereErrors check_sphere(Beam *beam);
