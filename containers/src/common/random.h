/* Counter-based random numbers: each is a function of a stream and an index, with no state. Index them by
 * global position, and a problem is the same on any number of ranks and threads. */
#pragma once

#include <math.h>
#include <stdint.h>

/* The SplitMix64 finalizer: a bijection in which each input bit affects every output bit. */
static inline uint64_t sd_mix(uint64_t bits)
{
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9u;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebu;
    return bits ^ bits >> 31;
}

static inline uint64_t sd_random_bits(uint64_t stream, uint64_t index)
{
    const uint64_t golden = 0x9e3779b97f4a7c15u;
    return sd_mix(sd_mix(stream + golden) + golden * (index + 1));
}

/* Uniform between 0 and 1, and never either. */
static inline double sd_random_uniform(uint64_t stream, uint64_t index)
{
    return ((double)(sd_random_bits(stream, index) >> 12) + 0.5) * 0x1p-52;
}

/* Uniform from 0 to limit - 1. */
static inline uint64_t sd_random_below(uint64_t stream, uint64_t index, uint64_t limit)
{
    return sd_random_bits(stream, index) % limit;
}

/* Mean 0 and variance 1, by the Box-Muller transform. */
static inline double sd_random_normal(uint64_t stream, uint64_t index)
{
    double radius = sqrt(-2 * log(sd_random_uniform(stream, index)));
    return radius * cos(2 * M_PI * sd_random_uniform(~stream, index));
}
