/* A periodic crystal, in a block of atoms for each rank, and the t-matrices that a rank's zones need. */
#pragma once

#include "common.h"
#include "zone.h"

/* Energies whose t-matrices travel together, and whose solves the threads share. */
enum { GROUP = 8 };

typedef struct {
    sd_grid grid;
    Zone zone;
    int own, held;   /* atoms; those held are all that lie in an own atom's zone */
    int64_t *number; /* of each atom held, ascending */
    Block *t;        /* by atom held, then energy of the group */
    int sends;       /* pairs of an own atom and another rank that needs it */
    int *send_slot, *send_rank;
} Crystal;

Crystal crystal_create(const int atoms[3], bool weak, int shells);
void crystal_free(Crystal *crystal);

/* The number of the atom at a site of an own atom's zone. Site 0 is the atom itself. */
int64_t crystal_atom(const Crystal *crystal, int own, int site);
/* Points t[site] at the t-matrices of an own atom's zone, for one energy of the group. */
void crystal_zone(const Crystal *crystal, int own, int energy, const Block *t[]);

/* Computes the own atoms' t-matrices at up to GROUP wave numbers. The others become NaN. */
void crystal_scatter(Crystal *crystal, const double complex k[], int energies);
/* Collective. Sends those to the ranks that need them. */
void crystal_exchange(Crystal *crystal, int energies);
