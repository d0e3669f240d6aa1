/* Collective operations over all ranks, timed as OSU times them: each call alone, with a barrier between
 * calls that is not counted, and the mean taken over calls and ranks. Allreduce sums floats. */
#include <stdlib.h>

#include "lib/hosts.h"
#include "lib/message.h"

enum { ALLREDUCE, ALLTOALL, BROADCAST, ALLGATHER, BARRIER };
static const char *const names[] = {"allreduce", "alltoall", "broadcast", "allgather", "barrier"};

/* Terms below this sum exactly in a float, in any order, on up to a million ranks. */
enum { TERMS = 16 };

typedef struct {
    int operation, bytes;
    char *outgoing, *incoming;
} call;

static void perform(const call *c)
{
    if (c->operation == ALLREDUCE)
        MPI_Allreduce(c->outgoing, c->incoming, c->bytes / 4, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
    else if (c->operation == ALLTOALL)
        MPI_Alltoall(c->outgoing, c->bytes, MPI_BYTE, c->incoming, c->bytes, MPI_BYTE, MPI_COMM_WORLD);
    else if (c->operation == BROADCAST)
        MPI_Bcast(sd_rank() ? c->incoming : c->outgoing, c->bytes, MPI_BYTE, 0, MPI_COMM_WORLD);
    else if (c->operation == ALLGATHER)
        MPI_Allgather(c->outgoing, c->bytes, MPI_BYTE, c->incoming, c->bytes, MPI_BYTE, MPI_COMM_WORLD);
    else
        MPI_Barrier(MPI_COMM_WORLD);
}

static void calls(void *context, int64_t count, stopwatch *watch)
{
    const call *c = context;
    for (int64_t i = 0; i < count; i++) {
        if (c->operation != BARRIER)
            MPI_Barrier(MPI_COMM_WORLD);
        watch_resume(watch);
        perform(c);
        watch_lap(watch);
    }
}

static size_t blocks_out(int operation)
{
    return operation == ALLTOALL ? sd_ranks() : 1;
}

static size_t blocks_in(int operation)
{
    return operation == ALLTOALL || operation == ALLGATHER ? sd_ranks() : 1;
}

static uint64_t key(const call *c, size_t from, size_t to)
{
    return from << 32 | (c->operation == ALLTOALL ? to : 0);
}

static int term(const call *c, int element, int rank)
{
    return (int)((sd_random_below(c->bytes, element, TERMS) + rank) % TERMS);
}

static void prepare(const call *c)
{
    if (c->operation == ALLREDUCE) {
        for (int i = 0; i < c->bytes / 4; i++) {
            ((float *)c->outgoing)[i] = (float)term(c, i, sd_rank());
            ((float *)c->incoming)[i] = -1;
        }
        return;
    }
    for (size_t to = 0; to < blocks_out(c->operation); to++)
        payload_fill(c->outgoing + to * c->bytes, c->bytes, key(c, sd_rank(), to));
    for (size_t from = 0; from < blocks_in(c->operation); from++)
        payload_poison(c->incoming + from * c->bytes, c->bytes, key(c, from, sd_rank()));
}

static bool sums_are_right(const call *c)
{
    int sum_from[TERMS] = {0}, wrong = 0;
    for (int first = 0; first < TERMS; first++)
        for (int rank = 0; rank < sd_ranks(); rank++)
            sum_from[first] += (first + rank) % TERMS;
    for (int i = 0; i < c->bytes / 4; i++)
        wrong += ((float *)c->incoming)[i] != (float)sum_from[term(c, i, 0)];
    return sd_check_within("wrong sums", wrong, 0);
}

static bool verify(const call *c)
{
    if (c->operation == ALLREDUCE)
        return sums_are_right(c);
    int64_t errors = 0;
    for (size_t from = 0; from < blocks_in(c->operation); from++)
        errors += payload_errors(c->incoming + from * c->bytes, c->bytes, key(c, from, sd_rank()));
    return payloads_intact(c->operation == BROADCAST && sd_rank() == 0 ? 0 : errors);
}

/* A barrier carries no payload, so its promise is checked: the last rank enters late, and by its own clock
 * no rank may get through sooner. The reduction keeps it from starting before the others have. */
static bool barrier_waits(void)
{
    const double delay = 0.02;
    double start = sd_now();
    sd_total(0);
    for (double arrived = sd_now(); sd_rank() == sd_ranks() - 1 && sd_now() - arrived < delay;)
        ;
    MPI_Barrier(MPI_COMM_WORLD);
    bool waited = sd_now() - start > 0.9 * delay;
    return sd_check(waited,
                    waited ? "the barrier held all ranks for a late one" : "the barrier let a rank through");
}

static void time_barrier(double seconds)
{
    stopwatch watch;
    sd_report_begin();
    time_iterations(MPI_COMM_WORLD, seconds, calls, &(call){.operation = BARRIER}, &watch, 1);
    barrier_waits();
    REPORT("latency", scaled(summarize(MPI_COMM_WORLD, &watch), 1e6), "us", SD_LOWER, HEADLINE);
}

/* How many blocks of an all-to-all leave a node, as the mean over nodes. */
static double blocks_leaving_a_node(void)
{
    node_ranks node = my_node();
    return sd_sum(sd_ranks() - node.ranks) / (double)sd_total(node.first_rank == sd_rank());
}

static void time_sizes(int operation, size_list sizes, double seconds)
{
    size_t largest = sizes.bytes[sizes.count - 1];
    call c = {operation, 0, message_buffer(largest * blocks_out(operation)),
              message_buffer(largest * blocks_in(operation))};
    double leaving = operation == ALLTOALL ? blocks_leaving_a_node() : 0;
    summary latency = {0}, latency_8b = {0};
    for (int i = 0; i < sizes.count; i++) {
        stopwatch watch;
        c.bytes = sizes.bytes[i];
        prepare(&c);
        time_iterations(MPI_COMM_WORLD, seconds / sizes.count, calls, &c, &watch, 1);
        if (!verify(&c))
            break;
        latency = scaled(summarize(MPI_COMM_WORLD, &watch), 1e6);
        latency_8b = c.bytes == SMALL_BYTES ? latency : latency_8b;
        REPORT("latency", latency, "us", SD_LOWER, AT("bytes", c.bytes));
        if (leaving > 0)
            REPORT("injection", rate_of(leaving * c.bytes, latency), "MB/s", SD_HIGHER, AT("bytes", c.bytes));
    }
    REPORT("latency_8b", latency_8b, "us", SD_LOWER, HEADLINE);
    REPORT("latency_large", latency, "us", SD_LOWER, HEADLINE);
    if (leaving > 0)
        REPORT("injection_large", rate_of(leaving * c.bytes, latency), "MB/s", SD_HIGHER, HEADLINE);
    else if (operation == ALLTOALL)
        sd_note("All ranks are on one node, so there is no injection bandwidth.");
    free(c.outgoing);
    free(c.incoming);
}

/* A rank holds a block for every rank, so at scale the largest message is halved until they fit. */
static int64_t largest_that_fits(int operation, int64_t min_bytes, int64_t max_bytes, int64_t buffer_bytes)
{
    int64_t blocks = (int64_t)blocks_in(operation), least = SD_MAX(min_bytes, SMALL_BYTES), bytes = max_bytes;
    if (blocks == 1)
        return max_bytes;
    if (least * blocks > buffer_bytes)
        sd_refuse("%d blocks of %lld bytes don't fit in --buffer-bytes; raise it, or lower --min-bytes",
                  sd_ranks(), (long long)least);
    while (bytes * blocks > buffer_bytes)
        bytes = SD_MAX(bytes / 2, least);
    sd_parameter("max-bytes", "%lld", (long long)bytes);
    return bytes;
}

int main(int argc, char **argv)
{
    double seconds = 2;
    int64_t min_bytes = 4, max_bytes = 1 << 20, buffer_bytes = 256 << 20;
    int operation = ALLREDUCE;
    const sd_option options[] = {
        SD_CHOICE("operation", &operation, "allreduce|alltoall|broadcast|allgather|barrier", "what to time"),
        SECONDS_OPTION(&seconds),
        SIZE_OPTIONS(&min_bytes, &max_bytes),
        SD_SIZE("buffer-bytes", &buffer_bytes, 1, 1e12, "alltoall and allgather skip sizes that need more"),
        SD_END,
    };
    sd_start_unthreaded(argc, argv, "collective", "Time of a collective operation, over message size",
                        options);
    sd_report_name(names[operation]);
    if (sd_ranks() < 2)
        sd_refuse("one rank has nobody to talk to; run at least 2");
    if (operation == ALLREDUCE && (min_bytes % 4 || max_bytes % 4))
        sd_refuse("allreduce sums 4-byte floats; make --min-bytes and --max-bytes multiples of 4");
    if (operation == BARRIER)
        time_barrier(seconds);
    else {
        size_list sizes =
            message_sizes(min_bytes, largest_that_fits(operation, min_bytes, max_bytes, buffer_bytes));
        sd_report_begin();
        time_sizes(operation, sizes, seconds);
    }
    return sd_finish();
}
