/* A soak: memory, arithmetic and the network at once, for a set time, to bring out what fails or slows only
 * when it is hot. Each thread takes turns at a triad over the next slice of its arrays and at chains of
 * multiply-adds. Threads don't keep step, so at any moment some do each. Between its turns, the first thread
 * passes messages round a ring of the nodes, and never waits for them: a slow node must not slow its
 * neighbours. Every element, sum and message is checked.
 *
 * The rates are those of this mixture, and lower than what stream and peak-flops give. A rate is the sum over
 * threads of their work over the time that they spent on it, which is half of theirs or less. */
#include <omp.h>
#include <stdlib.h>

#include "lib/cores.h"
#include "lib/message.h"
#include "lib/simd.h"

enum { MEMORY, ARITHMETIC, LOADS };
enum { WINDOWS = 20, LATE_WINDOWS = 5, SLICE = 1 << 16, STEPS_A_TURN = 1 << 17 };
enum { PAYLOAD_TAG, LAST_TAG };

/* A node shows how fast it is when cold only at first, so the first window is no longer than this. */
static const double cold_seconds = 10;

typedef struct {
    double work[WINDOWS][LOADS], seconds[WINDOWS][LOADS];
} effort;

typedef struct {
    int bytes, next, previous;
    char *outgoing, *incoming;
    MPI_Request send, receive;
    int64_t sent, received, wrong;
    bool sent_last;
} ring;

typedef struct {
    const kernel_set *kernels;
    core_list cores;
    size_t slices; /* of each array, on each thread */
    double seconds, start;
    ring messages;
    double rates[WINDOWS][LOADS];
    int64_t wrong[LOADS];
} soak;

static uint64_t key_of(int sender, int64_t number)
{
    return (uint64_t)sender << 40 | (uint64_t)number;
}

static void expect_next(ring *r)
{
    payload_poison(r->incoming, r->bytes, key_of(r->previous, r->received));
    MPI_Irecv(r->incoming, r->bytes, MPI_CHAR, r->previous, MPI_ANY_TAG, MPI_COMM_WORLD, &r->receive);
}

/* Moves on whichever of the two messages is ready. Returns whether any is still to come or to go. Sends are
 * synchronous, so that they can't pile up before a slow node. */
static bool tend(ring *r, bool ending)
{
    int done;
    MPI_Status status;
    if (r->receive != MPI_REQUEST_NULL && (MPI_Test(&r->receive, &done, &status), done)) {
        r->wrong += payload_errors(r->incoming, r->bytes, key_of(r->previous, r->received++)) > 0;
        if (status.MPI_TAG != LAST_TAG)
            expect_next(r);
    }
    MPI_Test(&r->send, &done, MPI_STATUS_IGNORE);
    if (done && !r->sent_last) {
        payload_fill(r->outgoing, r->bytes, key_of(sd_rank(), r->sent++));
        MPI_Issend(r->outgoing, r->bytes, MPI_CHAR, r->next, ending ? LAST_TAG : PAYLOAD_TAG, MPI_COMM_WORLD,
                   &r->send);
        r->sent_last = ending;
    }
    return r->send != MPI_REQUEST_NULL || r->receive != MPI_REQUEST_NULL;
}

/* Whole numbers that vary in 48 bits, so that sums of them are exact. */
static double first_value(size_t i)
{
    return (double)((i * UINT64_C(0x9E3779B97F4A7C15)) >> 16);
}

/* On its nth visit a slice's `a` is its first value and n, and `b` is 1. So what the last visit stored is
 * checked after it has lain in memory for a whole sweep. */
static int64_t wrong_elements(const double *a, size_t first, int64_t visits)
{
    int64_t wrong = 0;
    for (size_t i = first; i < first + SLICE; i++)
        wrong += a[i] != first_value(i) + (double)visits;
    return wrong;
}

static int window_at(const soak *s, double elapsed)
{
    double first = SD_MIN(cold_seconds, s->seconds / WINDOWS);
    return elapsed < first ? 0 : 1 + (int)((elapsed - first) / (s->seconds - first) * (WINDOWS - 1));
}

