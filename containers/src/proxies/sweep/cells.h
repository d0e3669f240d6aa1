/* Diamond difference in space and time: the sweep of one group and octant through one chunk of cells. */
#pragma once

#include "problem.h"

/* The angle count is a multiple of ANGLE_BLOCK. The angular flux is prefetched ANGULAR_AHEAD values ahead. */
enum { ANGLE_BLOCK = 8, ANGULAR_AHEAD = 512 };

/* One thread's state. The faces hold the inflow before a chunk is swept, and its outflow afterwards. */
typedef struct {
    double *faces[3]; /* x: [k][j][angle]; y: [k][i in the chunk][angle]; z: [j][i in the chunk][angle] */
    double *plane;    /* [cell of a plane][angle]: the source, then the flux */
} workspace;

typedef struct {
    int group, octant;
    int turn;     /* how many chunks the octant has crossed */
    bool fixup;   /* keep outflows from going negative */
    bool closing; /* replace the angular flux with that at the end of the time step */
} stage;

/* Octant 0 overwrites the chunk's flux moments, and the others add to them. */
void sweep_chunk(const problem *p, const stage *at, const workspace *work);
