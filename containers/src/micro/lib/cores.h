/* The cores and caches that a rank may use, as Linux describes them under /sys. */
#pragma once

#include "hosts.h"

typedef struct {
    int count;
    int *cpus; /* one hardware thread of each core, in order */
} core_list;

/* Collective, for a benchmark of whole nodes: refuses ranks that share one. Gives OMP_NUM_THREADS cores, or
 * if that is unset all that the rank is allowed; but no more than every node has. */
core_list claim_cores(void);

void pin_to(int cpu);
/* For the start of a parallel region: pins thread i to core i and returns i. */
int pin_thread(const core_list *cores, int expected_threads);

/* The socket that holds every CPU this rank is allowed, or -1 if there is no such one. */
int bound_socket(void);
/* 0 on a kernel without NUMA. */
int numa_domain(int cpu);

enum { CACHE_LEVELS = 4 };

typedef struct {
    int levels, line_bytes; /* `levels` is 0 if the kernel does not tell */
    int64_t bytes[CACHE_LEVELS];
    int last_level_id; /* the same for CPUs that share their last level */
} cache_sizes;

cache_sizes data_caches(int cpu);
/* The sum of the distinct last-level caches of these cores. */
int64_t last_level_bytes(const core_list *cores);

/* Whether a rate comes from the fastest pass, as in STREAM, or from all of them. */
enum { BEST_PASS, MEAN_PASS };
#define RATE_OPTION(CHOICE) SD_CHOICE("rate", CHOICE, "best|mean", "which pass's time gives the rate")

static inline double pass_seconds(const stopwatch *watch, int choice)
{
    return choice == BEST_PASS ? watch->min : watch_mean(watch);
}
