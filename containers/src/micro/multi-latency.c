/* Ping-pong latency as more pairs share the path between two nodes, and for each socket's pairs alone. A
 * socket far from the network adapter pays for the hop between sockets. */
#include <stdlib.h>

#include "lib/cores.h"
#include "lib/pair.h"

typedef struct {
    pair link;
    int bytes;
    double seconds;
} trial;

static summary latency_among(const trial *t, bool playing)
{
    pair self = t->link;
    self.partner = playing ? self.partner : MPI_PROC_NULL;
    stopwatch watch;
    payloads_intact(time_round_trips(MPI_COMM_WORLD, &self, t->bytes, t->seconds, &watch));
    return one_way_us(summarize(MPI_COMM_WORLD, &watch));
}

/* The socket that both ends are bound to, or -1. */
static int socket_of(const pair *self)
{
    int mine = bound_socket(), theirs;
    MPI_Sendrecv(&mine, 1, MPI_INT, self->partner, 0, &theirs, 1, MPI_INT, self->partner, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    return mine == theirs ? mine : -1;
}

/* Sockets need not be numbered in a row. Gives -1 after the last. */
static int socket_after(int previous, int mine)
{
    double next = sd_min(mine > previous ? (double)mine : INFINITY);
    return isinf(next) ? -1 : (int)next;
}

int main(int argc, char **argv)
{
    double seconds = 2;
    int64_t bytes = SMALL_BYTES;
    const sd_option options[] = {
        SECONDS_OPTION(&seconds),
        SD_SIZE("bytes", &bytes, 1, MAX_MESSAGE, "the size of a message"),
        SD_END,
    };
    sd_start_unthreaded(argc, argv, "multi-latency", "Latency over simultaneous pairs, and by socket",
                        options);
    trial t = {.link = pair_across_halves(bytes), .bytes = (int)bytes};
    int all_pairs = sd_ranks() / 2, socket = socket_of(&t.link), sockets = 0;
    for (int s = socket_after(-1, socket); s >= 0; s = socket_after(s, socket))
        sockets++;
    t.seconds = seconds / (count_steps(all_pairs) + sockets);

    summary one = {0}, all = {0};
    for (int pairs = 1; pairs; pairs = next_count(pairs, all_pairs)) {
        all = latency_among(&t, sd_rank() % all_pairs < pairs);
        one = pairs == 1 ? all : one;
        REPORT("latency", all, "us", SD_LOWER, AT("pairs", pairs));
    }
    for (int s = socket_after(-1, socket); s >= 0; s = socket_after(s, socket))
        REPORT("latency_by_socket", latency_among(&t, socket == s), "us", SD_LOWER, AT("socket", s));
    if (sd_total(socket < 0))
        sd_note("Pairs whose two ranks are not bound to like sockets are left out of latency_by_socket.");
    REPORT("latency_one_pair", one, "us", SD_LOWER, HEADLINE);
    REPORT("latency_all_pairs", all, "us", SD_LOWER, HEADLINE);
    pair_free(&t.link);
    return sd_finish();
}
