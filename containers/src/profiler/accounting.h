/* The vocabulary of functions.txt: what a call that succeeded has moved, and to whom. */
#pragma once

#include "call.h"
#include "groups.h"

/* The block that a collective has for each rank: one size for all, a count each, or a count and type each. */
struct blocks {
    MPI_Count count;
    const void *counts;
    size_t count_bytes;
    MPI_Datatype type;
    const MPI_Datatype *types;
};

#define SAME(n, t) (&(struct blocks){.count = (n), .type = (t)})
#define EACH(ns, t) (&(struct blocks){.counts = (ns), .count_bytes = sizeof *(ns), .type = (t)})
#define MIXED(ns, ts) (&(struct blocks){.counts = (ns), .count_bytes = sizeof *(ns), .types = (ts)})

MPI_Count measure_type(struct known_type *known, MPI_Datatype type);

HOT uint64_t bytes_of(struct call *call, MPI_Count count, MPI_Datatype type)
{
    if (count <= 0) /* The type may then be null. */
        return 0;
    struct known_type *known = &call->thread->types[hash((word)type, CACHE_BITS)];
    bool cached = known->handle == (word)type && known->bytes >= 0;
    return (uint64_t)count * (uint64_t)(cached ? known->bytes : measure_type(known, type));
}

/* messages.c */
void moved(struct call *call, MPI_Count count, MPI_Datatype type);
void sent(struct call *call, MPI_Count count, MPI_Datatype type, int dest, MPI_Comm comm);
void put(struct call *call, MPI_Count count, MPI_Datatype type, int target, MPI_Win window);
void got(struct call *call, MPI_Count count, MPI_Datatype type, int target, MPI_Win window);
void contributed(struct call *call, const struct blocks *blocks, MPI_Comm comm);
void reduced(struct call *call, const struct blocks *blocks, MPI_Comm comm);
void gathered(struct call *call, const struct blocks *blocks, int root, MPI_Comm comm);
void scattered(struct call *call, const struct blocks *blocks, int root, MPI_Comm comm);
void sent_to_all(struct call *call, const struct blocks *blocks, MPI_Comm comm);
void sent_to_neighbours(struct call *call, const struct blocks *blocks, MPI_Comm comm);

HOT void received(struct call *call, const MPI_Status *status)
{
    if (status != MPI_STATUS_IGNORE && status->MPI_SOURCE != MPI_PROC_NULL && !status_cancelled(status))
        count_message(call, status_bytes(status));
}

HOT void read_from_file(struct call *call, const MPI_Status *status)
{
    if (status != MPI_STATUS_IGNORE)
        count_message(call, status_bytes(status));
}

/* Only a status tells how much arrived, so where the program ignores statuses we pass our own.
 * Both ABIs use one value for MPI_STATUS_IGNORE and MPI_STATUSES_IGNORE. */
#define KEEP(statuses, count) (statuses) = keep(call, statuses, count)

HOT MPI_Status *keep(struct call *call, MPI_Status *statuses, int count)
{
    if (statuses != MPI_STATUS_IGNORE || count <= 0)
        return statuses;
    MPI_Status *ours = reserve(&call->thread->statuses, (size_t)count * sizeof *ours);
    return ours ? ours : statuses;
}

/* Completion overwrites the handles, so they are copied first. */
HOT void watch(struct call *call, int count, MPI_Request *requests)
{
    bool any = count > 0 && requests;
    call->requests = requests;
    call->handles = any ? reserve(&call->thread->handles, (size_t)count * sizeof *requests) : NULL;
    call->watched = call->handles ? count : 0;
    if (call->watched == 1)
        call->handles[0] = requests[0];
    else
        for (int i = 0; i < call->watched; i++)
            call->handles[i] = requests[i];
}

/* requests.c */
void posted(struct call *call, MPI_Request *request);
void expect(struct call *call, MPI_Request *request, bool real);
void expect_from_file(struct call *call, MPI_Request *request);
void prepared_send(struct call *call, MPI_Request *request, MPI_Count count, MPI_Datatype type, int dest,
                   MPI_Comm comm);
void prepared_receive(struct call *call, MPI_Request *request, bool real);
void started(struct call *call);
/* The watched requests at `indices`, or the first `count` if that is NULL. */
void completed(struct call *call, int count, const int *indices, const MPI_Status *statuses);
void forget_freed(struct call *call);
