#include "pair.h"

#include <stdlib.h>

#include "hosts.h"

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
 * So every round trip is timed, yet the clock adds nothing to it. */
static void round_trips(void *context, int64_t count, stopwatch *watch)
{
    const pair self = *(pair *)context;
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
        MPI_Send(self.outgoing, self.bytes, MPI_BYTE, self.partner, 1, MPI_COMM_WORLD);
        if (i)
            watch_lap(watch);
        else
            watch_resume(watch);
        MPI_Recv(self.incoming, self.bytes, MPI_BYTE, self.partner, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
}

int64_t time_round_trips(MPI_Comm comm, pair *self, int bytes, double seconds, stopwatch *watch)
{
    pair_prepare(self, bytes);
    time_iterations(comm, seconds, round_trips, self, watch, 1);
    return pair_errors(self);
}
