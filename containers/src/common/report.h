/* Checks and results. Rank 0 prints a table for people as they come, and at the end the `@shakedown` lines
 * that the runner reads. Any rank may make the calls that are not collective; only rank 0's count. */
#pragma once

#include <stdbool.h>

#include "program.h"

/* SD_NEITHER is for a figure that is never compared, such as a total energy. */
typedef enum { SD_NEITHER, SD_HIGHER, SD_LOWER } sd_better;

typedef struct {
    double min, median, p99, max;
} sd_spread;

typedef struct {
    const char *name, *text; /* `text`, if given, stands in place of `number` */
    double number;
} sd_coordinate;

enum { SD_COORDINATES = 3 };

typedef struct {
    const char *metric, *unit;
    double value;
    sd_better better;
    sd_coordinate at[SD_COORDINATES]; /* a point on a curve; none for a headline figure */
    const sd_spread *over_iterations, *over_ranks;
} sd_measurement;

/* Collective. Passes if `passed` holds on every rank, and returns that. The text says what was found,
 * pass or fail. Check before reporting: after a failure, figures of merit are withheld. */
bool sd_check(bool passed, const char *format, ...) SD_PRINTF(2);
/* Collective. Passes if |error| <= limit on every rank, so NaN fails. */
bool sd_check_within(const char *what, double error, double limit);

/* A headline figure. */
void sd_figure(const char *metric, double value, const char *unit, sd_better better);
void sd_report(const sd_measurement *measurement);
/* A line for people only. */
void sd_note(const char *format, ...) SD_PRINTF(1);

/* Adds or replaces a parameter of the problem, such as one worked out from the options. Call it before
 * sd_report_begin. */
void sd_parameter(const char *name, const char *format, ...) SD_PRINTF(2);
/* Renames the benchmark, for a program that serves several. Call it before sd_report_begin. */
void sd_report_name(const char *name);
/* Prints the heading. The first result or note does so too; call it once the input is accepted, so that a
 * run which dies is known to have begun. */
void sd_report_begin(void);

/* sd_finish calls these. */
void sd_report_phase(const char *name, double seconds);
bool sd_report_end(void);
