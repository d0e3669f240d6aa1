#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "hosts.h"
#include "storage.h"

static const double MOST_OF_FREE = 0.9;

static int from_source(int own, int shift)
{
    int theirs, ranks = sd_ranks();
    MPI_Sendrecv(&own, 1, MPI_INT, (sd_rank() + ranks - shift) % ranks, 0, &theirs, 1, MPI_INT,
                 (sd_rank() + shift) % ranks, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return theirs;
}

/* How many ranks along every rank finds one of another node, in block or cyclic order; else 0. */
static int shift_to_another_node(node_ranks node)
{
    const int shifts[] = {1, (int)sd_max(node.ranks)};
    for (int i = 0; i < 2; i++)
        if (!sd_total(from_source(node.first_rank, shifts[i] % sd_ranks()) == node.first_rank))
            return shifts[i];
    return 0;
}

static void remove_directory(place *at, node_ranks node)
{
    MPI_Barrier(MPI_COMM_WORLD);
    if (sd_rank() == (at->is_shared ? 0 : node.first_rank))
        place_did(at, "rmdir", !rmdir(at->path));
}

static void require_room(place *at, node_ranks node, int64_t bytes, int files)
{
    struct statvfs room = {0};
    int sharing = at->is_shared ? sd_ranks() : node.ranks;
    bool asks = sd_rank() == (at->is_shared ? 0 : node.first_rank) && !statvfs(at->path, &room);
    double free_bytes = sd_min(asks ? (double)room.f_bavail * room.f_frsize / sharing : INFINITY);
    double free_files = sd_min(asks && room.f_files ? (double)room.f_favail / sharing : INFINITY);
    if (bytes <= MOST_OF_FREE * free_bytes && files <= MOST_OF_FREE * free_files)
        return;
    remove_directory(at, node);
    if (bytes > MOST_OF_FREE * free_bytes)
        sd_refuse("a rank may write %.0f MB, and %.0f MB are free for each; lower --bytes", 1e-6 * bytes,
                  1e-6 * free_bytes);
    sd_refuse("a rank may create %d files, and there is room for %.0f; lower --files", files, free_files);
}

place place_create(int64_t bytes, int files, bool must_be_shared)
{
    place at = {0};
    node_ranks node = my_node();
    const char *parent = getenv("SHAKEDOWN_STORAGE") ? getenv("SHAKEDOWN_STORAGE") : ".";
    snprintf(at.path, sizeof at.path, "%s/shakedown-io.XXXXXX", parent);
    int error = (int)sd_max(sd_rank() || mkdtemp(at.path) ? 0 : errno);
    if (error)
        sd_refuse("can't make a directory in %s: %s", parent, strerror(error));
    MPI_Bcast(at.path, sizeof at.path, MPI_CHAR, 0, MPI_COMM_WORLD);
    at.is_shared = !sd_total(access(at.path, F_OK) != 0);
    bool makes = !at.is_shared && sd_rank() == node.first_rank;
    error = (int)sd_max(makes && mkdir(at.path, 0700) && errno != EEXIST ? errno : 0);
    if (error || (must_be_shared && !at.is_shared)) {
        remove_directory(&at, node);
        if (error)
            sd_refuse("some node can't make a directory in %s: %s", parent, strerror(error));
        sd_refuse("one file for all needs a directory that all nodes share, and %s is not", parent);
    }
    require_room(&at, node, bytes, files);
    int shift = at.is_shared ? shift_to_another_node(node) : 0;
    at.source = (sd_rank() + shift) % sd_ranks();
    at.reader = (sd_rank() + sd_ranks() - shift) % sd_ranks();
    sd_parameter("reader", shift ? "another node" : "the same node");
    sd_report_begin();
    return at;
}

bool place_did(place *at, const char *call, bool succeeded)
{
    if (!succeeded && !at->error) {
        at->error = errno ? errno : EIO;
        at->failed = call;
    }
    return succeeded;
}

int64_t place_count_of_source(const place *at, int64_t own)
{
    int64_t theirs;
    MPI_Sendrecv(&own, 1, MPI_INT64_T, at->reader, 0, &theirs, 1, MPI_INT64_T, at->source, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    return theirs;
}

void place_finish(place *at)
{
    remove_directory(at, my_node());
    char found[160] = "no call failed";
    int failing = (int)sd_min(at->error ? sd_rank() : sd_ranks());
    if (at->error)
        snprintf(found, sizeof found, "%s failed on rank %d: %s", at->failed, failing, strerror(at->error));
    MPI_Bcast(found, sizeof found, MPI_CHAR, failing % sd_ranks(), MPI_COMM_WORLD);
    sd_check(!at->error, "%s", found);
}
