/* What a neighbour's bulk traffic does to a job that is sensitive to latency. Of the pairs (i, i + N/2), one
 * in four are victims: they time an 8-byte ping-pong and an 8-byte Allreduce among themselves, first while
 * the others sleep and then while those flood the network. Each flooder swaps windows of large messages with
 * every flooder of the other half in turn. */
#include <stdlib.h>
#include <unistd.h>

#include "lib/pair.h"

enum { VICTIM_EVERY = 4, WINDOW = 8, FLOOD_TAG = 2 };
enum { QUIET, CONGESTED, LOADS };
enum { LATENCY, ALLREDUCE, PROBES };

typedef struct {
    MPI_Comm team; /* the victims, or the flooders */
    pair link;
    int64_t wrong_sums;
} role;

static void allreduces(void *context, int64_t count, stopwatch *watch)
{
    role *self = context;
    int ranks;
    MPI_Comm_size(self->team, &ranks);
    for (int64_t i = 0; i < count; i++) {
        double term = (double)i + 1, sum = 0;
        MPI_Barrier(self->team);
        watch_resume(watch);
        MPI_Allreduce(&term, &sum, 1, MPI_DOUBLE, MPI_SUM, self->team);
        watch_lap(watch);
        self->wrong_sums += sum != term * ranks;
    }
}

static int64_t probe(role *self, double seconds, summary us[PROBES])
{
    stopwatch watch;
    int64_t errors = time_round_trips(self->team, &self->link, SMALL_BYTES, seconds / PROBES, &watch);
    us[LATENCY] = one_way_us(summarize(self->team, &watch));
    time_iterations(self->team, seconds / PROBES, allreduces, self, &watch, 1);
    us[ALLREDUCE] = scaled(summarize(self->team, &watch), 1e6);
    return errors;
}

static void swap_window(const role *self, int64_t turn)
{
    int rank, ranks;
    MPI_Comm_rank(self->team, &rank);
    MPI_Comm_size(self->team, &ranks);
    int half = ranks / 2, shift = (int)(turn % half);
    int partner = rank < half ? half + (rank + shift) % half : (rank - shift) % half;
    MPI_Request requests[2 * WINDOW];
    for (int k = 0; k < WINDOW; k++) {
        MPI_Irecv(self->link.incoming, self->link.bytes, MPI_BYTE, partner, FLOOD_TAG, self->team,
                  &requests[2 * k]);
        MPI_Isend(self->link.outgoing, self->link.bytes, MPI_BYTE, partner, FLOOD_TAG, self->team,
                  &requests[2 * k + 1]);
    }
    MPI_Waitall(2 * WINDOW, requests, MPI_STATUSES_IGNORE);
}

/* Returns the bytes a second that this rank sent. The flooders must all stop at the same turn. */
static double flood_until(const role *self, MPI_Request *victims_done)
{
    double start = sd_now();
    int64_t turns = 0;
    for (int stop = 0; !stop;) {
        swap_window(self, turns++);
        MPI_Test(victims_done, &stop, MPI_STATUS_IGNORE);
        MPI_Allreduce(MPI_IN_PLACE, &stop, 1, MPI_INT, MPI_LAND, self->team);
    }
    return (double)turns * WINDOW * self->link.bytes / (sd_now() - start);
}

static void sleep_until(MPI_Request *victims_done)
{
    for (int done = 0; !done; usleep(1000))
        MPI_Test(victims_done, &done, MPI_STATUS_IGNORE);
}

static void report(summary us[LOADS][PROBES])
{
    static const char *const curves[] = {"latency", "allreduce"};
    static const char *const congested[] = {"latency_congested", "allreduce_congested"};
    static const char *const impact[] = {"latency_impact", "allreduce_impact"};
    for (int p = 0; p < PROBES; p++) {
        REPORT(curves[p], us[QUIET][p], "us", SD_LOWER, AT_TEXT("load", "quiet"));
        REPORT(curves[p], us[CONGESTED][p], "us", SD_LOWER, AT_TEXT("load", "congested"));
        REPORT(congested[p], us[CONGESTED][p], "us", SD_LOWER, HEADLINE);
        sd_figure(impact[p], us[CONGESTED][p].value / us[QUIET][p].value, "1", SD_LOWER);
    }
}

int main(int argc, char **argv)
{
    double seconds = 2, flooded = 0;
    int64_t bytes = 128 << 10, errors = 0;
    const sd_option options[] = {
        SECONDS_OPTION(&seconds),
        SD_SIZE("bytes", &bytes, SMALL_BYTES, MAX_MESSAGE, "the size of the flood's messages"),
        SD_END,
    };
    sd_start_unthreaded(argc, argv, "congestion", "Latency and Allreduce while others flood the network",
                        options);
    if (sd_ranks() < 4)
        sd_refuse("it takes a pair to measure and a pair to congest; run at least 4 ranks");
    role self = {.link = pair_across_halves(bytes)};
    bool victim = sd_rank() % (sd_ranks() / 2) % VICTIM_EVERY == 0;
    MPI_Comm_split(MPI_COMM_WORLD, victim, sd_rank(), &self.team);
    self.link.bytes = (int)bytes;
    payload_fill(self.link.outgoing, bytes, 0);
    payload_poison(self.link.incoming, bytes, 0);

    summary us[LOADS][PROBES] = {0};
    for (int load = 0; load < LOADS; load++) {
        MPI_Request victims_done;
        if (!victim && load == CONGESTED)
            swap_window(&self, 0);
        MPI_Barrier(MPI_COMM_WORLD);
        if (victim)
            errors += probe(&self, seconds / LOADS, us[load]);
        MPI_Ibarrier(MPI_COMM_WORLD, &victims_done);
        if (!victim && load == CONGESTED)
            flooded = flood_until(&self, &victims_done);
        else
            sleep_until(&victims_done);
    }
    payloads_intact(victim ? errors : payload_errors(self.link.incoming, bytes, 0));
    sd_check_within("wrong sums", (double)self.wrong_sums, 0);
    REPORT_VALUE("flood", 1e-6 * sd_sum(flooded), "MB/s", SD_NEITHER, AT_TEXT("load", "congested"));
    report(us);
    MPI_Comm_free(&self.team);
    pair_free(&self.link);
    return sd_finish();
}
