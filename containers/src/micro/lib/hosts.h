/* Which ranks share a node, and what the nodes are called. */
#pragma once

#include "watch.h"

typedef struct {
    int first_rank, ranks;
} node_ranks;

/* Collective. */
node_ranks my_node(void);

typedef char host_name[96];

/* Collective. Rank 0 gets every rank's host, with ":RANK" after it where ranks share one. All free it. */
host_name *gather_hosts(void);

/* Collective. With several ranks, reports each one's value at {node}. */
void report_by_node(const char *metric, double own, const char *unit, sd_better better);

/* 1, 2, 3, 4, 6, 8, 12, 16... and `last`, for a curve over cores or pairs. After `last` it gives 0. */
int next_count(int count, int last);
int count_steps(int last);
