/* A random permutation that needs no table, so that each rank can work out only its own part of it. */
#pragma once

#include "random.h"

/* Where `index` goes when 0 to count - 1 are shuffled. A Feistel network permutes the next power of four,
 * and is applied again until the result is in range. */
static inline uint64_t sd_shuffled(uint64_t stream, uint64_t index, uint64_t count)
{
    int half = 1;
    while (half < 32 && count > (uint64_t)1 << 2 * half)
        half++;
    uint64_t low_bits = ((uint64_t)1 << half) - 1;
    do
        for (uint64_t round = 0; round < 4; round++) {
            uint64_t low = index & low_bits;
            index = low << half | ((index >> half ^ sd_random_bits(stream, 4 * low + round)) & low_bits);
        }
    while (index >= count);
    return index;
}
