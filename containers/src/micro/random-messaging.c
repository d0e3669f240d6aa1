/* Every rank sends small messages to partners drawn at random, all at once. It stresses message rate,
 * matching and the number of connections, as contact and particle codes do and ping-pong does not. The
 * pattern is drawn once and told to the receivers, outside the timed part. */
#include <stdlib.h>

#include "lib/message.h"

enum { PARTNER_STREAM = 1, SIZE_STREAM };

typedef struct {
    int64_t number; /* in the whole job; the key of its payload */
    int partner, bytes;
} envelope;

typedef struct {
    size_t count;
    envelope *envelopes;
    char *payloads;
} mailbag;

typedef struct {
    mailbag out, in;
    size_t slot_bytes;
    MPI_Request *requests;
} pattern;

static pattern draw_pattern(int messages, int min_bytes, int max_bytes)
{
    pattern p = {.out = {.count = messages, .envelopes = SD_NEW(envelope, messages)},
                 .slot_bytes = max_bytes};
    int *partners = SD_NEW(int, messages);
    for (int i = 0; i < messages; i++) {
        int64_t number = (int64_t)sd_rank() * messages + i;
        int bytes = min_bytes + (int)sd_random_below(SIZE_STREAM, number, max_bytes - min_bytes + 1);
        partners[i] =
            (sd_rank() + 1 + (int)sd_random_below(PARTNER_STREAM, number, sd_ranks() - 1)) % sd_ranks();
        p.out.envelopes[i] = (envelope){number, sd_rank(), bytes};
    }
    p.in.envelopes =
        sd_deliver(MPI_COMM_WORLD, p.out.envelopes, messages, sizeof(envelope), partners, &p.in.count);
    p.out.payloads = message_buffer(p.out.count * p.slot_bytes);
    p.in.payloads = message_buffer(p.in.count * p.slot_bytes);
    p.requests = SD_NEW(MPI_Request, p.out.count + p.in.count);
    for (size_t i = 0; i < p.out.count; i++) {
        p.out.envelopes[i].partner = partners[i];
        payload_fill(p.out.payloads + i * p.slot_bytes, p.out.envelopes[i].bytes, p.out.envelopes[i].number);
    }
    for (size_t i = 0; i < p.in.count; i++)
        payload_poison(p.in.payloads + i * p.slot_bytes, p.in.envelopes[i].bytes, p.in.envelopes[i].number);
    free(partners);
    return p;
}

static void rounds(void *context, int64_t count, stopwatch *watch)
{
    const pattern *p = context;
    watch_resume(watch);
    for (int64_t round = 0; round < count; round++) {
        MPI_Request *request = p->requests;
        for (size_t i = 0; i < p->in.count; i++)
            MPI_Irecv(p->in.payloads + i * p->slot_bytes, p->in.envelopes[i].bytes, MPI_BYTE,
                      p->in.envelopes[i].partner, 1, MPI_COMM_WORLD, request++);
        for (size_t i = 0; i < p->out.count; i++)
            MPI_Isend(p->out.payloads + i * p->slot_bytes, p->out.envelopes[i].bytes, MPI_BYTE,
                      p->out.envelopes[i].partner, 1, MPI_COMM_WORLD, request++);
        MPI_Waitall((int)(request - p->requests), p->requests, MPI_STATUSES_IGNORE);
        watch_lap(watch);
    }
}

int main(int argc, char **argv)
{
    double seconds = 1;
    int64_t min_bytes = 100, max_bytes = 1024;
    int messages = 128;
    const sd_option options[] = {
        SECONDS_OPTION(&seconds),
        SD_SIZE("min-bytes", &min_bytes, 1, 1 << 20, "the smallest message"),
        SD_SIZE("max-bytes", &max_bytes, 1, 1 << 20, "the largest message"),
        SD_INT("messages", &messages, 16, 4096, "that each rank sends in a round"),
        SD_END,
    };
    sd_start_unthreaded(argc, argv, "random-messaging", "Small messages between random ranks", options);
    if (sd_ranks() < 2)
        sd_refuse("one rank has nobody to talk to; run at least 2");
    if (min_bytes > max_bytes)
        sd_refuse("--min-bytes is above --max-bytes; lower it");
    sd_report_begin();
    pattern p = draw_pattern(messages, (int)min_bytes, (int)max_bytes);

    stopwatch watch;
    time_iterations(MPI_COMM_WORLD, seconds, rounds, &p, &watch, 1);
    int64_t errors = 0, bytes = 0;
    for (size_t i = 0; i < p.in.count; i++) {
        errors += payload_errors(p.in.payloads + i * p.slot_bytes, p.in.envelopes[i].bytes,
                                 p.in.envelopes[i].number);
        bytes += p.in.envelopes[i].bytes;
    }
    payloads_intact(errors);

    summary round = summarize(MPI_COMM_WORLD, &watch);
    round.value = round.over_ranks.max; /* The job's traffic has not moved until the slowest rank's has. */
    REPORT("bandwidth", rate_of(1e-6 * (double)sd_total(bytes), round), "MB/s", SD_HIGHER, HEADLINE);
    REPORT("message_rate", rate_of((double)messages * sd_ranks(), round), "messages/s", SD_HIGHER, HEADLINE);
    free(p.out.envelopes);
    free(p.out.payloads);
    free(p.in.envelopes);
    free(p.in.payloads);
    free(p.requests);
    return sd_finish();
}
