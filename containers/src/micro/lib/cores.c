#include "cores.h"

#include <glob.h>
#include <omp.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

#define CPU_DIRECTORY "/sys/devices/system/cpu/cpu%d/"

enum { MAX_CPUS = 8192 };

typedef struct {
    cpu_set_t sets[MAX_CPUS / CPU_SETSIZE];
} cpu_mask;

static bool read_word(int cpu, const char *file, char word[32])
{
    char path[160];
    snprintf(path, sizeof path, CPU_DIRECTORY "%s", cpu, file);
    FILE *stream = fopen(path, "r");
    bool found = stream && fscanf(stream, "%31s", word) == 1;
    if (stream)
        fclose(stream);
    return found;
}

/* The number that a file starts with: of a list of CPUs, the first. */
static int read_number(int cpu, const char *file, int otherwise)
{
    char word[32];
    return read_word(cpu, file, word) ? atoi(word) : otherwise;
}

static bool holds(const cpu_mask *mask, int cpu)
{
    return CPU_ISSET_S(cpu, sizeof *mask, mask->sets);
}

/* An OpenMP runtime that binds has already narrowed this thread's mask, but its places tell the rest. */
static cpu_mask allowed_cpus(void)
{
    cpu_mask mask = {0};
    sched_getaffinity(0, sizeof mask, mask.sets);
    int *cpus = SD_NEW(int, MAX_CPUS);
    for (int place = 0; place < omp_get_num_places(); place++) {
        omp_get_place_proc_ids(place, cpus);
        for (int i = 0; i < omp_get_place_num_procs(place); i++)
            CPU_SET_S(cpus[i], sizeof mask, mask.sets);
    }
    free(cpus);
    return mask;
}

/* Adds `id` to the set, and says whether it was new. */
static bool first_sight(cpu_mask *seen, int id)
{
    bool known = holds(seen, id);
    CPU_SET_S(id, sizeof *seen, seen->sets);
    return !known;
}

core_list claim_cores(void)
{
    int sharing = (int)sd_max(my_node().ranks);
    if (sharing > 1)
        sd_refuse("%d ranks share a node, and this measures whole nodes; run one rank per node", sharing);
    cpu_mask allowed = allowed_cpus(), seen = {0};
    core_list cores = {0, SD_NEW(int, MAX_CPUS)};
    for (int cpu = 0; cpu < MAX_CPUS; cpu++)
        if (holds(&allowed, cpu) &&
            first_sight(&seen, read_number(cpu, "topology/thread_siblings_list", cpu)))
            cores.cpus[cores.count++] = cpu;
    int wanted = getenv("OMP_NUM_THREADS") ? sd_threads() : omp_get_thread_limit();
    cores.count = (int)sd_min(SD_MIN(cores.count, wanted));
    if (!cores.count)
        sd_refuse("the kernel does not say which CPUs a rank may use; allow sched_getaffinity");
    omp_set_num_threads(cores.count);
    return cores;
}

void pin_to(int cpu)
{
    cpu_mask mask = {0};
    CPU_SET_S(cpu, sizeof mask, mask.sets);
    if (sched_setaffinity(0, sizeof mask, mask.sets))
        sd_abort("can't bind a thread to CPU %d; check OMP_PLACES against the job's CPUs", cpu);
}

int pin_thread(const core_list *cores, int expected_threads)
{
    if (omp_get_num_threads() != expected_threads)
        sd_abort("OpenMP gave %d threads of %d", omp_get_num_threads(), expected_threads);
    pin_to(cores->cpus[omp_get_thread_num()]);
    return omp_get_thread_num();
}

int bound_socket(void)
{
    cpu_mask allowed = allowed_cpus();
    int socket = -1;
    for (int cpu = 0; cpu < MAX_CPUS; cpu++)
        if (holds(&allowed, cpu)) {
            int package = read_number(cpu, "topology/physical_package_id", -1);
            if (package < 0 || (socket >= 0 && package != socket))
                return -1;
            socket = package;
        }
    return socket;
}

int numa_domain(int cpu)
{
    char pattern[80];
    int prefix = snprintf(pattern, sizeof pattern, CPU_DIRECTORY "node*", cpu) - 1;
    glob_t found;
    int domain = glob(pattern, 0, NULL, &found) ? 0 : atoi(found.gl_pathv[0] + prefix);
    globfree(&found);
    return domain;
}

static int cache_number(int cpu, int index, const char *name, int otherwise)
{
    char file[64];
    snprintf(file, sizeof file, "cache/index%d/%s", index, name);
    return read_number(cpu, file, otherwise);
}

cache_sizes data_caches(int cpu)
{
    cache_sizes caches = {.line_bytes = 64, .last_level_id = cpu};
    for (int index = 0; caches.levels < CACHE_LEVELS; index++) {
        char file[64], type[32];
        snprintf(file, sizeof file, "cache/index%d/type", index);
        int kib = cache_number(cpu, index, "size", 0);
        if (!read_word(cpu, file, type) || !kib)
            break;
        if (!strcmp(type, "Instruction"))
            continue;
        caches.bytes[caches.levels++] = 1024 * (int64_t)kib;
        caches.line_bytes = SD_MAX(caches.line_bytes, cache_number(cpu, index, "coherency_line_size", 0));
        caches.last_level_id = cache_number(cpu, index, "shared_cpu_list", cpu);
    }
    return caches;
}

int64_t last_level_bytes(const core_list *cores)
{
    cpu_mask seen = {0};
    int64_t bytes = 0;
    for (int i = 0; i < cores->count; i++) {
        cache_sizes caches = data_caches(cores->cpus[i]);
        if (caches.levels && first_sight(&seen, caches.last_level_id))
            bytes += caches.bytes[caches.levels - 1];
    }
    return bytes;
}
