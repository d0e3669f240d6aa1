/* Options as a table that ends with SD_END. Each variable holds its default beforehand. They are given as
 * `--name value` or `--name=value`, and all are recorded as the run's parameters. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    const char *name, *help;
    int *integer;
    int64_t *size;
    double *real;
    bool *flag;
    int *choice, *extent;
    const char *choices;
    int dimensions;
    double min, max;
} sd_option;

#define SD_INT(NAME, INT, MIN, MAX, HELP) {.name = NAME, .help = HELP, .integer = INT, .min = MIN, .max = MAX}
/* An int64_t that may end in K, M or G (powers of 1024). */
#define SD_SIZE(NAME, INT64, MIN, MAX, HELP) \
    {.name = NAME, .help = HELP, .size = INT64, .min = MIN, .max = MAX}
#define SD_REAL(NAME, DOUBLE, MIN, MAX, HELP) \
    {.name = NAME, .help = HELP, .real = DOUBLE, .min = MIN, .max = MAX}
/* True if given alone; it also takes true, false, yes, no, on, off, 1 or 0. */
#define SD_FLAG(NAME, BOOL, HELP) {.name = NAME, .help = HELP, .flag = BOOL}
/* CHOICES is "weak|strong"; the int gets the position of the one chosen. */
#define SD_CHOICE(NAME, INT, CHOICES, HELP) {.name = NAME, .help = HELP, .choice = INT, .choices = CHOICES}
/* An array of ints, given as 80x192x80, or as one number for all. */
#define SD_EXTENT(NAME, INTS, DIMENSIONS, MIN, MAX, HELP) \
    {.name = NAME, .help = HELP, .extent = INTS, .dimensions = DIMENSIONS, .min = MIN, .max = MAX}
#define SD_END {.name = 0}

/* sd_start calls these. */
void sd_options_help(const char *name, const char *summary, const sd_option *options);
void sd_options_parse(int argc, char **argv, const sd_option *options);
void sd_options_record(const sd_option *options);
