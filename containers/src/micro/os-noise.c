/* Operating-system noise by fixed work quanta. Every core repeats the same short piece of work, and reads
 * the clock between repeats. A quantum that takes over twice the usual time was interrupted, and its excess
 * is a detour. In a job that synchronizes often, one core's detour is everyone's. */
#include <stdlib.h>

#include "lib/adds.h"
#include "lib/cores.h"
#include "lib/periods.h"

enum { KEPT_DETOURS = 1 << 18, LONGEST = 5, SOURCES = 3, TRIAL_BLOCKS = 256 };

typedef struct {
    stopwatch quanta;
    double lost_seconds, longest[LONGEST];
    int64_t detours;
    periodic_source sources[SOURCES];
    bool work_done;
} core_noise;

static double usual_seconds(int64_t blocks, double for_seconds)
{
    stopwatch watch = {0};
    watch_resume(&watch);
    while (watch.total < for_seconds || watch.laps < 100) {
        add_blocks(0, blocks);
        watch_lap(&watch);
    }
    return watch_spread(&watch).median;
}

static void keep_if_longest(double longest[LONGEST], double length)
{
    for (int i = 0; i < LONGEST; i++)
        if (length > longest[i]) {
            double displaced = longest[i];
            longest[i] = length;
            length = displaced;
        }
}

/* Nothing here may fault a page or call the kernel, so the list is touched beforehand. Past its end, detours
 * still count towards the totals. */
static void observe(core_noise *noise, double quantum_seconds, double seconds)
{
    detour *detours =
        memset(sd_alloc_untouched(KEPT_DETOURS, sizeof(detour)), 1, KEPT_DETOURS * sizeof(detour));
    int64_t blocks =
        (int64_t)ceil(TRIAL_BLOCKS * quantum_seconds / usual_seconds(TRIAL_BLOCKS, 0.025 * seconds));
    double usual = usual_seconds(blocks, 0.025 * seconds);
    stopwatch *watch = memset(&noise->quanta, 0, sizeof noise->quanta);
    uint64_t sum = 0;
#pragma omp barrier
#pragma omp master
    MPI_Barrier(MPI_COMM_WORLD);
#pragma omp barrier
    for (watch_resume(watch); watch->total < 0.95 * seconds;) {
        double start = watch->total;
        sum = add_blocks(sum, blocks);
        watch_lap(watch);
        double excess = watch->total - start - usual;
        if (excess > usual) {
            if (noise->detours < KEPT_DETOURS)
                detours[noise->detours] = (detour){start, excess};
            noise->detours++;
            noise->lost_seconds += excess;
            keep_if_longest(noise->longest, excess);
        }
    }
#pragma omp barrier
    noise->work_done = sum == (uint64_t)(watch->laps * blocks * ADDS_A_BLOCK);
    double covered = noise->detours > KEPT_DETOURS ? detours[KEPT_DETOURS - 1].start : watch->total;
    find_periods(detours, SD_MIN(noise->detours, KEPT_DETOURS), covered, noise->sources, SOURCES);
    free(detours);
}

static void report_longest(const core_noise cores[], int count)
{
    double longest[LONGEST] = {0}, *all = SD_NEW(double, sd_rank() ? 0 : LONGEST * sd_ranks());
    for (int core = 0; core < count; core++)
        for (int i = 0; i < LONGEST; i++)
            keep_if_longest(longest, cores[core].longest[i]);
    report_by_node("longest_detour_by_node", 1e6 * longest[0], "us", SD_LOWER);
    MPI_Gather(longest, LONGEST, MPI_DOUBLE, all, LONGEST, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    for (int i = LONGEST; sd_rank() == 0 && i < LONGEST * sd_ranks(); i++)
        keep_if_longest(longest, all[i]);
    for (int i = 0; i < LONGEST && longest[i] > 0; i++)
        REPORT_VALUE("detour", 1e6 * longest[i], "us", SD_LOWER, AT("place", i + 1));
    sd_figure("longest_detour", 1e6 * longest[0], "us", SD_LOWER);
    free(all);
}

/* The sources with the longest detours on any core of the job. Periods within 3% are taken for one source. */
static void report_sources(core_noise cores[], int count)
{
    double reported = 0;
    for (int place = 1; place <= SOURCES; place++) {
        periodic_source worst = {0};
        for (int i = 0; i < count * SOURCES; i++) {
            periodic_source *source = &cores[i / SOURCES].sources[i % SOURCES];
            if (fabs(source->period - reported) <= 0.03 * reported)
                source->mean_length = 0;
            worst = source->mean_length > worst.mean_length ? *source : worst;
        }
        double length = sd_max(worst.mean_length);
        if (length == 0) {
            if (place == 1)
                sd_note("No detours recur at a steady interval.");
            return;
        }
        reported = sd_max(worst.mean_length == length ? worst.period : 0);
        REPORT_VALUE("period", 1e3 * reported, "ms", SD_NEITHER, AT("source", place));
        REPORT_VALUE("periodic_detour", 1e6 * length, "us", SD_NEITHER, AT("source", place));
    }
}

static void report_shares(const core_noise cores[], int count)
{
    stopwatch quanta = {0};
    double lost = 0, detours = 0;
    for (int core = 0; core < count; core++) {
        double share = 100 * cores[core].lost_seconds / cores[core].quanta.total;
        REPORT_VALUE("noise_share_by_core", sd_sum(share) / sd_ranks(), "%", SD_LOWER, AT("core", core));
        watch_merge(&quanta, &cores[core].quanta);
        lost += cores[core].lost_seconds;
        detours += (double)cores[core].detours;
    }
    report_by_node("noise_share_by_node", 100 * lost / quanta.total, "%", SD_LOWER);
    REPORT("quantum", scaled(summarize(MPI_COMM_WORLD, &quanta), 1e6), "us", SD_NEITHER, HEADLINE);
    double core_seconds = sd_sum(quanta.total);
    sd_figure("noise_share", 100 * sd_sum(lost) / core_seconds, "%", SD_LOWER);
    sd_figure("detour_rate", sd_sum(detours) / core_seconds, "1/s", SD_LOWER);
}

int main(int argc, char **argv)
{
    double seconds = 3, quantum_us = 1;
    const sd_option options[] = {
        SECONDS_OPTION(&seconds),
        SD_REAL("quantum-us", &quantum_us, 0.2, 1000, "the piece of work; shorter detours go unseen"),
        SD_END,
    };
    sd_start(argc, argv, "os-noise", "Time that the operating system takes from each core", options);
    core_list cores = claim_cores();
    sd_report_begin();
    core_noise *noise = SD_NEW(core_noise, cores.count);
    int idle = 0;
#pragma omp parallel reduction(+ : idle)
    {
        int thread = pin_thread(&cores, cores.count);
        core_noise mine = {0}; /* On this thread's stack, away from the others' cache lines. */
        observe(&mine, 1e-6 * quantum_us, seconds);
        noise[thread] = mine;
        idle += !mine.work_done;
    }
    sd_check_within("cores that skipped work", idle, 0);
    report_sources(noise, cores.count);
    report_shares(noise, cores.count); /* The first metric that is reported is the main one. */
    report_longest(noise, cores.count);
    free(noise);
    free(cores.cpus);
    return sd_finish();
}
