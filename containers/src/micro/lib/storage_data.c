/* Writing files and reading them back. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "storage.h"

enum { BLOCK = 4096, HUGE_PAGE = 2 << 20, MOST_PROBES = 512 };

typedef struct {
    const storage_task *task;
    place at;
    int64_t most, wrong; /* Of a rank's transfers. */
    char *pattern, *incoming;
} trial;

static void name_file(const trial *t, int owner, char path[PATH_MAX])
{
    snprintf(path, PATH_MAX, "%s/data.%d", t->at.path, t->task->mode == STREAM ? owner : 0);
}

static int64_t offset_of(const trial *t, int owner, int64_t index)
{
    int mode = t->task->mode;
    return t->task->transfer *
           (mode == RECORDS ? index * sd_ranks() + owner : (mode == SHARED) * owner * t->most + index);
}

/* The pattern is random, so it can't be compressed; and each block of it begins with a word of its own, so
 * that none can be deduplicated, or pass for another. */
static void stamp(trial *t, int owner, int64_t index)
{
    uint64_t word = sd_random_bits(owner, index);
    for (int64_t at = 0; at < t->task->transfer; at += BLOCK)
        memcpy(t->pattern + at, &word, SD_MIN((int64_t)sizeof word, t->task->transfer - at));
}

static char *buffer_of(int64_t bytes)
{
    /* In whole huge pages, which a device takes in fewer pieces. */
    char *buffer = NULL;
    size_t whole = (bytes + HUGE_PAGE - 1) / HUGE_PAGE * HUGE_PAGE;
    if (posix_memalign((void **)&buffer, HUGE_PAGE, whole))
        sd_abort("can't allocate %.0f MB; lower --transfer", 1e-6 * bytes);
    madvise(buffer, whole, MADV_HUGEPAGE);
    for (int64_t at = 0; at < bytes; at += 8)
        memcpy(buffer + at, &(uint64_t){sd_mix(at + 1)}, SD_MIN(8, bytes - at));
    return buffer;
}

/* Collective. Makes up to `count` transfers of the owner's data, and leaves how many in it. Returns MB/s. */
static double pass(trial *t, bool writing, int owner, int64_t *count)
{
    const storage_task *task = t->task;
    char path[PATH_MAX];
    name_file(t, owner, path);
    MPI_Comm comm = MPI_COMM_WORLD;
    if (task->mode == STREAM && task->api != POSIX)
        MPI_Comm_split(MPI_COMM_WORLD, sd_rank(), 0, &comm);
    double start = sd_synchronized_now();
    sd_phase_begin(writing ? "write" : "read");
    storage_file file = file_open(&t->at, path, task, comm, writing);
    int64_t done = 0;
    for (;; done++) {
        int stops = t->at.error || done == *count || (done && sd_now() - start > task->seconds);
        if (task->api == COLLECTIVE)
            MPI_Allreduce(MPI_IN_PLACE, &stops, 1, MPI_INT, MPI_LOR, comm);
        if (stops)
            break;
        stamp(t, owner, done);
        file_transfer(&file, writing, writing ? t->pattern : t->incoming, (int)task->transfer,
                      offset_of(t, owner, done));
        t->wrong += !writing && memcmp(t->incoming, t->pattern, task->transfer);
    }
    file_close(&file, writing && task->sync);
    sd_phase_end(writing ? "write" : "read");
    double seconds = sd_max(sd_now() - start);
    if (comm != MPI_COMM_WORLD)
        MPI_Comm_free(&comm);
    *count = done;
    return 1e-6 * (double)sd_total(done) * (double)task->transfer / seconds;
}

static bool is_cached(trial *t, int descriptor, int64_t offset)
{
    unsigned char resident = 1;
    void *page = mmap(NULL, 1, PROT_READ, MAP_SHARED, descriptor, offset - offset % sysconf(_SC_PAGESIZE));
    if (place_did(&t->at, "mmap", page != MAP_FAILED)) {
        place_did(&t->at, "mincore", !mincore(page, 1, &resident));
        munmap(page, 1);
    }
    return resident & 1;
}

/* Collective. Drops what this rank will read from the page cache. Returns the percentage that is still
 * there, by pages from all over it. */
static double prepare_to_read(trial *t, int64_t count)
{
    char path[PATH_MAX];
    name_file(t, t->at.source, path);
    int descriptor = open(path, O_RDONLY);
    int64_t probes = place_did(&t->at, "open", descriptor >= 0) ? SD_MIN(count, MOST_PROBES) : 0, cached = 0;
    if (probes && t->task->evict)
        posix_fadvise(descriptor, 0, 0, POSIX_FADV_DONTNEED);
    MPI_Barrier(MPI_COMM_WORLD);
    for (int64_t probe = 0; probe < probes; probe++) {
        int64_t within = (int64_t)sd_random_below(0, probe, t->task->transfer);
        cached += is_cached(t, descriptor, offset_of(t, t->at.source, probe * count / probes) + within);
    }
    if (descriptor >= 0)
        close(descriptor);
    cached = sd_total(cached), probes = sd_total(probes);
    return probes ? 100.0 * (double)cached / (double)probes : 100;
}

void measure_data(const storage_task *task)
{
    if (task->transfer > task->bytes)
        sd_refuse("--transfer is more than --bytes; lower it");
    if (task->direct && (task->api != POSIX || task->transfer % BLOCK))
        sd_refuse("--direct needs --api posix, and a --transfer that is a multiple of %d", BLOCK);
    trial t = {.task = task,
               .most = task->bytes / task->transfer,
               .pattern = buffer_of(task->transfer),
               .incoming = buffer_of(task->transfer),
               .at = place_create(task->bytes, 1, task->mode != STREAM)};

    int64_t written = t.most;
    double write_rate = pass(&t, true, sd_rank(), &written);
    int64_t read = place_count_of_source(&t.at, written);
    double cached = task->direct ? 0 : prepare_to_read(&t, read);
    double read_rate = pass(&t, false, t.at.source, &read);

    char path[PATH_MAX];
    name_file(&t, sd_rank(), path);
    if (task->mode == STREAM || !sd_rank())
        place_did(&t.at, "unlink", !unlink(path));
    place_finish(&t.at);
    long long wrong = sd_total(t.wrong), compared = sd_total(read);
    sd_check(!wrong && compared, "%lld of %lld transfers came back changed", wrong, compared);
    sd_figure("write_bandwidth", write_rate, "MB/s", SD_HIGHER);
    sd_figure("read_bandwidth", read_rate, "MB/s", SD_HIGHER);
    sd_figure("written", 1e-6 * (double)sd_total(written) * (double)task->transfer, "MB", SD_NEITHER);
    sd_figure("cached_share", cached, "%", SD_NEITHER);
    free(t.pattern);
    free(t.incoming);
}
