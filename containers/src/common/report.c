#include "report.h"

#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FORMAT = 1, PARAMETERS = 40, DETAIL = 800 };

static struct {
    const char *name;
    struct {
        char name[32], value[160];
    } parameters[PARAMETERS];
    int parameter_count, checks;
    bool begun, failed, has_columns;
    char detail[DETAIL];
    FILE *held; /* the runner's lines, kept back so that they don't break up the table */
    char *held_text;
    size_t held_bytes;
} report;

static void put_text(FILE *out, const char *text)
{
    fputc('"', out);
    for (; *text; text++) {
        if (*text == '"' || *text == '\\')
            fputc('\\', out);
        fputc((unsigned char)*text < ' ' ? ' ' : *text, out);
    }
    fputc('"', out);
}

static void put_text_field(FILE *out, const char *before, const char *name, const char *text)
{
    fprintf(out, "%s\"%s\":", before, name);
    put_text(out, text);
}

static void put_number_field(FILE *out, const char *before, const char *name, double value, int digits)
{
    if (isfinite(value))
        fprintf(out, "%s\"%s\":%.*g", before, name, digits, value);
    else
        fprintf(out, "%s\"%s\":null", before, name);
}

void sd_report_name(const char *name)
{
    report.name = name;
}

void sd_parameter(const char *name, const char *format, ...)
{
    int slot = 0;
    while (slot < report.parameter_count && strcmp(report.parameters[slot].name, name))
        slot++;
    if (report.begun || slot == PARAMETERS)
        sd_abort("the parameter %s comes after the heading, or is one too many", name);
    report.parameter_count = SD_MAX(report.parameter_count, slot + 1);
    snprintf(report.parameters[slot].name, sizeof report.parameters[slot].name, "%s", name);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(report.parameters[slot].value, sizeof report.parameters[slot].value, format, arguments);
    va_end(arguments);
}

void sd_report_begin(void)
{
    if (report.begun || sd_rank() != 0)
        return;
    report.begun = true;
    report.held = open_memstream(&report.held_text, &report.held_bytes);
    if (!report.held)
        sd_abort("out of memory for the results");
    put_text_field(stdout, "@shakedown {\"kind\":\"begin\",", "benchmark", report.name);
    printf(",\"format\":%d,\"ranks\":%d,\"threads\":%d,\"parameters\":{", FORMAT, sd_ranks(), sd_threads());
    for (int i = 0; i < report.parameter_count; i++)
        put_text_field(stdout, i ? "," : "", report.parameters[i].name, report.parameters[i].value);
    printf("}}\n\n%s on %d rank%s of %d thread%s\n", report.name, sd_ranks(), sd_ranks() > 1 ? "s" : "",
           sd_threads(), sd_threads() > 1 ? "s" : "");
    for (int i = 0; i < report.parameter_count; i++)
        printf("  %s=%s", report.parameters[i].name, report.parameters[i].value);
    printf("\n\n");
}

void sd_note(const char *format, ...)
{
    if (sd_rank() != 0)
        return;
    sd_report_begin();
    va_list arguments;
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
    putchar('\n');
}

static void print_row(const sd_measurement *m)
{
    char label[160];
    snprintf(label, sizeof label, "%s", m->metric);
    for (const sd_coordinate *at = m->at; at < m->at + SD_COORDINATES && at->name; at++) {
        size_t used = strlen(label);
        if (at->text)
            snprintf(label + used, sizeof label - used, " %s=%s", at->name, at->text);
        else
            snprintf(label + used, sizeof label - used, " %s=%.15g", at->name, at->number);
    }
    const sd_spread *over = m->over_iterations;
    if (over && !report.has_columns) {
        printf("%-44s %12s %-9s %10s %10s %10s %10s\n", "", "value", "", "min", "median", "p99", "max");
        report.has_columns = true;
    }
    printf("%-44s %12.6g %-9s", label, m->value, strcmp(m->unit, "1") ? m->unit : "");
    if (over)
        printf(" %10.5g %10.5g %10.5g %10.5g", over->min, over->median, over->p99, over->max);
    if (m->over_ranks && m->over_ranks->min != m->over_ranks->max)
        printf("   ranks %.5g to %.5g", m->over_ranks->min, m->over_ranks->max);
    putchar('\n');
}

