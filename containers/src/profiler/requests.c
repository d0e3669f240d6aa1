/* What each outstanding request stands for, so that a wait is credited with what it completes.
 *
 * A handle is not a unique key. Both MPIs give one shared handle to every send that completes at once. And
 * between a wait's return and our look-up, another thread may be given the handle that it has just freed.
 * So a bucket keeps its entries oldest first, and each remembers where the program stored it, and when. */
#include <sched.h>
#include <stdlib.h>

#include "accounting.h"

enum { FIRST_BITS = 6, SLAB_ENTRIES = 64, SEARCH_LIMIT = 32 };

enum kind { NO_MESSAGE, KNOWN_SIZE, RECEIVE, FILE_READ };

struct entry {
    struct entry *next;
    MPI_Request handle;
    const MPI_Request *place;
    uint64_t born, bytes;
    int peer;
    unsigned char kind;
    bool persistent, active;
};

struct bucket {
    struct entry *first, *last;
};

static struct bucket first_buckets[1 << FIRST_BITS], *buckets = first_buckets;
static unsigned bits = FIRST_BITS;
static size_t capacity;
static struct entry *spare;
static atomic_flag locked = ATOMIC_FLAG_INIT;

HOT void lock(void)
{
    if (concurrent)
        for (unsigned tries = 1; atomic_flag_test_and_set_explicit(&locked, memory_order_acquire); tries++)
            if (tries % 64 == 0)
                sched_yield();
}

HOT void unlock(void)
{
    atomic_flag_clear_explicit(&locked, memory_order_release);
}

HOT struct bucket *bucket_of(MPI_Request handle)
{
    return &buckets[hash((word)handle, bits)];
}

HOT void append(struct entry *entry)
{
    struct bucket *bucket = bucket_of(entry->handle);
    entry->next = NULL;
    *(bucket->first ? &bucket->last->next : &bucket->first) = entry;
    bucket->last = entry;
}

static void double_buckets(void)
{
    struct bucket *old = buckets, *larger = allocate((size_t)2 << bits, sizeof *larger);
    if (!larger)
        return;
    size_t count = (size_t)1 << bits++;
    buckets = larger;
    for (size_t i = 0; i < count; i++)
        for (struct entry *entry = old[i].first, *next; entry; entry = next) {
            next = entry->next;
            append(entry);
        }
    if (old != first_buckets)
        free(old);
}

__attribute__((noinline)) static bool grow(void)
{
    struct entry *slab = allocate(SLAB_ENTRIES, sizeof *slab);
    if (!slab)
        return false;
    for (int i = 0; i + 1 < SLAB_ENTRIES; i++)
        slab[i].next = &slab[i + 1];
    spare = slab;
    if ((capacity += SLAB_ENTRIES) > (size_t)1 << bits)
        double_buckets();
    return true;
}

HOT void remember(struct call *call, MPI_Request *request, enum kind kind, uint64_t bytes, int peer,
                            bool persistent)
{
    lock();
    if (spare || grow()) {
        struct entry *entry = spare;
        spare = entry->next;
        *entry = (struct entry){NULL, *request, request, call->end, bytes, peer, (unsigned char)kind,
                                persistent, !persistent};
        append(entry);
    }
    unlock();
}

struct found {
    struct entry *entry, *previous;
};

/* The entry stored at this very place, or else the oldest. Among threads an older one may be finished and
 * about to be removed, so there it is the last that existed when this call began. */
HOT struct found find(const struct call *call, int index)
{
    MPI_Request handle = call->handles[index];
    struct found best = {NULL, NULL};
    int matches = 0;
    for (struct entry *entry = bucket_of(handle)->first, *previous = NULL; entry && matches < SEARCH_LIMIT;
         previous = entry, entry = entry->next) {
        if (entry->handle != handle)
            continue;
        if (entry->place == &call->requests[index])
            return (struct found){entry, previous};
        if (!matches++ || (concurrent && entry->born <= call->start))
            best = (struct found){entry, previous};
    }
    return best;
}

HOT void detach(struct found found)
{
    struct bucket *bucket = bucket_of(found.entry->handle);
    *(found.previous ? &found.previous->next : &bucket->first) = found.entry->next;
    if (bucket->last == found.entry)
        bucket->last = found.previous;
}

HOT void release(struct found found)
{
    detach(found);
    found.entry->next = spare;
    spare = found.entry;
}

void posted(struct call *call, MPI_Request *request)
{
    remember(call, request, call->largest ? KNOWN_SIZE : NO_MESSAGE, call->bytes, -1, false);
}

void expect(struct call *call, MPI_Request *request, bool real)
{
    remember(call, request, real ? RECEIVE : NO_MESSAGE, 0, -1, false);
}

void expect_from_file(struct call *call, MPI_Request *request)
{
    remember(call, request, FILE_READ, 0, -1, false);
}

void prepared_send(struct call *call, MPI_Request *request, MPI_Count count, MPI_Datatype type, int dest,
                   MPI_Comm comm)
{
    if (dest == MPI_PROC_NULL)
        remember(call, request, NO_MESSAGE, 0, -1, true);
    else
        remember(call, request, KNOWN_SIZE, bytes_of(call, count, type),
                 world_rank(comm_group(call->thread, comm), dest), true);
}

void prepared_receive(struct call *call, MPI_Request *request, bool real)
{
    remember(call, request, real ? RECEIVE : NO_MESSAGE, 0, -1, true);
}

void started(struct call *call)
{
    lock();
    for (int i = 0; i < call->watched; i++) {
        struct found found = find(call, i);
        struct entry *entry = found.entry;
        if (!entry)
            continue;
        entry->active = true;
        if (entry->kind == KNOWN_SIZE)
            count_flow(call, POINT_TO_POINT, entry->peer, entry->bytes);
        /* Open MPI swaps a buffered send's request for a new one if the last message is still on its way. */
        if (unlikely(entry->handle != call->requests[i])) {
            detach(found);
            entry->handle = call->requests[i];
            entry->born = call->end;
            append(entry);
        }
    }
    unlock();
}

void completed(struct call *call, int count, const int *indices, const MPI_Status *statuses)
{
    if (!call->watched)
        return;
    lock();
    for (int i = 0; i < count; i++) {
        int index = indices ? indices[i] : i;
        if (call->handles[index] == MPI_REQUEST_NULL)
            continue;
        struct found found = find(call, index);
        struct entry *entry = found.entry;
        if (!entry || !entry->active)
            continue;
        const MPI_Status *status = statuses == MPI_STATUS_IGNORE ? statuses : &statuses[i];
        if (entry->kind == KNOWN_SIZE)
            count_message(call, entry->bytes);
        else if (entry->kind == RECEIVE)
            received(call, status);
        else if (entry->kind == FILE_READ)
            read_from_file(call, status);
        entry->active = false;
        if (!entry->persistent)
            release(found);
    }
    unlock();
}

void forget_freed(struct call *call)
{
    lock();
    for (int i = 0; i < call->watched; i++)
        if (call->handles[i] != MPI_REQUEST_NULL && call->requests[i] == MPI_REQUEST_NULL) {
            struct found found = find(call, i);
            if (found.entry)
                release(found);
        }
    unlock();
}
