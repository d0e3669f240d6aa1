#include "clock.h"

#include <stdio.h>
#include <string.h>
#include <time.h>
#ifdef __x86_64__
#include <cpuid.h>
#endif

enum { CALIBRATION_NS = 2000000 };

struct moment {
    uint64_t ticks, ns;
};

bool clock_counts_cycles;
static struct moment origin;

uint64_t monotonic_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

/* The CPU must promise a constant rate, and the kernel must have found that all cores agree. */
static bool cycles_keep_time(void)
{
#ifdef __x86_64__
    unsigned a, b, c, d;
    if (!__get_cpuid(0x80000007, &a, &b, &c, &d) || !(d & 1u << 8))
        return false;
    FILE *file = fopen("/sys/devices/system/clocksource/clocksource0/current_clocksource", "re");
    if (!file)
        return false;
    char source[16];
    bool trusted = fgets(source, sizeof source, file) && strcmp(source, "tsc\n") == 0;
    fclose(file);
    return trusted;
#else
    return false;
#endif
}

/* Both clocks at one instant: the tightest of a few tries, since any one may be interrupted. */
static struct moment read_both(void)
{
    struct moment best = {0, 0};
    uint64_t narrowest = UINT64_MAX;
    for (int i = 0; i < 5; i++) {
        uint64_t before = ticks(), ns = monotonic_ns(), width = ticks() - before;
        if (width < narrowest) {
            narrowest = width;
            best = (struct moment){before + width / 2, ns};
        }
    }
    return best;
}

void clock_start(void)
{
    clock_counts_cycles = cycles_keep_time();
    origin = read_both();
}

double clock_ns_per_tick(void)
{
    if (!clock_counts_cycles)
        return 1;
    struct moment now;
    do
        now = read_both();
    while (now.ns - origin.ns < CALIBRATION_NS);
    return (double)(now.ns - origin.ns) / (double)(now.ticks - origin.ticks);
}
