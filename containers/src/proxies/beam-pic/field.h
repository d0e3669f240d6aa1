/* The space charge's field on a rank's nodes, and on the next plane of nodes along y and along z. */
#pragma once

#include "convolution.h"

/* Along x, y and z, and one more number. */
typedef double Quad __attribute__((vector_size(4 * sizeof(double))));

typedef struct {
    const Mesh *mesh;
    Convolution *convolution;
    double *charge;    /* in particles; an array for each thread, and the first takes their sum */
    double *potential; /* energy a unit mass */
    Quad *force;       /* a unit mass, then the potential */
    double *face[2];   /* outgoing and incoming */
} Field;

Field field_create(const Mesh *mesh);
void field_free(Field *field);

/* Collective. From the threads' deposits. Particles repel with an acceleration of coupling / distance^2. */
void field_solve(Field *field, double coupling);
