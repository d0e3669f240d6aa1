/* The peak rate of double-precision arithmetic, over the number of cores: independent chains of fused
 * multiply-adds in registers, each counted as two flops. It is measured, so it includes whatever the clock
 * does under that load. It leaves out matrix units and SVE. */
#include <stdlib.h>

#include "lib/cores.h"
#include "lib/simd.h"

/* A few milliseconds: long beside a barrier, short beside the time between interruptions. */
enum { STEPS_A_PASS = 1 << 21 };

typedef struct {
    const kernel_set *kernels;
    core_list cores;
    int threads;
    int64_t wrong;
} trial;

static void passes(void *context, int64_t count, stopwatch *watch)
{
    trial *t = context;
    volatile double one = 1;
    int64_t wrong = 0;
#pragma omp parallel num_threads(t->threads) reduction(+ : wrong)
    {
        int thread = pin_thread(&t->cores, t->threads);
        for (int64_t i = 0; i < count; i++) {
            if (thread == 0)
                watch_resume(watch);
#pragma omp barrier
            wrong += t->kernels->multiply_add(STEPS_A_PASS, one, one) !=
                     (double)STEPS_A_PASS * t->kernels->accumulators;
#pragma omp barrier
            if (thread == 0)
                watch_lap(watch);
        }
    }
    t->wrong += wrong;
}

int main(int argc, char **argv)
{
    double seconds = 2;
    int simd = 0, rate = BEST_PASS;
    bool curve = true;
    const sd_option options[] = {
        SECONDS_OPTION(&seconds),
        SD_FLAG("curve", &curve, "also measure with fewer cores than all"),
        RATE_OPTION(&rate),
        SIMD_OPTION(&simd),
        SD_END,
    };
    sd_start(argc, argv, "peak-flops", "Peak double-precision rate of each node, over the cores used",
             options);
    trial t = {.cores = claim_cores()};
    t.kernels = choose_kernels(simd);
    if (sd_max(t.kernels->accumulators) != sd_min(t.kernels->accumulators))
        sd_refuse(
            "the nodes differ in their vector instructions; run each kind apart, or choose with --simd");
    sd_report_begin();
    seconds /= curve ? count_steps(t.cores.count) : 1;

    for (t.threads = curve ? 1 : t.cores.count; t.threads; t.threads = next_count(t.threads, t.cores.count)) {
        stopwatch watch;
        time_iterations(MPI_COMM_WORLD, seconds, passes, &t, &watch, 1);
        if (!sd_check_within("passes with a wrong sum", (double)t.wrong, 0))
            break;
        double gigaflops = 2e-9 * STEPS_A_PASS * t.kernels->accumulators * t.threads;
        summary peak = rate_of(gigaflops, summarize_own(MPI_COMM_WORLD, &watch, pass_seconds(&watch, rate)));
        REPORT("peak", peak, "Gflop/s", SD_HIGHER, AT("cores", t.threads));
        if (t.threads == t.cores.count) {
            REPORT("peak", peak, "Gflop/s", SD_HIGHER, HEADLINE);
            report_by_node("peak_by_node", gigaflops / pass_seconds(&watch, rate), "Gflop/s", SD_HIGHER);
        }
    }
    free(t.cores.cpus);
    return sd_finish();
}
