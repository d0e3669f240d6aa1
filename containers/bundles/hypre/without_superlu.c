/* BoomerAMG can hand its coarsest level to SuperLU_DIST. amg never asks it to, and these definitions keep
 * that library, its graph partitioners and MPI's C++ bindings out of the link. */
#include "common.h"

#define LEFT_OUT(name)                                                                                       \
    void name(void)                                                                                          \
    {                                                                                                        \
        sd_abort("hypre called " #name ", and amg is built without SuperLU_DIST");                           \
    }

LEFT_OUT(hypre_SLUDistSetup)
LEFT_OUT(hypre_SLUDistSolve)
LEFT_OUT(hypre_SLUDistDestroy)
