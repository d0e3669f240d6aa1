/* The --simd option. */
#pragma once

#include "common.h"
#include "kernels.h"

#define SIMD_OPTION(CHOICE) SD_CHOICE("simd", CHOICE, SIMD_CHOICES, "the vector instructions to use")

/* Collective. Records the set that rank 0 really uses. */
static inline const kernel_set *choose_kernels(int choice)
{
    const kernel_set *kernels = kernels_for(choice);
    if (sd_total(!kernels))
        sd_refuse("a node's processor lacks the instructions that --simd asks for; use --simd widest");
    sd_parameter("simd", "%s", kernels->name);
    return kernels;
}
