/* Morton keys in three dimensions: the bits of x, y and z interleaved, x lowest. Sorted keys walk an oct-tree
 * depth first, so the cells of any subtree are consecutive, and key >> 3 is a cell's parent. */
#pragma once

#include <stdint.h>

/* Of each coordinate. Higher bits are dropped. */
enum { SD_MORTON_BITS = 21 };

/* Moves bit i to bit 3i. */
static inline uint64_t sd_morton_spread(uint32_t coordinate)
{
    uint64_t bits = coordinate & 0x1fffffu;
    bits = (bits | bits << 32) & 0x001f00000000ffffu;
    bits = (bits | bits << 16) & 0x001f0000ff0000ffu;
    bits = (bits | bits << 8) & 0x100f00f00f00f00fu;
    bits = (bits | bits << 4) & 0x10c30c30c30c30c3u;
    return (bits | bits << 2) & 0x1249249249249249u;
}

static inline uint64_t sd_morton_key(uint32_t x, uint32_t y, uint32_t z)
{
    return sd_morton_spread(x) | sd_morton_spread(y) << 1 | sd_morton_spread(z) << 2;
}

/* The inverse: x, y or z for `axis` 0, 1 or 2. */
static inline uint32_t sd_morton_coordinate(uint64_t key, int axis)
{
    uint64_t bits = key >> axis & 0x1249249249249249u;
    bits = (bits | bits >> 2) & 0x10c30c30c30c30c3u;
    bits = (bits | bits >> 4) & 0x100f00f00f00f00fu;
    bits = (bits | bits >> 8) & 0x001f0000ff0000ffu;
    bits = (bits | bits >> 16) & 0x001f00000000ffffu;
    return (uint32_t)((bits | bits >> 32) & 0x1fffffu);
}
