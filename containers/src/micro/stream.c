/* Memory bandwidth by STREAM's four kernels, over the number of cores. Bytes are counted as STREAM counts
 * them: 16 or 24 an element, without the read that an ordinary store causes. Each thread allocates and
 * first touches its own share, afresh for each number of cores. */
#include <stdio.h>
#include <stdlib.h>

#include "lib/cores.h"
#include "lib/simd.h"

enum { ORDINARY, NONTEMPORAL, STORE_KINDS };
enum { MIN_PASSES = 4, MAX_PASSES = 100000, CACHE_MULTIPLE = 4 };
/* Elements between arrays. In huge pages, arrays a power of two apart compete for cache sets and banks. */
enum { GAP = 8360 };

static const char *const kernel_names[] = {"copy", "scale", "add", "triad"};
static const int arrays_moved[] = {2, 2, 3, 3};

/* A pass multiplies `a` by 2s + s^2. This s makes that 1.0002: enough for the check to notice one missing
 * pass, yet far from overflow after the most there can be. */
static const double scalar = 0.4143;

typedef struct {
    const kernel_set *kernels;
    core_list cores;
    int threads, store_kinds, rate;
    size_t elements; /* of each array, on each thread */
    double seconds;
    bool again;
    stopwatch watches[STORE_KINDS][STREAM_KERNELS];
} trial;

static double first_value(size_t i)
{
    return 1 + (double)(i % 1021) / 1024;
}

static double largest_error(const double *a, const double *b, const double *c, size_t n, int passes)
{
    double growth = scalar * (2 + scalar), before_last = pow(growth, passes - 1), error = 0;
    for (size_t i = 0; i < n; i++) {
        double x = before_last * first_value(i);
        error = sd_worse(
            error, (fabs(a[i] - growth * x) + fabs(b[i] - scalar * x) + fabs(c[i] - x - scalar * x)) / x);
    }
    return error;
}

/* The clock is read between barriers, so a time covers every thread's whole share. */
static void one_pass(trial *t, int thread, int stores, bool timed, double *a, double *b, double *c)
{
    double *operands[STREAM_KERNELS][3] = {{c, a, a}, {b, c, c}, {c, a, b}, {a, b, c}};
    for (int k = 0; k < STREAM_KERNELS; k++) {
        if (thread == 0)
            watch_resume(&t->watches[stores][k]);
#pragma omp barrier
        t->kernels->stream(k, stores == NONTEMPORAL, operands[k][0], operands[k][1], operands[k][2], scalar,
                           t->elements);
#pragma omp barrier
        if (thread == 0 && timed)
            watch_lap(&t->watches[stores][k]);
    }
}

/* Returns the largest relative error. The two kinds of store take turns, after one pass to warm up. */
static double run_thread(trial *t)
{
    int thread = pin_thread(&t->cores, t->threads), passes = 0;
    size_t n = t->elements;
    double *a = sd_alloc_untouched(3 * (n + GAP), sizeof(double)), *b = a + n + GAP, *c = b + n + GAP;
    for (size_t i = 0; i < n; i++) {
        a[i] = first_value(i);
        b[i] = c[i] = 0;
    }
    double start = sd_now();
    do {
        one_pass(t, thread, passes % t->store_kinds, passes > 0, a, b, c);
        passes++;
        if (thread == 0)
            t->again = passes <= MIN_PASSES || (sd_now() - start < t->seconds && passes < MAX_PASSES);
#pragma omp barrier
    } while (t->again);
    double error = largest_error(a, b, c, n, passes);
    free(a);
    return error;
}

static bool measure(trial *t)
{
    memset(t->watches, 0, sizeof t->watches);
    MPI_Barrier(MPI_COMM_WORLD);
    int wrong = 0;
#pragma omp parallel num_threads(t->threads) reduction(+ : wrong)
    wrong += !(run_thread(t) <= 1e-9);
    return sd_check(!wrong, wrong ? "the arrays hold wrong values" : "every element is right to 1e-9");
}

static void report_kernel(const trial *t, int k)
{
    double gigabytes = 1e-9 * arrays_moved[k] * sizeof(double) * (double)t->elements * t->threads;
    double own_seconds = INFINITY;
    summary faster = {0};
    for (int stores = 0; stores < t->store_kinds; stores++) {
        double seconds = pass_seconds(&t->watches[stores][k], t->rate);
        summary rate = rate_of(gigabytes, summarize_own(MPI_COMM_WORLD, &t->watches[stores][k], seconds));
        char metric[32];
        snprintf(metric, sizeof metric, "%s_%s", kernel_names[k], stores ? "nontemporal" : "ordinary");
        REPORT(metric, rate, "GB/s", SD_HIGHER, AT("cores", t->threads));
        own_seconds = SD_MIN(own_seconds, seconds);
        if (rate.value > faster.value)
            faster = rate;
    }
    REPORT(kernel_names[k], faster, "GB/s", SD_HIGHER, AT("cores", t->threads));
    if (t->threads < t->cores.count)
        return;
    REPORT(kernel_names[k], faster, "GB/s", SD_HIGHER, HEADLINE);
    if (k == TRIAD)
        report_by_node("triad_by_node", gigabytes / own_seconds, "GB/s", SD_HIGHER);
}

static int64_t settle_array_bytes(int64_t asked, const core_list *cores)
{
    int64_t cache = (int64_t)sd_max((double)last_level_bytes(cores));
    int64_t bytes = asked ? asked : cache ? SD_MAX(CACHE_MULTIPLE * cache, 64 << 20) : 1 << 30;
    int64_t least = (int64_t)cores->count * STREAM_MULTIPLE * sizeof(double);
    if (bytes < least)
        sd_refuse("--array-bytes is too small for %d cores; give at least %lld", cores->count,
                  (long long)least);
    sd_parameter("array-bytes", "%lld", (long long)bytes);
    sd_report_begin();
    if (bytes < CACHE_MULTIPLE * cache)
        sd_note("The arrays are under 4 times the cache, so these are not STREAM figures.\n");
    return bytes;
}

int main(int argc, char **argv)
{
    static trial t;
    double seconds = 3;
    int64_t array_bytes = 0;
    int simd = 0;
    bool curve = true;
    const sd_option options[] = {
        SECONDS_OPTION(&seconds),
        SD_SIZE("array-bytes", &array_bytes, 0, 1e13, "each of the three arrays; 0 is 4 times the cache"),
        SD_FLAG("curve", &curve, "also measure with fewer cores than all"),
        RATE_OPTION(&t.rate),
        SIMD_OPTION(&simd),
        SD_END,
    };
    sd_start(argc, argv, "stream", "Memory bandwidth of each node, over the cores used", options);
    t.cores = claim_cores();
    t.kernels = choose_kernels(simd);
    t.store_kinds = sd_total(!t.kernels->has_nontemporal) ? 1 : STORE_KINDS;
    t.seconds = seconds / (curve ? count_steps(t.cores.count) : 1);
    array_bytes = settle_array_bytes(array_bytes, &t.cores);

    for (t.threads = curve ? 1 : t.cores.count; t.threads; t.threads = next_count(t.threads, t.cores.count)) {
        t.elements = array_bytes / sizeof(double) / t.threads / STREAM_MULTIPLE * STREAM_MULTIPLE;
        if (!measure(&t))
            break;
        for (int k = 0; k < STREAM_KERNELS; k++)
            report_kernel(&t, k);
    }
    free(t.cores.cpus);
    return sd_finish();
}
