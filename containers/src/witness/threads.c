/* Where each thread may run and last ran, and for how long it ran and waited for a CPU.
 *
 * The time tells a worker from a library's sleeping helper. MPI's start-up can take longer than a short run
 * itself, all of it in the main thread, so the second testimony also gives the times since the first. */
#include "witness.h"

#include <dirent.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_THREADS = 1024, STAT_UTIME = 14, STAT_STIME = 15, STAT_PROCESSOR = 39 };

typedef struct {
    int id, cpu;
    double ran_s, waited_s;
} thread_state;

static thread_state at_first[MOST_THREADS];
static int first_count;

/* Fields are numbered as in proc(5). The second is the name, which may hold spaces. */
static long stat_field(const char *stat, int number)
{
    const char *at = stat ? strrchr(stat, ')') : NULL;
    for (int passed = 2; at && passed < number; passed++)
        at = strchr(at + 1, ' ');
    return at ? atol(at) : 0;
}

static thread_state read_thread(int id)
{
    char path[64], line[LINE];
    snprintf(path, sizeof path, "/proc/self/task/%d/stat", id);
    const char *stat = field(path, "", line);
    double ticks = stat_field(stat, STAT_UTIME) + stat_field(stat, STAT_STIME);
    thread_state thread = {id, stat_field(stat, STAT_PROCESSOR), ticks / sysconf(_SC_CLK_TCK), 0};

    /* Finer than ticks, where the kernel keeps it. */
    unsigned long long ran_ns, waited_ns;
    snprintf(path, sizeof path, "/proc/self/task/%d/schedstat", id);
    const char *times = field(path, "", line);
    if (times && sscanf(times, "%llu %llu", &ran_ns, &waited_ns) == 2 && ran_ns) {
        thread.ran_s = 1e-9 * ran_ns;
        thread.waited_s = 1e-9 * waited_ns;
    }
    return thread;
}

static thread_state earlier(int id)
{
    for (int i = 0; i < first_count; i++)
        if (at_first[i].id == id)
            return at_first[i];
    return (thread_state){0};
}

void put_threads(FILE *out)
{
    DIR *tasks = opendir("/proc/self/task");
    const bool is_first = !first_count;
    int count = 0;
    fputs(",\"threads\":[", out);
    for (struct dirent *task; tasks && count < MOST_THREADS && (task = readdir(tasks));) {
        if (task->d_name[0] == '.')
            continue;
        char path[64];
        const thread_state now = read_thread(atoi(task->d_name)), then = earlier(now.id);
        fprintf(out, "%s{\"seconds\":%g,\"worked\":%g,\"waited\":%g,\"last_cpu\":%d", count ? "," : "", now.ran_s,
                now.ran_s - then.ran_s, now.waited_s - then.waited_s, now.cpu);
        snprintf(path, sizeof path, "/proc/self/task/%d/status", now.id);
        put_field(out, "cpus", path, "Cpus_allowed_list:");
        fputc('}', out);
        if (is_first)
            at_first[count] = now;
        count++;
    }
    if (is_first)
        first_count = count;
    fputc(']', out);
    if (tasks)
        closedir(tasks);
}
