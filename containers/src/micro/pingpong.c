/* Ping-pong: a message goes to the partner by blocking Send and Recv, and one as long comes back. Latency is
 * half the round trip, as in osu_latency, and bandwidth is the size over that. One message is in flight at
 * a time; `bandwidth` measures a stream of them. */
#include "lib/pair.h"

int main(int argc, char **argv)
{
    double seconds = 2;
    int64_t min_bytes = 1, max_bytes = 4 << 20;
    const sd_option options[] = {SECONDS_OPTION(&seconds), SIZE_OPTIONS(&min_bytes, &max_bytes), SD_END};
    sd_start_unthreaded(argc, argv, "pingpong", "Latency and bandwidth between ranks i and i + N/2", options);
    size_list sizes = message_sizes(min_bytes, max_bytes);
    pair self = pair_across_halves(max_bytes);

    summary latency_8b = {0}, bandwidth = {0};
    for (int i = 0; i < sizes.count; i++) {
        int bytes = sizes.bytes[i];
        stopwatch watch;
        if (!payloads_intact(time_round_trips(MPI_COMM_WORLD, &self, bytes, seconds / sizes.count, &watch)))
            break;
        summary latency = one_way_us(summarize(MPI_COMM_WORLD, &watch));
        bandwidth = rate_of(bytes, latency);
        REPORT("latency", latency, "us", SD_LOWER, AT("bytes", bytes));
        REPORT("bandwidth", bandwidth, "MB/s", SD_HIGHER, AT("bytes", bytes));
        if (bytes == SMALL_BYTES)
            latency_8b = latency;
    }
    REPORT("latency_8b", latency_8b, "us", SD_LOWER, HEADLINE);
    REPORT("bandwidth_large", bandwidth, "MB/s", SD_HIGHER, HEADLINE);
    pair_free(&self);
    return sd_finish();
}
