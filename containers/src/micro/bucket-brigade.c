/* One message is handed down the line of ranks, each passing on what it received, and from the last back to
 * the first, which times the circuit. The rate is the size over the mean time of a hop. */
#include <stdlib.h>

#include "lib/message.h"

typedef struct {
    int bytes;
    char *full, *bucket;
} brigade;

static void circuits(void *context, int64_t count, stopwatch *watch)
{
    const brigade b = *(brigade *)context;
    int rank = sd_rank(), next = (rank + 1) % sd_ranks(), previous = (rank + sd_ranks() - 1) % sd_ranks();
    watch_resume(watch);
    for (int64_t i = 0; i < count; i++) {
        if (rank == 0)
            MPI_Send(b.full, b.bytes, MPI_BYTE, next, 1, MPI_COMM_WORLD);
        MPI_Recv(b.bucket, b.bytes, MPI_BYTE, previous, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        if (rank == 0)
            watch_lap(watch);
        else
            MPI_Send(b.bucket, b.bytes, MPI_BYTE, next, 1, MPI_COMM_WORLD);
    }
}

static void measure(const char *metric, int bytes, double seconds)
{
    brigade b = {bytes, message_buffer(bytes), message_buffer(bytes)};
    payload_fill(b.full, bytes, 0);
    payload_poison(b.bucket, bytes, 0);
    stopwatch watch;
    time_iterations(MPI_COMM_WORLD, seconds, circuits, &b, &watch, 1);
    payloads_intact(payload_errors(b.bucket, bytes, 0));
    summary hop_us = scaled(summarize(MPI_COMM_WORLD, &watch), 1e6 / sd_ranks());
    REPORT("hop", hop_us, "us", SD_LOWER, AT("bytes", bytes));
    REPORT(metric, rate_of(bytes, hop_us), "MB/s", SD_HIGHER, HEADLINE);
    free(b.full);
    free(b.bucket);
}

int main(int argc, char **argv)
{
    double seconds = 1;
    int64_t bytes = 1 << 20;
    const sd_option options[] = {
        SECONDS_OPTION(&seconds),
        SD_SIZE("bytes", &bytes, SMALL_BYTES + 1, MAX_MESSAGE, "the large message; the small one is 8 bytes"),
        SD_END,
    };
    sd_start_unthreaded(argc, argv, "bucket-brigade", "A message passed down the line of ranks", options);
    if (sd_ranks() < 2)
        sd_refuse("one rank has nobody to talk to; run at least 2");
    sd_report_begin();
    measure("bandwidth_8b", SMALL_BYTES, seconds / 2);
    measure("bandwidth_large", (int)bytes, seconds / 2);
    return sd_finish();
}
