/* Doubles, as many as fill the processor's widest register. */
#pragma once

#include <stdint.h>

#if defined(__AVX__)
#include <immintrin.h>
#endif

#if defined(__AVX512F__)
enum { LANES = 8 };
#elif defined(__AVX__)
enum { LANES = 4 };
#else
enum { LANES = 2 };
#endif

#define INLINE static inline __attribute__((always_inline))

typedef double vector __attribute__((vector_size(LANES * sizeof(double)), aligned(sizeof(double))));
typedef int64_t mask __attribute__((vector_size(sizeof(vector))));

INLINE vector splat(double value)
{
    return value - (vector){0};
}

/* Zero in the lanes where a comparison did not hold. */
INLINE vector kept_where(mask holds, vector value)
{
    return (vector)(holds & (mask)value);
}

/* `yes` in the lanes where a comparison held, and `no` in the rest. */
INLINE vector chosen(mask holds, vector yes, vector no)
{
#if defined(__AVX__) && !defined(__AVX512F__)
    return _mm256_blendv_pd(no, yes, (vector)holds);
#else
    return (vector)((holds & (mask)yes) | (~holds & (mask)no));
#endif
}

INLINE vector larger(vector a, vector b)
{
#if defined(__AVX512F__)
    return _mm512_max_pd(a, b);
#elif defined(__AVX__)
    return _mm256_max_pd(a, b);
#else
    return chosen((mask)(a > b), a, b);
#endif
}

INLINE vector smaller(vector a, vector b)
{
#if defined(__AVX512F__)
    return _mm512_min_pd(a, b);
#elif defined(__AVX__)
    return _mm256_min_pd(a, b);
#else
    return chosen((mask)(a < b), a, b);
#endif
}

INLINE vector square_root(vector value)
{
#if defined(__AVX512F__)
    return _mm512_sqrt_pd(value);
#elif defined(__AVX__)
    return _mm256_sqrt_pd(value);
#else
    return (vector){__builtin_sqrt(value[0]), __builtin_sqrt(value[1])};
#endif
}