static void put_spread(const char *before, const char *const names[4], const sd_spread *spread)
{
    const double values[] = {spread->min, spread->median, spread->p99, spread->max};
    for (int i = 0; i < 4; i++)
        put_number_field(report.held, i ? "," : before, names[i], values[i], 7);
}

static void hold_line(const sd_measurement *m)
{
    FILE *out = report.held;
    put_text_field(out, "@shakedown {\"kind\":\"measurement\",", "metric", m->metric);
    put_number_field(out, ",", "value", m->value, 17);
    put_text_field(out, ",", "unit", m->unit);
    if (m->better != SD_NEITHER)
        put_text_field(out, ",", "better", m->better == SD_HIGHER ? "higher" : "lower");
    for (int i = 0; i < SD_COORDINATES && m->at[i].name; i++) {
        const char *before = i ? "," : ",\"at\":{";
        if (m->at[i].text)
            put_text_field(out, before, m->at[i].name, m->at[i].text);
        else
            put_number_field(out, before, m->at[i].name, m->at[i].number, 15);
    }
    fputs(m->at[0].name ? "}" : "", out);
    const char *opening = ",\"spread\":{";
    if (m->over_iterations)
        put_spread(opening, (const char *[]){"min", "median", "p99", "max"}, m->over_iterations);
    if (m->over_ranks)
        put_spread(m->over_iterations ? "," : opening,
                   (const char *[]){"rank_min", "rank_median", "rank_p99", "rank_max"}, m->over_ranks);
    fputs(m->over_iterations || m->over_ranks ? "}}\n" : "}\n", out);
}

void sd_report(const sd_measurement *measurement)
{
    if (sd_rank() != 0 || (report.failed && measurement->better != SD_NEITHER))
        return;
    sd_report_begin();
    print_row(measurement);
    hold_line(measurement);
}

void sd_figure(const char *metric, double value, const char *unit, sd_better better)
{
    sd_report(&(sd_measurement){.metric = metric, .value = value, .unit = unit, .better = better});
}

void sd_report_phase(const char *name, double seconds)
{
    if (sd_rank() != 0)
        return;
    sd_note("phase %-38s %12.6g s", name, seconds);
    put_text_field(report.held, "@shakedown {\"kind\":\"phase\",", "name", name);
    put_number_field(report.held, ",", "seconds", seconds, 9);
    fputs("}\n", report.held);
}

bool sd_check(bool passed, const char *format, ...)
{
    char text[DETAIL / 2] = "";
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);

    int first_failed = passed ? INT_MAX : sd_rank();
    MPI_Allreduce(MPI_IN_PLACE, &first_failed, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
    passed = first_failed == INT_MAX;
    if (!passed) {
        MPI_Bcast(text, sizeof text, MPI_CHAR, first_failed, MPI_COMM_WORLD);
        if (!report.failed)
            report.detail[0] = 0; /* From here on, the verdict lists only failures. */
        report.failed = true;
    }
    report.checks++;
    size_t used = strlen(report.detail);
    if (passed != report.failed && !strstr(report.detail, text) && used + strlen(text) + 3 <= DETAIL)
        strcat(strcat(report.detail, used ? "; " : ""), text);
    return passed;
}

bool sd_check_within(const char *what, double error, double limit)
{
    double worst = sd_max(fabs(error));
    return sd_check(worst <= limit, "%s %.3g, limit %.3g", what, worst, limit);
}

bool sd_report_end(void)
{
    if (!report.checks)
        sd_check(false, "no check was made");
    if (sd_rank() == 0) {
        sd_note("\n%s: %s\n", report.failed ? "FAILED" : "PASSED", report.detail);
        fprintf(report.held, "@shakedown {\"kind\":\"end\",\"passed\":%s", report.failed ? "false" : "true");
        put_text_field(report.held, ",", "detail", report.detail);
        fputs("}\n", report.held);
        fclose(report.held);
        /* One write a line, so that a launcher can't put another rank's output inside one. */
        for (char *line = strtok(report.held_text, "\n"); line; line = strtok(NULL, "\n"))
            puts(line);
        free(report.held_text);
    }
    return !report.failed;
}
