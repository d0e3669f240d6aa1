/* The life of one recorded call: prepare, enter, MPI's own work, leave, its messages, finish. */
#pragma once

#include "phases.h"
#include "timeline.h"

struct call {
    struct thread *thread;
    struct cell *row;
    int function, phase;
    int largest; /* The size class that takes the call and its time. */
    int watched;
    uint64_t start, end, bytes;
    MPI_Request *requests, *handles; /* The program's array, and what it held before the call. */
};

extern _Atomic bool recording;
extern THREAD_LOCAL bool inside_mpi;

HOT bool should_record(void)
{
    return atomic_load_explicit(&recording, memory_order_acquire) && !inside_mpi &&
           (this_thread || adopt_thread());
}

HOT void prepare(struct call *call, int function)
{
    inside_mpi = true;
    struct thread *thread = call->thread = this_thread;
    int phase = call->phase = atomic_load_explicit(&current_phase, memory_order_relaxed);
    struct cell **rows = thread->rows[phase];
    call->row = unlikely(!rows || !rows[function]) ? add_row(thread, phase, function) : rows[function];
    call->function = function;
    call->largest = 0;
    call->bytes = 0;
}

HOT void enter(struct call *call)
{
    call->start = concurrent ? occupy() : ticks();
}

HOT void leave(struct call *call)
{
    call->end = ticks();
    if (concurrent)
        vacate(call->end);
}

HOT void count_message(struct call *call, uint64_t bytes)
{
    int class = size_class(bytes);
    call->row[class].messages++;
    call->row[class].bytes += bytes;
    call->bytes += bytes;
    if (class > call->largest)
        call->largest = class;
}

/* `peer` is a world rank, or negative for a process of another world. */
HOT void count_flow(struct call *call, enum route route, int peer, uint64_t bytes)
{
    count_message(call, bytes);
    if (peer < 0)
        return;
    uint64_t key = flow_key(call->phase, route, peer);
    struct flow *flow = find_flow(call->thread->flows, call->thread->flow_bits, key);
    if (unlikely(!flow->key))
        flow = add_flow(call->thread, key);
    flow->messages++;
    flow->bytes += bytes;
}

void finish(struct call *call);
