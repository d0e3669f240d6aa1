/* exp and log of a vector, each within 2 units in the last place, with no table and no branch. */
#pragma once

#include "vector.h"

typedef uint64_t vector_bits __attribute__((vector_size(sizeof(vector))));

/* log 2 in two parts. The first is short, so that its product with any exponent is exact. */
#define LOG_2_HEAD 0x1.62e42feep-1
#define LOG_2_TAIL 0x1.a39ef35793c76p-33

/* Adding this rounds to a whole number, and leaves that number in the lowest bits. */
#define ROUNDING_SHIFT 0x1.8p52

/* For x from -708 to 709. Within one beyond those it becomes 0 and infinity. NaN stays NaN. */
INLINE vector vector_exp(vector x)
{
    x = larger(splat(-709.0), -larger(splat(-710.0), -x));
    vector shifted = x * 0x1.71547652b82fep0 + (ROUNDING_SHIFT + 1023);
    vector twos = shifted - (ROUNDING_SHIFT + 1023);
    vector r = x - twos * LOG_2_HEAD - twos * LOG_2_TAIL, r2 = r * r, r4 = r2 * r2;
    /* Taylor's series for |r| < 0.35, in groups that don't wait for each other. */
    vector low = 1. / 2 + r * (1. / 6) + r2 * (1. / 24 + r * (1. / 120));
    vector middle = 1. / 720 + r * (1. / 5040) + r2 * (1. / 40320 + r * (1. / 362880));
    vector high = 1. / 3628800 + r * (1. / 39916800) + r2 * (1. / 479001600 + r * (1. / 6227020800));
    return (1 + (r + r2 * (low + r4 * (middle + r4 * high)))) * (vector)((vector_bits)shifted << 52);
}

/* For finite x from 2.3e-308 up. Anything else, zero too, gives NaN. */
INLINE vector vector_log(vector x)
{
    const uint64_t one = 0x3ff0000000000000, root_of_half = 0x3fe6a09e667f3bcd;
    vector_bits exponent = ((vector_bits)x + (one - root_of_half)) >> 52;
    vector twos = (vector)(exponent | (vector_bits)splat(0x1p52)) - (0x1p52 + 1023);
    /* x = 2^twos (1 + f), and log(1 + f) = 2 atanh s, with |s| < 0.18. */
    vector f = (vector)((vector_bits)x - (exponent << 52) + one) - 1;
    vector s = f / (2 + f), z = s * s, z2 = z * z, z4 = z2 * z2;
    vector low = 2. / 3 + z * (2. / 5) + z2 * (2. / 7 + z * (2. / 9));
    vector middle = 2. / 11 + z * (2. / 13) + z2 * (2. / 15 + z * (2. / 17));
    vector series = z * (low + z4 * (middle + z4 * (2. / 19 + z * (2. / 21))));
    vector result = twos * LOG_2_HEAD + (f - (s * (f - series) - twos * LOG_2_TAIL));
    mask valid = (mask)(x >= 0x1p-1022) & (mask)(x <= 0x1.fffffffffffffp1023);
    return (vector)((mask)result | ~valid);
}
