/* How the profiler sits between a program and its MPI library.
 *
 * It exports each function under both its MPI_ and its PMPI_ name. Every Fortran binding ends in one of the
 * two, so Fortran needs no wrappers of its own, and a per-thread flag counts only the outermost call.
 *
 * It is not linked to MPI, and finds everything at run time. So it loads into a shell without bringing MPI
 * along, and never brings a second MPI into a program. Arguments travel as whole machine words, because a
 * handle is an int in MPICH and a pointer in Open MPI: under the other ABI they pass through undamaged. */
#pragma once

#include <mpi.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#if !defined(OPEN_MPI) && !defined(MPICH)
#error "the profiler knows the Open MPI and MPICH ABIs; build it with the mpicc of one of them"
#endif

typedef uintptr_t word;
typedef void (*any_function)(void);
_Static_assert(sizeof(word) >= sizeof(MPI_Offset), "the profiler needs a 64-bit machine");

#define unlikely(condition) __builtin_expect(!!(condition), 0)

/* On the path of every call. Left to itself, GCC stops inlining early in a file with so many wrappers. */
#ifdef __SANITIZE_ADDRESS__
#define HOT static inline
#else
#define HOT static inline __attribute__((always_inline))
#endif

any_function find_next(_Atomic(any_function) *slot, const char *name);

/* Whether the program's MPI has the ABI of our mpi.h. No handle may be used unless this has said so. */
bool bind_to_mpi(void);

/* The definition of `symbol` that ours hides, be it MPI's or another tool's. */
#define NEXT(symbol)                                                            \
    __extension__({                                                             \
        static _Atomic(any_function) slot;                                      \
        any_function found = atomic_load_explicit(&slot, memory_order_relaxed); \
        unlikely(!found) ? find_next(&slot, #symbol) : found;                   \
    })

/* For the profiler's own calls: REAL(Comm_rank)(comm, &rank). */
#define REAL(name) ((__typeof__(PMPI_##name) *)NEXT(PMPI_##name))

#define INTERPOSE(symbol, ...)                                                                  \
    __attribute__((visibility("default"))) int interpose_##symbol(__VA_ARGS__) __asm__(#symbol); \
    int interpose_##symbol(__VA_ARGS__)

#define SIGNATURE(name, ...)                                                                \
    _Static_assert(__builtin_types_compatible_p(__typeof__(MPI_##name), int(__VA_ARGS__)), \
                   "functions.txt and mpi.h disagree on MPI_" #name)

#ifdef OPEN_MPI
/* Open MPI's predefined handles are addresses in its library. These are the ones that we use. */
#define PREDEFINED_HANDLES(X) \
    X(ompi_mpi_comm_world) X(ompi_mpi_comm_null) X(ompi_mpi_byte) X(ompi_mpi_op_no_op) \
    X(ompi_request_null) X(ompi_message_no_proc)
#define DECLARE_HANDLE(name) extern void *address_of_##name;
PREDEFINED_HANDLES(DECLARE_HANDLE)
#undef OMPI_PREDEFINED_GLOBAL
#define OMPI_PREDEFINED_GLOBAL(type, name) ((type)address_of_##name)
#endif

/* A status's layout is part of each ABI, and reading it saves two calls a message. */
HOT uint64_t status_bytes(const MPI_Status *status)
{
#ifdef OPEN_MPI
    return status->_ucount;
#else
    return (uint64_t)((unsigned)status->count_hi_and_cancelled >> 1) << 32 | (unsigned)status->count_lo;
#endif
}

HOT bool status_cancelled(const MPI_Status *status)
{
#ifdef OPEN_MPI
    return status->_cancelled;
#else
    return status->count_hi_and_cancelled & 1;
#endif
}

/* The top `bits` bits of a multiplicative hash, which spreads aligned pointers and small numbers alike. */
HOT unsigned hash(uint64_t key, unsigned bits)
{
    return (unsigned)(key * UINT64_C(0x9E3779B97F4A7C15) >> (64 - bits));
}
