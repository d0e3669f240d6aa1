#include "tables.h"

#include <pthread.h>
#include <stdlib.h>

enum { FIRST_FLOW_BITS = 5 };

struct thread *all_threads;
THREAD_LOCAL struct thread *this_thread;
_Atomic(const char *) failure;

static pthread_mutex_t threads_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_key_t exit_hook;

void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count ? count : 1, size);
    if (!memory)
        failure = "it ran out of memory; leave the ranks more and run it again";
    return memory;
}

static void retire(void *thread)
{
    pthread_mutex_lock(&threads_lock);
    ((struct thread *)thread)->retired = true;
    this_thread = NULL;
    pthread_mutex_unlock(&threads_lock);
}

static struct thread *new_thread(void)
{
    struct thread *thread = allocate(1, sizeof *thread);
    if (!thread || !(thread->flows = allocate(1u << FIRST_FLOW_BITS, sizeof *thread->flows))) {
        free(thread);
        return NULL;
    }
    thread->flow_bits = FIRST_FLOW_BITS;
    thread->number = all_threads ? all_threads->number + 1 : 0;
    thread->next = all_threads;
    return all_threads = thread;
}

/* A new thread takes over the tables of one that has ended, so that short-lived threads cost no memory. */
bool adopt_thread(void)
{
    static bool hooked;
    pthread_mutex_lock(&threads_lock);
    hooked = hooked || pthread_key_create(&exit_hook, retire) == 0;
    struct thread *thread = all_threads;
    while (thread && !thread->retired)
        thread = thread->next;
    if (thread || (thread = new_thread())) {
        thread->retired = false;
        if (hooked)
            pthread_setspecific(exit_hook, thread);
    }
    pthread_mutex_unlock(&threads_lock);
    return (this_thread = thread) != NULL;
}

struct cell *add_row(struct thread *thread, int phase, int function)
{
    static struct cell discarded[SIZE_CLASSES];
    if (!thread->rows[phase] && !(thread->rows[phase] = allocate(MAX_FUNCTIONS, sizeof(struct cell *))))
        return discarded;
    struct cell *row = thread->rows[phase][function] = allocate(SIZE_CLASSES, sizeof *row);
    return row ? row : discarded;
}

struct flow *add_flow(struct thread *thread, uint64_t key)
{
    static struct flow discarded;
    size_t slots = (size_t)1 << thread->flow_bits;
    if (thread->flow_count >= slots / 4 * 3) {
        struct flow *larger = allocate(2 * slots, sizeof *larger);
        if (!larger)
            return &discarded;
        thread->flow_bits++;
        for (size_t i = 0; i < slots; i++)
            if (thread->flows[i].key)
                *find_flow(larger, thread->flow_bits, thread->flows[i].key) = thread->flows[i];
        free(thread->flows);
        thread->flows = larger;
    }
    struct flow *flow = find_flow(thread->flows, thread->flow_bits, key);
    flow->key = key;
    thread->flow_count++;
    return flow;
}

bool grow_scratch(struct scratch *scratch, size_t bytes)
{
    free(scratch->memory);
    scratch->memory = allocate(bytes, 2);
    scratch->bytes = scratch->memory ? 2 * bytes : 0;
    return scratch->memory != NULL;
}
