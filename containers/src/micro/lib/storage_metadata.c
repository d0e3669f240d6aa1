/* Creating, stating and deleting empty files. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "storage.h"

enum { CREATE, STAT, DELETE, OPERATIONS };

static const char *const NAMES[OPERATIONS] = {"create", "stat", "delete"};

static void name_directory(const place *at, const storage_task *task, int owner, char path[PATH_MAX])
{
    if (task->directories == ONE_DIRECTORY)
        snprintf(path, PATH_MAX, "%s", at->path);
    else
        snprintf(path, PATH_MAX, "%s/rank.%d", at->path, owner);
}

static bool perform(int operation, int directory, const char *name)
{
    struct stat found;
    errno = EIO; /* It is not the empty file that was created. */
    if (operation == STAT)
        return !fstatat(directory, name, &found, 0) && S_ISREG(found.st_mode) && !found.st_size;
    if (operation == DELETE)
        return !unlinkat(directory, name, 0);
    int file = openat(directory, name, O_WRONLY | O_CREAT | O_EXCL, 0600);
    return file >= 0 && !close(file);
}

/* Collective. Does one thing to up to `count` of the owner's files, and leaves how many in it. Returns the
 * rate. Deleting goes on past the limit, and past an error. */
static double pass(place *at, const storage_task *task, int operation, int owner, int64_t *count)
{
    char path[PATH_MAX], name[48];
    name_directory(at, task, owner, path);
    double start = sd_synchronized_now();
    sd_phase_begin(NAMES[operation]);
    int directory = open(path, O_RDONLY | O_DIRECTORY);
    place_did(at, "open", directory >= 0);
    int64_t done = 0;
    for (; done < *count; done++) {
        if (operation != DELETE && (at->error || (done && sd_now() - start > task->seconds)))
            break;
        snprintf(name, sizeof name, "file.%d.%lld", owner, (long long)done);
        place_did(at, NAMES[operation], perform(operation, directory, name));
    }
    if (directory >= 0) {
        place_did(at, "fsync", operation == STAT || !task->sync || !fsync(directory));
        close(directory);
    }
    sd_phase_end(NAMES[operation]);
    double seconds = sd_max(sd_now() - start);
    *count = done;
    return (double)sd_total(done) / seconds;
}

void measure_metadata(const storage_task *task)
{
    place at = place_create(0, task->files, false);
    char own[PATH_MAX];
    name_directory(&at, task, sd_rank(), own);
    bool is_private = task->directories == PRIVATE_DIRECTORIES;
    place_did(&at, "mkdir", !is_private || !mkdir(own, 0700));

    double rates[OPERATIONS];
    int64_t created = task->files;
    rates[CREATE] = pass(&at, task, CREATE, sd_rank(), &created);
    int64_t stated = place_count_of_source(&at, created);
    rates[STAT] = pass(&at, task, STAT, at.source, &stated);
    rates[DELETE] = pass(&at, task, DELETE, sd_rank(), &created);

    place_did(&at, "rmdir", !is_private || !rmdir(own));
    place_finish(&at);
    for (int operation = 0; operation < OPERATIONS; operation++) {
        char metric[16];
        snprintf(metric, sizeof metric, "%s_rate", NAMES[operation]);
        sd_figure(metric, rates[operation], "ops/s", SD_HIGHER);
    }
    sd_figure("files", (double)sd_total(created), "1", SD_NEITHER);
}
