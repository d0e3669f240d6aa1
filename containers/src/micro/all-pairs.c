/* Ping-pong between every two ranks, one a node, to find a slow node or link. As in a round-robin
 * tournament, N - 1 rounds of disjoint pairs cover them all (N rounds, if N is odd). A rank keeps only its
 * own links, and passes on only its worst, so nobody holds N^2 figures. */
#include <stdlib.h>

#include "lib/hosts.h"
#include "lib/pair.h"

enum { LATENCY, BANDWIDTH, MEASURES };

typedef struct {
    int low, high; /* ranks */
    double seconds; /* the mean round trip */
    sd_spread spread;
} link_time;

/* The last seat stays put while the others turn. With an odd count that seat is empty. */
static int partner_in(int round, int rank, int ranks)
{
    int turning = ranks - 1 + ranks % 2;
    int partner = rank == turning ? round : rank == round ? turning : (2 * round - rank + turning) % turning;
    return partner < ranks ? partner : MPI_PROC_NULL;
}

/* Only the leader has a clock, and both ends need the result. */
static link_time share_result(const pair *self, const stopwatch *watch)
{
    link_time link = {sd_rank(), self->partner, watch_mean(watch), watch_spread(watch)};
    if (pair_leads(self))
        MPI_Send(&link, sizeof link, MPI_CHAR, self->partner, 0, MPI_COMM_WORLD);
    else
        MPI_Recv(&link, sizeof link, MPI_CHAR, self->partner, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return link;
}

static int slowest_first(const void *a, const void *b)
{
    double x = ((const link_time *)a)->seconds, y = ((const link_time *)b)->seconds;
    return (x < y) - (x > y);
}

static int by_ends(const void *a, const void *b)
{
    const link_time *x = a, *y = b;
    return x->low != y->low ? x->low - y->low : x->high - y->high;
}

typedef struct {
    const char *link, *node, *median, *worst, *unit;
    sd_better better;
} labels;

static const labels label[MEASURES] = {
    {"latency", "latency_by_node", "latency_median", "latency_worst", "us", SD_LOWER},
    {"bandwidth", "bandwidth_by_node", "bandwidth_median", "bandwidth_worst", "MB/s", SD_HIGHER},
};

static summary figure(int measure, int bytes, double seconds, sd_spread spread)
{
    summary us = one_way_us((summary){seconds, spread, {seconds, seconds, seconds, seconds}});
    return measure == LATENCY ? us : rate_of(bytes, us);
}

/* `links` is sorted, slowest first. */
static void report_links(int measure, int bytes, const link_time links[], int count)
{
    size_t total;
    int *to_rank_0 = SD_NEW(int, count);
    link_time *all = sd_deliver(MPI_COMM_WORLD, links, count, sizeof *links, to_rank_0, &total);
    host_name *hosts = gather_hosts();
    qsort(all, total, sizeof *all, by_ends);
    for (const link_time *link = all; link < all + total; link++)
        if (link == all || by_ends(link, link - 1))
            REPORT(label[measure].link, figure(measure, bytes, link->seconds, link->spread),
                   label[measure].unit, label[measure].better, AT_TEXT("node", hosts[link->low]),
                   AT_TEXT("peer", hosts[link->high]));
    free(hosts);
    free(all);
    free(to_rank_0);
}

static void report(int measure, int bytes, link_time links[], int count, int listed)
{
    const labels *l = &label[measure];
    qsort(links, count, sizeof *links, slowest_first);
    report_links(measure, bytes, links, SD_MIN(count, listed));
    double median = (links[(count - 1) / 2].seconds + links[count / 2].seconds) / 2;
    report_by_node(l->node, figure(measure, bytes, median, links->spread).value, l->unit, l->better);
    /* A sound node's median link is slow where most nodes are slow, or far away. Its best is not. */
    report_by_node(measure == LATENCY ? "latency_best_by_node" : "bandwidth_best_by_node",
                   figure(measure, bytes, links[count - 1].seconds, links->spread).value, l->unit, l->better);

    stopwatch over_links = {0};
    for (int i = 0; i < count; i++)
        watch_add(&over_links, links[i].seconds);
    sd_spread all = summarize(MPI_COMM_WORLD, &over_links).over_iterations;
    sd_figure(l->median, figure(measure, bytes, all.median, all).value, l->unit, l->better);
    sd_figure(l->worst, figure(measure, bytes, all.max, all).value, l->unit, l->better);
}

int main(int argc, char **argv)
{
    double seconds = 2;
    int64_t large = 1 << 20, errors = 0;
    int listed = 16, most_rounds = 0;
    const sd_option options[] = {
        SECONDS_OPTION(&seconds),
        SD_SIZE("bytes", &large, SMALL_BYTES, MAX_MESSAGE, "the message that gives bandwidth"),
        SD_INT("links", &listed, 0, 1024, "how many of each node's worst links to list"),
        SD_INT("rounds", &most_rounds, 0, 1e9, "run only this many rounds, evenly spread; 0 runs all"),
        SD_END,
    };
    sd_start_unthreaded(argc, argv, "all-pairs", "Latency and bandwidth between every two nodes", options);
    if (sd_ranks() < 2)
        sd_refuse("one rank has nobody to talk to; run at least 2");
    if (most_rounds == 1 && sd_ranks() % 2)
        sd_refuse("one round leaves out one of an odd number of ranks; give --rounds at least 2");
    int all_rounds = sd_ranks() - 1 + sd_ranks() % 2, count = 0;
    int rounds = most_rounds ? SD_MIN(most_rounds, all_rounds) : all_rounds;
    sd_parameter("rounds", "%d of %d", rounds, all_rounds);
    sd_report_begin();

    const int bytes[MEASURES] = {SMALL_BYTES, (int)large};
    link_time *links[MEASURES] = {SD_NEW(link_time, rounds), SD_NEW(link_time, rounds)};
    pair self = {.outgoing = message_buffer(large), .incoming = message_buffer(large)};
    for (int i = 0; i < rounds; i++, count += self.partner != MPI_PROC_NULL) {
        self.partner = partner_in((int)sd_split_start(all_rounds, rounds, i), sd_rank(), sd_ranks());
        for (int m = 0; m < MEASURES; m++) {
            stopwatch watch;
            errors += time_round_trips(MPI_COMM_WORLD, &self, bytes[m], seconds / rounds / MEASURES, &watch);
            if (self.partner != MPI_PROC_NULL)
                links[m][count] = share_result(&self, &watch);
        }
    }
    payloads_intact(errors);
    for (int m = 0; m < MEASURES; m++) {
        report(m, bytes[m], links[m], count, listed);
        free(links[m]);
    }
    pair_free(&self);
    return sd_finish();
}
