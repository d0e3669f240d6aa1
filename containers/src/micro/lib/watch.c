#include "watch.h"

#include <stdlib.h>

enum { MIN_LAPS = 3, MAX_GROWTH = 4 };

static double quantile(const stopwatch *watch, double fraction)
{
    int64_t bin = 0, wanted = (int64_t)ceil(fraction * (double)watch->laps);
    for (int64_t seen = watch->bins[0]; seen < wanted; seen += watch->bins[bin])
        bin++;
    int64_t bits = (2 * (bin + WATCH_FIRST_BIN) + 1) << (WATCH_SHIFT - 1);
    double middle;
    memcpy(&middle, &bits, sizeof middle);
    return SD_MAX(watch->min, SD_MIN(middle, watch->max));
}

sd_spread watch_spread(const stopwatch *watch)
{
    return (sd_spread){watch->min, quantile(watch, 0.5), quantile(watch, 0.99), watch->max};
}

void watch_merge(stopwatch *into, const stopwatch *other)
{
    if (!other->laps)
        return;
    into->min = into->laps ? SD_MIN(into->min, other->min) : other->min;
    into->max = SD_MAX(into->max, other->max);
    into->total += other->total;
    into->laps += other->laps;
    for (int bin = 0; bin < WATCH_BINS; bin++)
        into->bins[bin] += other->bins[bin];
}

/* Batches, rather than one count fixed beforehand, keep to the budget even if the pace changes. Between them
 * the ranks agree on the time, while no stopwatch runs. */
static int64_t run_batches(MPI_Comm comm, double seconds, int64_t at_least, int64_t batch,
                           iterate_fn *iterate, void *context, stopwatch watches[])
{
    double start = sd_now();
    for (int64_t done = 0;;) {
        iterate(context, batch, watches);
        done += batch;
        double elapsed = sd_now() - start;
        MPI_Allreduce(MPI_IN_PLACE, &elapsed, 1, MPI_DOUBLE, MPI_MAX, comm);
        double affordable = (seconds - elapsed) / SD_MAX(elapsed, 1e-9) * (double)done;
        if (done >= at_least && (affordable < 1 || elapsed > 0.95 * seconds))
            return done;
        batch = SD_MAX((int64_t)SD_MIN(affordable, (double)(MAX_GROWTH * done)), at_least - done);
    }
}

void time_iterations(MPI_Comm comm, double seconds, iterate_fn *iterate, void *context, stopwatch watches[],
                     int watch_count)
{
    memset(watches, 0, watch_count * sizeof *watches);
    MPI_Barrier(comm);
    int64_t warm = run_batches(comm, 0.1 * seconds, 1, 1, iterate, context, watches);
    memset(watches, 0, watch_count * sizeof *watches);
    MPI_Barrier(comm);
    run_batches(comm, 0.9 * seconds, MIN_LAPS, SD_MAX(warm, MIN_LAPS), iterate, context, watches);
}

static int ascending(const void *a, const void *b)
{
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

sd_spread spread_of(double values[], size_t count)
{
    if (!count)
        return (sd_spread){NAN, NAN, NAN, NAN};
    qsort(values, count, sizeof *values, ascending);
    double median = (values[(count - 1) / 2] + values[count / 2]) / 2;
    return (sd_spread){values[0], median, values[(99 * count - 1) / 100], values[count - 1]};
}

summary summarize_own(MPI_Comm comm, const stopwatch *watch, double own)
{
    int rank, ranks;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &ranks);
    stopwatch all = {0};
    double min = watch->laps ? watch->min : INFINITY, *figures = SD_NEW(double, rank ? 0 : ranks);
    own = watch->laps ? own : NAN;
    MPI_Reduce(watch->bins, all.bins, WATCH_BINS, MPI_INT64_T, MPI_SUM, 0, comm);
    MPI_Reduce(&watch->laps, &all.laps, 1, MPI_INT64_T, MPI_SUM, 0, comm);
    MPI_Reduce(&min, &all.min, 1, MPI_DOUBLE, MPI_MIN, 0, comm);
    MPI_Reduce(&watch->max, &all.max, 1, MPI_DOUBLE, MPI_MAX, 0, comm);
    MPI_Gather(&own, 1, MPI_DOUBLE, figures, 1, MPI_DOUBLE, 0, comm);
    size_t active = 0;
    double sum = 0;
    for (int i = 0; rank == 0 && i < ranks; i++)
        if (!isnan(figures[i]))
            sum += figures[active++] = figures[i];
    summary result = {sum / (double)active, watch_spread(&all), spread_of(figures, active)};
    free(figures);
    return result;
}

summary summarize(MPI_Comm comm, const stopwatch *watch)
{
    return summarize_own(comm, watch, watch_mean(watch));
}

static sd_spread times(sd_spread s, double factor)
{
    return (sd_spread){s.min * factor, s.median * factor, s.p99 * factor, s.max * factor};
}

static sd_spread over(double amount, sd_spread s)
{
    return (sd_spread){amount / s.max, amount / s.median, amount / s.p99, amount / s.min};
}

summary scaled(summary s, double factor)
{
    return (summary){s.value * factor, times(s.over_iterations, factor), times(s.over_ranks, factor)};
}

summary rate_of(double amount, summary s)
{
    return (summary){amount / s.value, over(amount, s.over_iterations), over(amount, s.over_ranks)};
}

void report_summary(sd_measurement measurement, summary figure)
{
    measurement.value = figure.value;
    measurement.over_iterations = &figure.over_iterations;
    measurement.over_ranks = &figure.over_ranks;
    sd_report(&measurement);
}
