/* Timing of iterations: a stopwatch that keeps their distribution in fixed memory, a loop that meets a time
 * budget, and summaries over ranks. */
#pragma once

#include <string.h>

#include "common.h"

/* The histogram has 128 bins for each doubling from 2^-34 up, so a quantile is within 0.4%. */
enum { WATCH_BIN_BITS = 7, WATCH_OCTAVES = 46, WATCH_BINS = WATCH_OCTAVES << WATCH_BIN_BITS };
enum { WATCH_FIRST_BIN = (1023 - 34) << WATCH_BIN_BITS, WATCH_SHIFT = 52 - WATCH_BIN_BITS };

/* All zeros is an empty one. */
typedef struct {
    double last, total, min, max;
    int64_t laps, bins[WATCH_BINS];
} stopwatch;

static inline void watch_add(stopwatch *watch, double seconds)
{
    int64_t bits;
    memcpy(&bits, &seconds, sizeof bits);
    int64_t bin = (bits >> WATCH_SHIFT) - WATCH_FIRST_BIN;
    watch->bins[SD_MAX(0, SD_MIN(bin, WATCH_BINS - 1))]++;
    watch->min = watch->laps++ ? SD_MIN(watch->min, seconds) : seconds;
    watch->max = SD_MAX(watch->max, seconds);
    watch->total += seconds;
}

static inline void watch_resume(stopwatch *watch)
{
    watch->last = sd_now();
}

/* Records the time since the last lap or resume. */
static inline void watch_lap(stopwatch *watch)
{
    double now = sd_now();
    watch_add(watch, now - watch->last);
    watch->last = now;
}

static inline double watch_mean(const stopwatch *watch)
{
    return watch->total / (double)watch->laps;
}

sd_spread watch_spread(const stopwatch *watch);
void watch_merge(stopwatch *into, const stopwatch *other);

/* Runs `count` iterations, with a lap for each. A rank with no part to play records none. */
typedef void iterate_fn(void *context, int64_t count, stopwatch *watch);

/* Collective over `comm`. Warms up for a tenth of `seconds`, then times iterations for the rest, and for at
 * least three. All ranks run the same number. `watches` is one stopwatch, or `watch_count` in a row. */
void time_iterations(MPI_Comm comm, double seconds, iterate_fn *iterate, void *context, stopwatch watches[],
                     int watch_count);

/* A figure and its distribution. Over ranks it is of each rank's own figure. */
typedef struct {
    double value;
    sd_spread over_iterations, over_ranks;
} summary;

/* Collective over `comm`, whose rank 0 gets the result. The value is the mean of the ranks' figures: their
 * mean laps, or else `own`. Ranks without laps are left out. */
summary summarize(MPI_Comm comm, const stopwatch *watch);
summary summarize_own(MPI_Comm comm, const stopwatch *watch, double own);

summary scaled(summary seconds, double factor);
/* `amount` over the time. The slow tail stays in p99: 99% of iterations were at least that fast. */
summary rate_of(double amount, summary seconds);

/* Sorts the values. */
sd_spread spread_of(double values[], size_t count);

#define AT(NAME, NUMBER) {.name = NAME, .number = (double)(NUMBER)}
#define AT_TEXT(NAME, TEXT) {.name = NAME, .text = TEXT}
#define HEADLINE {0}
/* The last arguments are AT(...) for each coordinate, or HEADLINE. */
#define REPORT(METRIC, SUMMARY, UNIT, BETTER, ...) \
    report_summary((sd_measurement){.metric = METRIC, .unit = UNIT, .better = BETTER, .at = {__VA_ARGS__}}, \
                   SUMMARY)
#define REPORT_VALUE(METRIC, VALUE, UNIT, BETTER, ...) \
    sd_report(&(sd_measurement){ \
        .metric = METRIC, .value = VALUE, .unit = UNIT, .better = BETTER, .at = {__VA_ARGS__}})
void report_summary(sd_measurement measurement, summary figure);

#define SECONDS_OPTION(SECONDS) SD_REAL("seconds", SECONDS, 0.001, 3600, "the time budget of the whole run")
