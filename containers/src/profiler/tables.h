/* What each thread has counted. Threads share none of it, and all of it is allocated on first use. */
#pragma once

#include <stddef.h>

#include "interpose.h"

enum {
    MAX_FUNCTIONS = 192,
    MAX_PHASES = 64,
    /* Class 0 is for calls with no message, 1 for empty messages, and k for those of up to 2^(k-2) bytes. */
    SIZE_CLASSES = 48,
    CACHE_BITS = 4,
};

enum route { POINT_TO_POINT, EXCHANGE, PUT, GET };

struct function {
    const char *name, *family;
};

struct cell {
    uint64_t calls, ticks, messages, bytes;
};

struct flow {
    uint64_t key, messages, bytes; /* A key of 0 marks a free slot. */
};

struct scratch {
    void *memory;
    size_t bytes;
};

struct thread {
    struct cell **rows[MAX_PHASES]; /* rows[phase][function][size class] */
    uint64_t occupied[MAX_PHASES];  /* Its part of the ticks with any thread inside MPI: see phases.h. */
    struct flow *flows;             /* Open addressing, in 2^flow_bits slots. */
    unsigned flow_bits, flow_count;
    struct scratch handles, statuses;
    struct known_type {
        word handle;
        MPI_Count bytes; /* Negative for a derived type. */
    } types[1 << CACHE_BITS];
    struct known_group {
        word handle;
        uint64_t epoch;
        struct group *group;
    } groups[1 << CACHE_BITS];
    int number;
    bool retired;
    struct thread *next;
};

#define THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

extern const struct function functions[];
extern const int function_count;
extern struct thread *all_threads;
extern THREAD_LOCAL struct thread *this_thread;

/* Once set, the program runs on, and the file holds this reason in place of numbers that would be wrong. */
extern _Atomic(const char *) failure;

/* Zeroed memory, or NULL with `failure` set. */
void *allocate(size_t count, size_t size);

bool adopt_thread(void);
struct cell *add_row(struct thread *thread, int phase, int function);
struct flow *add_flow(struct thread *thread, uint64_t key);
bool grow_scratch(struct scratch *scratch, size_t bytes);

HOT void *reserve(struct scratch *scratch, size_t bytes)
{
    return unlikely(bytes > scratch->bytes) && !grow_scratch(scratch, bytes) ? NULL : scratch->memory;
}

HOT int size_class(uint64_t bytes)
{
    int class = bytes < 2 ? (int)bytes + 1 : 66 - __builtin_clzll(bytes - 1);
    return class < SIZE_CLASSES ? class : SIZE_CLASSES - 1;
}

HOT uint64_t flow_key(int phase, enum route route, int peer)
{
    return (uint64_t)(phase + 1) << 40 | (uint64_t)route << 32 | (uint32_t)peer;
}

HOT int flow_phase(uint64_t key) { return (int)(key >> 40) - 1; }
HOT int flow_route(uint64_t key) { return (int)(key >> 32 & 0xff); }
HOT int flow_peer(uint64_t key) { return (int)(uint32_t)key; }

/* The slot that holds `key`, or the free one where it belongs. */
HOT struct flow *find_flow(struct flow *flows, unsigned bits, uint64_t key)
{
    unsigned at = hash(key, bits);
    while (flows[at].key != key && flows[at].key)
        at = (at + 1) & ((1u << bits) - 1);
    return &flows[at];
}
