#include "options.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "program.h"
#include "report.h"

enum { TEXT = 160 };

/* The position of `word` in "a|b|c", or -1. */
static int position_in(const char *choices, const char *word)
{
    for (int position = 0; *choices; position++) {
        size_t length = strcspn(choices, "|");
        if (length == strlen(word) && !strncasecmp(choices, word, length))
            return position;
        choices += length + (choices[length] == '|');
    }
    return -1;
}

static void show_value(const sd_option *option, char text[TEXT])
{
    if (option->integer)
        snprintf(text, TEXT, "%d", *option->integer);
    else if (option->size)
        snprintf(text, TEXT, "%lld", (long long)*option->size);
    else if (option->real)
        snprintf(text, TEXT, "%.15g", *option->real);
    else if (option->flag)
        snprintf(text, TEXT, "%s", *option->flag ? "true" : "false");
    else if (option->choice) {
        const char *word = option->choices;
        for (int skipped = 0; skipped < *option->choice; skipped++)
            word = strchr(word, '|') + 1;
        snprintf(text, TEXT, "%.*s", (int)strcspn(word, "|"), word);
    } else
        for (int d = 0, used = 0; d < option->dimensions && used < TEXT; d++)
            used += snprintf(text + used, TEXT - used, d ? "x%d" : "%d", option->extent[d]);
}

static void show_allowed(const sd_option *option, char text[TEXT])
{
    if (option->flag)
        snprintf(text, TEXT, "true or false");
    else if (option->choice)
        snprintf(text, TEXT, "one of %s", option->choices);
    else if (option->extent)
        snprintf(text, TEXT, "one whole number, or %d joined by x, from %.15g to %.15g", option->dimensions,
                 option->min, option->max);
    else
        snprintf(text, TEXT, "a %snumber from %.15g to %.15g%s", option->real ? "" : "whole ", option->min,
                 option->max, option->size ? ", which may end in K, M or G" : "");
}

static bool in_range(const sd_option *option, double value)
{
    return value >= option->min && value <= option->max && (option->real || value == floor(value));
}

static bool read_extent(const sd_option *option, const char *text)
{
    for (int d = 0; d < option->dimensions; d++) {
        char *end;
        long value = strtol(text, &end, 10);
        if (end == text || !in_range(option, (double)value))
            return false;
        for (int rest = d; rest < option->dimensions; rest++)
            option->extent[rest] = (int)value;
        if (*end != 'x')
            return !*end && (d == 0 || d == option->dimensions - 1);
        text = end + 1;
    }
    return false;
}

static bool read_number(const sd_option *option, const char *text)
{
    char *end;
    double value = strtod(text, &end);
    if (end == text)
        return false;
    int power = option->size ? position_in("K|M|G", end) + 1 : 0;
    value = ldexp(value, 10 * power);
    if ((*end && !power) || !in_range(option, value))
        return false;
    if (option->real)
        *option->real = value;
    else if (option->size)
        *option->size = (int64_t)value;
    else
        *option->integer = (int)value;
    return true;
}

static bool read_value(const sd_option *option, const char *text)
{
    if (option->flag) {
        int position = position_in("false|true|no|yes|off|on|0|1", text);
        *option->flag = position % 2;
        return position >= 0;
    }
    if (option->choice)
        return (*option->choice = position_in(option->choices, text)) >= 0;
    return option->extent ? read_extent(option, text) : read_number(option, text);
}

static const sd_option *find(const sd_option *options, const char *word)
{
    size_t length = strcspn(word, "=");
    char known[512] = "";
    for (const sd_option *option = options; option->name; option++) {
        if (length == strlen(option->name) + 2 && !strncmp(word, "--", 2) &&
            !strncmp(word + 2, option->name, length - 2))
            return option;
        size_t used = strlen(known);
        snprintf(known + used, sizeof known - used, "--%s, ", option->name);
    }
    sd_refuse("there is no option '%.*s'; choose from %s--help", (int)length, word, known);
}

void sd_options_parse(int argc, char **argv, const sd_option *options)
{
    for (int i = 1; i < argc; i++) {
        const sd_option *option = find(options, argv[i]);
        const char *equals = strchr(argv[i], '='), *value = option->flag ? "true" : NULL;
        if (equals)
            value = equals + 1;
        else if (i + 1 < argc && strncmp(argv[i + 1], "--", 2))
            value = argv[++i];
        char allowed[TEXT];
        show_allowed(option, allowed);
        if (!value)
            sd_refuse("--%s needs a value: %s", option->name, allowed);
        if (!read_value(option, value))
            sd_refuse("--%s can't be '%s'; give %s", option->name, value, allowed);
    }
}

void sd_options_help(const char *name, const char *summary, const sd_option *options)
{
    printf("%s: %s\n\nUsage: mpirun [...] %s [--OPTION VALUE]...\n\n", name, summary, name);
    for (const sd_option *option = options; option->name; option++) {
        char value[TEXT], allowed[TEXT];
        show_value(option, value);
        show_allowed(option, allowed);
        printf("  --%-16s %s\n%21s%s (default %s)\n", option->name, option->help, "", allowed, value);
    }
}

void sd_options_record(const sd_option *options)
{
    for (const sd_option *option = options; option->name; option++) {
        char value[TEXT];
        show_value(option, value);
        sd_parameter(option->name, "%s", value);
    }
}
