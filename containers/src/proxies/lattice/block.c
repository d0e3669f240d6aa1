#include "block.h"

#include <stdlib.h>

#include "common.h"

/* Keeps every index into a rank's links and ghosts within 32 bits. */
static const double MOST_SITES_A_RANK = 1e8;

static void number_sites(Block *block)
{
    int32_t volume = (int32_t)block->grid.local_cells;
    block->slots = sd_alloc(volume, sizeof(int32_t));
    for (Parity parity = EVEN; parity < PARITIES; parity++)
        block->sites[parity] = sd_alloc(volume / 2 + 1, sizeof(Site));
    for (int32_t index = 0; index < volume; index++) {
        Site site;
        for (int mu = 0, rest = index; mu < DIMS; rest /= block->grid.local[mu++])
            site.x[mu] = block->grid.start[mu] + rest % block->grid.local[mu];
        Parity parity = site_parity(site);
        block->slots[index] = block->count[parity];
        block->sites[parity][block->count[parity]++] = site;
    }
}

Block block_create(const int size[DIMS], bool weak)
{
    sd_grid_spec spec = {.dimensions = DIMS, .weak = weak, .periodic = {true, true, true, true}};
    for (int mu = 0; mu < DIMS; mu++) {
        if (size[mu] % 2)
            sd_refuse("--size has the odd extent %d; even-odd splitting needs all four to be even", size[mu]);
        spec.cells[mu] = size[mu];
    }
    Block block = {.grid = sd_grid_create(&spec)};
    double largest_block = sd_max((double)block.grid.local_cells);
    if (largest_block > MOST_SITES_A_RANK)
        sd_refuse("a rank would hold %.3g sites, and can hold %.3g; use more ranks or a smaller --size",
                  largest_block, MOST_SITES_A_RANK);
    number_sites(&block);
    return block;
}

void block_free(Block *block)
{
    free(block->sites[EVEN]);
    free(block->sites[ODD]);
    free(block->slots);
}

int block_start(const Block *block, int mu, int position)
{
    return (int)sd_split_start(block->grid.global[mu], block->grid.ranks[mu], position);
}

int block_rank_at(const Block *block, int mu, int position)
{
    return sd_grid_neighbor(&block->grid, mu, position - block->grid.coords[mu]);
}

int32_t block_slot(const Block *block, Site site)
{
    int32_t index = 0;
    for (int mu = DIMS - 1; mu >= 0; mu--) {
        int local = wrap(site.x[mu] - block->grid.start[mu], block->grid.global[mu]);
        if (local >= block->grid.local[mu])
            return -1;
        index = index * block->grid.local[mu] + local;
    }
    return block->slots[index];
}
