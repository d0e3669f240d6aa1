/* What a file system gives many ranks, by the measures of IOR and mdtest.
 *
 *   stream     each rank writes a file of its own, and reads one
 *   shared     the same, in one file of which each rank has a consecutive part
 *   records    one file, in which the ranks' small records alternate
 *   metadata   each rank creates, stats and deletes empty files
 *
 * A rate is all that the ranks did, over the time from the first open until the last has synced and closed.
 * Each rank stops at the time limit, however far it has come. Where all nodes see the directory, a rank reads
 * what a rank of another node wrote. Every byte that is read is compared with what was written.
 *
 * It works in a new directory under $SHAKEDOWN_STORAGE, or else under the current one, and removes that. */
#include "lib/storage.h"

int main(int argc, char **argv)
{
    storage_task task = {
        .bytes = 256 << 20, .transfer = 1 << 20, .files = 1000, .seconds = 10, .sync = true, .evict = true};
    const sd_option options[] = {
        SD_CHOICE("mode", &task.mode, "stream|shared|records|metadata", "what to measure"),
        SD_CHOICE("api", &task.api, "posix|mpiio|collective", "system calls, or MPI-IO's two kinds"),
        SD_SIZE("bytes", &task.bytes, 1, 1e13, "the most that a rank writes"),
        SD_SIZE("transfer", &task.transfer, 1, 1 << 30, "the bytes of each call"),
        SD_INT("files", &task.files, 1, 100000000, "the most that a rank creates, of metadata"),
        SD_CHOICE("directories", &task.directories, "private|shared", "one for each rank's files, or for all"),
        SD_REAL("seconds", &task.seconds, 1e-6, 1e6, "the limit of each phase"),
        SD_FLAG("direct", &task.direct, "O_DIRECT, which goes past the page cache"),
        SD_FLAG("sync", &task.sync, "sync what was written, within its time"),
        SD_FLAG("evict", &task.evict, "drop the files from the page cache before they are read"),
        SD_END,
    };
    static const char *const names[] = {"storage-stream", "storage-shared", "storage-records",
                                        "storage-metadata"};
    sd_start_unthreaded(argc, argv, "storage", "A file system's bandwidth and rates of metadata", options);
    sd_report_name(names[task.mode]);
    if (task.mode == METADATA)
        measure_metadata(&task);
    else
        measure_data(&task);
    return sd_finish();
}