static void run_thread(soak *s)
{
    int thread = pin_thread(&s->cores, s->cores.count);
    size_t n = s->slices * SLICE;
    double *a = sd_alloc_untouched(2 * n, sizeof(double)), *b = a + n;
    for (size_t i = 0; i < n; i++) {
        a[i] = first_value(i);
        b[i] = 1;
    }
#pragma omp barrier
#pragma omp master
    s->start = sd_synchronized_now();
#pragma omp barrier

    effort own = {0};
    int64_t wrong[LOADS] = {0};
    volatile double one = 1;
    double now;
    for (size_t turn = 0; (now = sd_now()) - s->start < s->seconds; turn++) {
        int window = SD_MIN(window_at(s, now - s->start), WINDOWS - 1);
        size_t first = turn % s->slices * SLICE;
        s->kernels->stream(TRIAD, false, a + first, a + first, b + first, one, SLICE);
        double between = sd_now();
        wrong[ARITHMETIC] +=
            s->kernels->multiply_add(STEPS_A_TURN, one, one) != (double)STEPS_A_TURN * s->kernels->accumulators;
        own.seconds[window][ARITHMETIC] += sd_now() - between;
        own.seconds[window][MEMORY] += between - now;
        own.work[window][ARITHMETIC] += 2e-9 * STEPS_A_TURN * s->kernels->accumulators;
        own.work[window][MEMORY] += 3e-9 * SLICE * sizeof(double);
        wrong[MEMORY] += wrong_elements(a, first, (int64_t)(turn / s->slices) + 1);
        if (thread == 0 && sd_ranks() > 1)
            tend(&s->messages, false);
    }
#pragma omp critical
    for (int load = 0; load < LOADS; load++) {
        s->wrong[load] += wrong[load];
        for (int window = 0; window < WINDOWS; window++)
            if (own.work[window][load] > 0)
                s->rates[window][load] += own.work[window][load] / own.seconds[window][load];
    }
    free(a);
}

static double late_rate(const soak *s, int load)
{
    double rates[LATE_WINDOWS];
    for (int i = 0; i < LATE_WINDOWS; i++)
        rates[i] = s->rates[WINDOWS - 1 - i][load];
    return spread_of(rates, LATE_WINDOWS).median;
}

static void report(const soak *s)
{
    static const char *const names[LOADS][3] = {{"memory", "memory_by_node", "GB/s"},
                                                {"arithmetic", "arithmetic_by_node", "Gflop/s"}};
    double sustained = 100, first = SD_MIN(cold_seconds, s->seconds / WINDOWS);
    for (int load = 0; load < LOADS; load++) {
        const char *unit = names[load][2];
        for (int window = 0; window < WINDOWS; window++) {
            double end = first + (s->seconds - first) * window / (WINDOWS - 1);
            double mean = sd_sum(s->rates[window][load]) / sd_ranks();
            REPORT_VALUE(names[load][0], mean, unit, SD_HIGHER, AT("seconds", round(1e3 * end) / 1e3));
        }
        double late = late_rate(s, load);
        sd_figure(names[load][0], sd_sum(late) / sd_ranks(), unit, SD_HIGHER);
        report_by_node(names[load][1], late, unit, SD_HIGHER);
        if (s->rates[0][load] > 0)
            sustained = SD_MIN(sustained, 100 * late / s->rates[0][load]);
    }
    sd_figure("sustained", sd_min(sustained), "%", SD_HIGHER);
    report_by_node("sustained_by_node", sustained, "%", SD_HIGHER);
}

int main(int argc, char **argv)
{
    static soak s = {.seconds = 10};
    int64_t memory_bytes = 1 << 28, bytes = 1 << 20;
    int simd = 0;
    const sd_option options[] = {
        SD_REAL("seconds", &s.seconds, 0.1, 30 * 86400, "how long to keep the load up"),
        SD_SIZE("memory-bytes", &memory_bytes, 0, 1e14, "the arrays of one node, together"),
        SD_SIZE("bytes", &bytes, SMALL_BYTES, MAX_MESSAGE, "each message"),
        SIMD_OPTION(&simd),
        SD_END,
    };
    sd_start(argc, argv, "soak", "Memory, arithmetic and network together, checked", options);
    s.cores = claim_cores();
    s.kernels = choose_kernels(simd);
    s.slices = SD_MAX(1, memory_bytes / s.cores.count / (int64_t)(2 * SLICE * sizeof(double)));
    sd_report_begin();

    ring *r = &s.messages;
    *r = (ring){(int)bytes, (sd_rank() + 1) % sd_ranks(), (sd_rank() + sd_ranks() - 1) % sd_ranks(),
                message_buffer(bytes), message_buffer(bytes), MPI_REQUEST_NULL, MPI_REQUEST_NULL, 0, 0, 0, false};
    if (sd_ranks() > 1)
        expect_next(r);
#pragma omp parallel num_threads(s.cores.count)
    run_thread(&s);
    while (sd_ranks() > 1 && tend(r, true))
        ;

    int64_t wrong = s.wrong[MEMORY] + s.wrong[ARITHMETIC] + r->wrong;
    report_by_node("wrong_answers_by_node", (double)wrong, "", SD_NEITHER);
    long long elements = sd_total(s.wrong[MEMORY]), sums = sd_total(s.wrong[ARITHMETIC]);
    long long damaged = sd_total(r->wrong), messages = sd_total(r->received);
    report(&s); /* Before the check, so that one node's wrong answer doesn't cost the others their figures. */
    sd_check(!wrong, "wrong: %lld elements, %lld sums, and %lld of %lld messages", elements, sums, damaged,
             messages);
    free(r->outgoing);
    free(r->incoming);
    free(s.cores.cpus);
    return sd_finish();
}
