#include "call.h"

_Atomic bool recording;
THREAD_LOCAL bool inside_mpi;

void finish(struct call *call)
{
    /* A thread that changes core may see its counter step back by a few cycles. */
    uint64_t elapsed = call->end > call->start ? call->end - call->start : 0;
    call->row[call->largest].calls++;
    call->row[call->largest].ticks += elapsed;
    if (unlikely(call->start < timeline.until) && call->end >= timeline.from)
        timeline_add((struct event){call->start, elapsed, call->largest ? (int64_t)call->bytes : -1,
                                    call->thread->number, (uint16_t)call->function, (uint16_t)call->phase});
    inside_mpi = false;
}
