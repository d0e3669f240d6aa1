/* A fixed amount of work that touches no memory: additions that each wait for the one before. They take one
 * cycle each on current x86 and Arm cores, so they also tell the clock's real speed. */
#pragma once

#include <stdint.h>

enum { ADDS_A_BLOCK = 64 };

/* Returns `sum` + blocks * ADDS_A_BLOCK. */
static inline uint64_t add_blocks(uint64_t sum, int64_t blocks)
{
    /* Some cores fold chains of added constants, so the 1 must not be known to be one. */
    static volatile uint64_t hidden_one = 1;
    uint64_t one = hidden_one;
    for (int64_t block = 0; block < blocks; block++)
#pragma GCC unroll 64
        for (int i = 0; i < ADDS_A_BLOCK; i++) {
            sum += one;
            __asm__ volatile("" : "+r"(sum));
        }
    return sum;
}
