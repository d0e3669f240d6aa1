#include "pair.h"

#include <stdlib.h>

#include "hosts.h"

enum { FIRST_TIMED_WHOLE = 8, THEN_EVERY = 64 };

typedef struct {
    pair link;
    double quickest;
} rally;

pair pair_across_halves(size_t max_bytes)
{
    int half = sd_ranks() / 2;
    if (sd_ranks() % 2)
        sd_refuse("ranks work in pairs, and %d is odd; run an even number", sd_ranks());
    pair self = {(sd_rank() + half) % sd_ranks(), 0, message_buffer(max_bytes), message_buffer(max_bytes)};
    int node = my_node().first_rank, partners_node;
    MPI_Sendrecv(&node, 1, MPI_INT, self.partner, 0, &partners_node, 1, MPI_INT, self.partner, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    int64_t sharing = sd_total(node == partners_node) / 2;
    sd_report_begin();
    if (sharing)
        sd_note("Pairs within one node, which do not measure the network: %d of %d.\n", (int)sharing, half);
    return self;
}

void pair_free(pair *self)
{
    free(self->outgoing);
    free(self->incoming);
}

void pair_prepare(pair *self, int bytes)
{
    self->bytes = bytes;
    payload_fill(self->outgoing, bytes, sd_rank());
    payload_poison(self->incoming, bytes, self->partner);
}

int64_t pair_errors(const pair *self)
{
    return self->partner == MPI_PROC_NULL ? 0 : payload_errors(self->incoming, self->bytes, self->partner);
}

/* The leader reads its clock just after each send, while the message is in flight and it would only wait.
 * So every round trip is timed, yet the clock adds nothing to it. But a reading that an interrupt delays moves
 * time from one lap to the one before, and the shortest lap may be shorter than any round trip was. So a few
 * are also timed whole, from before the send to after the reply, and the quickest is taken from those. */
static void round_trips(void *context, int64_t count, stopwatch *watch)
{
    rally *game = context;
    const pair self = game->link;
    if (self.partner == MPI_PROC_NULL)
        return;
    if (!pair_leads(&self)) {
        for (int64_t i = 0; i <= count; i++) {
            MPI_Recv(self.incoming, self.bytes, MPI_BYTE, self.partner, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            MPI_Send(self.outgoing, self.bytes, MPI_BYTE, self.partner, 1, MPI_COMM_WORLD);
        }
        return;
    }
    for (int64_t i = 0; i <= count; i++) {
        bool whole = i < FIRST_TIMED_WHOLE || i % THEN_EVERY == 0;
        double began = whole ? sd_now() : 0;
        MPI_Send(self.outgoing, self.bytes, MPI_BYTE, self.partner, 1, MPI_COMM_WORLD);
        if (i)
            watch_lap(watch);
        else
            watch_resume(watch);
        MPI_Recv(self.incoming, self.bytes, MPI_BYTE, self.partner, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        if (whole)
            game->quickest = fmin(game->quickest, sd_now() - began);
    }
}

int64_t time_round_trips(MPI_Comm comm, pair *self, int bytes, double seconds, stopwatch *watch)
{
    pair_prepare(self, bytes);
    rally game = {*self, INFINITY};
    time_iterations(comm, seconds, round_trips, &game, watch, 1);
    /* A whole one includes a reading of the clock, which on a steady link can put it above the usual lap. */
    if (watch->laps)
        watch->min = fmin(game.quickest, fmin(watch_spread(watch).median, watch_mean(watch)));
    return pair_errors(self);
}
