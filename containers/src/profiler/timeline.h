/* The calls that overlap one window of the run, in a buffer of fixed size. */
#pragma once

#include "interpose.h"

struct event {
    uint64_t start, ticks;
    int64_t bytes; /* Negative if the call had no message. */
    int thread;
    uint16_t function, phase;
};

extern struct timeline {
    uint64_t from, until; /* Ticks. Both are 0 if there is no timeline. */
    uint64_t origin, start_ns, length_ns, capacity;
    _Atomic uint64_t seen;
    struct event *events;
} timeline;

/* False unless `window` is START:SECONDS. */
bool timeline_configure(const char *window, int ranks);
void timeline_start(uint64_t now, double ns_per_tick);
void timeline_add(struct event event);
