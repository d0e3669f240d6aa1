/* Two ranks that exchange messages, and the ping-pong between them. */
#pragma once

#include "message.h"

typedef struct {
    int partner; /* in MPI_COMM_WORLD; MPI_PROC_NULL while this rank sits out */
    int bytes;
    char *outgoing, *incoming;
} pair;

/* Collective. Rank i and rank i + N/2, which are on different nodes if ranks fill the nodes in order.
 * Refuses an odd N. Begins the report, and notes any pairs that share a node. */
pair pair_across_halves(size_t max_bytes);
void pair_free(pair *self);

/* The lower rank leads. */
static inline bool pair_leads(const pair *self)
{
    return sd_rank() < self->partner;
}

/* Before and after the timed part. `pair_errors` counts wrong bytes in the last message received. */
void pair_prepare(pair *self, int bytes);
int64_t pair_errors(const pair *self);

/* Collective over `comm`. Times round trips on each leader's watch, and returns the wrong bytes. */
int64_t time_round_trips(MPI_Comm comm, pair *self, int bytes, double seconds, stopwatch *watch);

/* Half a round trip, in microseconds. */
static inline summary one_way_us(summary round_trip)
{
    return scaled(round_trip, 0.5e6);
}
