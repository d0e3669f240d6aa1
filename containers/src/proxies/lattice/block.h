/* A rank's part of the periodic lattice, and the numbering of its sites within each parity. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "grid.h"

enum { DIMS = 4, TIME = 3 };

typedef enum { EVEN, ODD, PARITIES } Parity;

/* Global coordinates. Any value is valid, and stands for itself modulo the lattice. */
typedef struct {
    int x[DIMS];
} Site;

typedef struct {
    sd_grid grid;
    int32_t count[PARITIES];
    Site *sites[PARITIES]; /* by slot */
    int32_t *slots;        /* by site, x fastest */
} Block;

static inline int wrap(int x, int period)
{
    return x >= 0 && x < period ? x : (x % period + period) % period;
}

static inline Site site_moved(Site site, int mu, int steps)
{
    site.x[mu] += steps;
    return site;
}

static inline Parity site_parity(Site site)
{
    return (site.x[0] + site.x[1] + site.x[2] + site.x[3]) % 2 ? ODD : EVEN;
}

static inline Parity opposite(Parity parity)
{
    return parity == EVEN ? ODD : EVEN;
}

/* Weak scaling tiles one block of `size` for each rank; strong scaling cuts up one lattice of `size`. */
Block block_create(const int size[DIMS], bool weak);
void block_free(Block *block);

/* The first coordinate of the ranks at `position` along `mu`. */
int block_start(const Block *block, int mu, int position);
/* The rank that shares our position in all but `mu`. */
int block_rank_at(const Block *block, int mu, int position);
/* The slot of a site among those of its parity, or -1 if it is another rank's. */
int32_t block_slot(const Block *block, Site site);
