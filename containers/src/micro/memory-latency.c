/* The time of a load that depends on the one before, over the size of the working set. One core follows
 * pointers round a single random cycle through the set's cache lines, which no prefetcher can guess. The set
 * asks for huge pages; without them, large sets also pay for page-table walks. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/adds.h"
#include "lib/cores.h"

enum { SMALLEST = 4096, HUGE_PAGE = 2 << 20, MAX_POINTS = 80, MAX_DOMAINS = 256 };

typedef struct {
    char *mapping, *memory;
    size_t mapped_bytes, line_bytes, lines;
    void *position;
} chain;

static void **line(const chain *c, size_t index)
{
    return (void **)(c->memory + index * c->line_bytes);
}

/* Mapped rather than allocated, so that its pages are new and the first touch places them. */
static chain chain_create(size_t bytes, size_t line_bytes)
{
    chain c = {.mapped_bytes = bytes + 2 * HUGE_PAGE, .line_bytes = line_bytes, .lines = 1};
    c.mapping = mmap(NULL, c.mapped_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (c.mapping == MAP_FAILED)
        sd_abort("can't map %zu bytes; lower --max-bytes", bytes);
    madvise(c.mapping, c.mapped_bytes, MADV_HUGEPAGE);
    c.position = c.memory = c.mapping + -(uintptr_t)c.mapping % HUGE_PAGE;
    *line(&c, 0) = c.position;
    return c;
}

/* Putting each new line after a random old one keeps every order of the cycle equally likely. */
static void chain_grow(chain *c, size_t bytes)
{
    for (; c->lines < bytes / c->line_bytes; c->lines++) {
        void **before = line(c, sd_random_below(0, c->lines, c->lines));
        *line(c, c->lines) = *before;
        *before = line(c, c->lines);
    }
}

/* A short cycle would sit in a cache and look fast. The walk also brings the caches to their steady state. */
static bool visits_every_line(const chain *c)
{
    size_t steps = 1;
    for (void **at = *(void **)c->position; at != c->position && steps <= c->lines; at = *at)
        steps++;
    return sd_check(steps == c->lines, steps == c->lines ? "each chain is one cycle through all its lines"
                                                         : "a chain misses some of its lines");
}

/* Many beside the cost of reading the clock, yet few enough that most laps are not interrupted. */
static int loads_a_lap(const chain *c)
{
    return c->lines <= 4096 ? 16384 : 2048;
}

static void laps(void *context, int64_t count, stopwatch *watch)
{
    chain *c = context;
    void *volatile *at = c->position;
    const int loads = loads_a_lap(c);
    watch_resume(watch);
    for (int64_t i = 0; i < count; i++) {
#pragma GCC unroll 16
        for (int load = 0; load < loads; load++)
            at = *at;
        watch_lap(watch);
    }
    c->position = (void *)at;
}

static double core_gigahertz(void)
{
    enum { BLOCKS = 2048, ATTEMPTS = 15 };
    double seconds[ATTEMPTS];
    for (int i = 0; i < ATTEMPTS; i++) {
        double start = sd_now();
        add_blocks(0, BLOCKS);
        seconds[i] = sd_now() - start;
    }
    return 1e-9 * BLOCKS * ADDS_A_BLOCK / spread_of(seconds, ATTEMPTS).median;
}

typedef struct {
    int64_t bytes;
    double own_ns, cycles;
    summary ns;
} point;

/* The median lap, since a lap that the kernel interrupts says nothing about memory. */
static point measure(chain *c, double seconds)
{
    stopwatch watch;
    time_iterations(MPI_COMM_WORLD, seconds, laps, c, &watch, 1);
    double median = watch_spread(&watch).median, own_ns = 1e9 * median / loads_a_lap(c);
    double cycles = sd_sum(own_ns * core_gigahertz()) / sd_ranks();
    summary ns = scaled(summarize_own(MPI_COMM_WORLD, &watch, median), 1e9 / loads_a_lap(c));
    return (point){(int64_t)(c->lines * c->line_bytes), own_ns, cycles, ns};
}

/* Two sizes to each doubling while steps are to be expected, then one. */
static int choose_sizes(int64_t max_bytes, int64_t cache_bytes, point points[MAX_POINTS])
{
    int count = 0;
    for (int64_t bytes = SMALLEST; bytes < max_bytes; bytes *= 2) {
        points[count++].bytes = bytes;
        if (bytes <= cache_bytes && bytes * 3 / 2 < max_bytes)
            points[count++].bytes = bytes * 3 / 2;
    }
    points[count++].bytes = max_bytes;
    return count;
}

static void report_plateau(const char *level, const point *p)
{
    REPORT("plateau", p->ns, "ns", SD_LOWER, AT_TEXT("level", level));
    REPORT_VALUE("plateau_cycles", p->cycles, "cycles", SD_LOWER, AT_TEXT("level", level));
}

/* A cache is read midway, on a log scale, between its size and the size of the one before. */
static void report_plateaus(const point points[], int count, const cache_sizes *caches)
{
    for (int level = 0; level < caches->levels; level++) {
        double size = (double)caches->bytes[level],
               before = level ? (double)caches->bytes[level - 1] : size / 4;
        int i = 0;
        while (i < count && (double)points[i].bytes < sqrt(size * before))
            i++;
        char name[16];
        snprintf(name, sizeof name, "L%d", level + 1);
        if (i < count && (double)points[i].bytes < size)
            report_plateau(name, &points[i]);
    }
    if (caches->levels && points[count - 1].bytes >= 4 * caches->bytes[caches->levels - 1])
        report_plateau("memory", &points[count - 1]);
    else
        sd_note("The largest set is not known to be 4 times the cache, so no plateau is named as memory.");
}

/* A memory policy, a full domain or NUMA balancing can each defeat the first touch, so pages are sampled. */
static bool lies_in(const chain *c, int domain)
{
    enum { SAMPLES = 64, NODE_OF_ADDRESS = 3 };
    for (size_t i = 0; i < SAMPLES; i++) {
        int found = -1;
        if (syscall(SYS_get_mempolicy, &found, NULL, 0UL, line(c, c->lines * i / SAMPLES),
                    (long)NODE_OF_ADDRESS) ||
            found != domain)
            return false;
    }
    return true;
}

/* The first core of each NUMA domain; as many as every node has. */
static int domain_cpus(const core_list *cores, int cpus[MAX_DOMAINS])
{
    int count = 0, domains[MAX_DOMAINS];
    for (int i = 0; i < cores->count && count < MAX_DOMAINS; i++) {
        int known = 0;
        domains[count] = numa_domain(cores->cpus[i]);
        while (domains[known] != domains[count])
            known++;
        if (known == count)
            cpus[count++] = cores->cpus[i];
    }
    return (int)sd_min(count);
}

static void report_between(const chain *c, const point *p, int reader, int owner)
{
    int from = numa_domain(reader), to = numa_domain(owner);
    if (sd_total(!lies_in(c, to)))
        sd_note("The kernel does not confirm that the pages are in domain %d, so %d to %d is left out.", to,
                from, to);
    else
        REPORT("numa_latency", p->ns, "ns", SD_LOWER, AT("from", from), AT("to", to));
}

/* `c` lies in the first domain already, and `local` is its time from there. */
static void between_domains(chain *c, const point *local, const int cpus[], int domains, double seconds)
{
    report_between(c, local, cpus[0], cpus[0]);
    for (int owner = 0; owner < domains; owner++) {
        if (owner) {
            munmap(c->mapping, c->mapped_bytes);
            pin_to(cpus[owner]);
            *c = chain_create(local->bytes, c->line_bytes);
            chain_grow(c, local->bytes);
        }
        for (int reader = owner ? 0 : 1; reader < domains; reader++) {
            pin_to(cpus[reader]);
            point p = measure(c, seconds);
            report_between(c, &p, cpus[reader], cpus[owner]);
        }
    }
}

int main(int argc, char **argv)
{
    double seconds = 2;
    int64_t max_bytes = 0;
    const sd_option options[] = {
        SECONDS_OPTION(&seconds),
        SD_SIZE("max-bytes", &max_bytes, 0, 1e12, "the largest working set; 0 is 8 times the cache"),
        SD_END,
    };
    sd_start(argc, argv, "memory-latency", "Load latency over working-set size and between NUMA domains",
             options);
    if (max_bytes % SMALLEST)
        sd_refuse("--max-bytes must be a multiple of 4K, such as 256M");
    core_list cores = claim_cores();
    cache_sizes caches = data_caches(cores.cpus[0]);
    int64_t cache_bytes = (int64_t)sd_max(caches.levels ? (double)caches.bytes[caches.levels - 1] : 64 << 20);
    max_bytes = max_bytes ? max_bytes : SD_MAX(8 * cache_bytes, 64 << 20);
    sd_parameter("max-bytes", "%lld", (long long)max_bytes);
    sd_report_begin();

    point points[MAX_POINTS];
    int cpus[MAX_DOMAINS], domains = domain_cpus(&cores, cpus),
                           count = choose_sizes(max_bytes, cache_bytes, points);
    seconds /= count + domains * domains - 1;
    pin_to(cpus[0]);
    chain c = chain_create(max_bytes, caches.line_bytes);
    for (point *p = points; p < points + count; p++) {
        chain_grow(&c, p->bytes);
        visits_every_line(&c);
        *p = measure(&c, seconds);
        REPORT("latency", p->ns, "ns", SD_LOWER, AT("bytes", p->bytes));
        REPORT_VALUE("cycles", p->cycles, "cycles", SD_LOWER, AT("bytes", p->bytes));
    }
    const point *largest = &points[count - 1];
    report_plateaus(points, count, &caches);
    between_domains(&c, largest, cpus, domains, seconds);
    report_by_node("latency_by_node", largest->own_ns, "ns", SD_LOWER);
    REPORT("latency_large", largest->ns, "ns", SD_LOWER, HEADLINE);
    sd_figure("cycles_large", largest->cycles, "cycles", SD_LOWER);
    munmap(c.mapping, c.mapped_bytes);
    free(cores.cpus);
    return sd_finish();
}
