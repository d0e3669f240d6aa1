/* How much of an exchange proceeds while the ranks compute. Three things are timed in turn: `comm` (Irecv,
 * Isend, Waitall), `work` (small matrix products, as many as take about as long as comm) and `both` (Irecv,
 * Isend, the work, Waitall). overlap = 1 - (both - comm) / work: 1 if the exchange is hidden, 0 if it waits
 * for Waitall, and below 0 if the two get in each other's way. It is never clamped. */
#include "lib/pair.h"

enum { COMM, WORK, BOTH, PARTS };
enum { ORDER = 8, CALIBRATION_PRODUCTS = 256 };

typedef struct {
    pair link;
    int64_t products, products_done;
    double matrix[ORDER][ORDER], shift[ORDER][ORDER];
} trial;

/* Multiplying by `shift` moves each column along by one, so the result tells how often it was done. */
static __attribute__((noinline)) void work(trial *t, int64_t products)
{
    for (int64_t n = 0; n < products; n++) {
        double product[ORDER][ORDER] = {{0}};
        for (int i = 0; i < ORDER; i++)
            for (int k = 0; k < ORDER; k++)
#pragma omp simd
                for (int j = 0; j < ORDER; j++)
                    product[i][j] += t->matrix[i][k] * t->shift[k][j];
        memcpy(t->matrix, product, sizeof product);
    }
    t->products_done += products;
}

static void set_up_work(trial *t)
{
    for (int i = 0; i < ORDER; i++) {
        t->shift[i][(i + 1) % ORDER] = 1;
        for (int j = 0; j < ORDER; j++)
            t->matrix[i][j] = 1 + i * ORDER + j;
    }
}

static int wrong_elements(const trial *t)
{
    int wrong = 0;
    for (int i = 0; i < ORDER; i++)
        for (int j = 0; j < ORDER; j++)
            wrong += t->matrix[i][(j + t->products_done) % ORDER] != 1 + i * ORDER + j;
    return wrong;
}

static double seconds_a_product(trial *t)
{
    double best = INFINITY;
    for (int attempt = 0; attempt < 16; attempt++) {
        double start = sd_now();
        work(t, CALIBRATION_PRODUCTS);
        double seconds = sd_now() - start;
        best = SD_MIN(best, seconds);
    }
    return SD_MAX(best, 1e-9) / CALIBRATION_PRODUCTS;
}

static void time_part(trial *t, int part, stopwatch *watch)
{
    const pair *link = &t->link;
    MPI_Request requests[2];
    /* The two start together, or one's time would include the other's last part. */
    MPI_Sendrecv(NULL, 0, MPI_BYTE, link->partner, 0, NULL, 0, MPI_BYTE, link->partner, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    watch_resume(watch);
    if (part != WORK) {
        MPI_Irecv(link->incoming, link->bytes, MPI_BYTE, link->partner, 1, MPI_COMM_WORLD, &requests[0]);
        MPI_Isend(link->outgoing, link->bytes, MPI_BYTE, link->partner, 1, MPI_COMM_WORLD, &requests[1]);
    }
    if (part != COMM)
        work(t, t->products);
    if (part != WORK)
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    watch_lap(watch);
}

static void exchanges(void *context, int64_t count, stopwatch *watch)
{
    for (int64_t i = 0; i < count; i++)
        time_part(context, COMM, watch);
}

static void all_parts(void *context, int64_t count, stopwatch watches[])
{
    for (int64_t i = 0; i < count; i++)
        for (int part = 0; part < PARTS; part++)
            time_part(context, part, &watches[part]);
}

static double measure(trial *t, int bytes, double seconds, double product_seconds)
{
    static const char *const names[] = {"comm", "work", "both"};
    stopwatch watches[PARTS];
    pair_prepare(&t->link, bytes);
    time_iterations(MPI_COMM_WORLD, 0.1 * seconds, exchanges, t, watches, 1);
    t->products = (int64_t)ceil(sd_sum(watch_spread(watches).median / product_seconds) / sd_ranks());
    time_iterations(MPI_COMM_WORLD, 0.9 * seconds, all_parts, t, watches, PARTS);
    payloads_intact(pair_errors(&t->link));
    sd_check_within("wrong matrix elements", wrong_elements(t), 0);

    double us[PARTS];
    for (int part = 0; part < PARTS; part++) {
        summary time = scaled(summarize(MPI_COMM_WORLD, &watches[part]), 1e6);
        /* The amount of work is chosen afresh in each run, so times that hold it can't be compared. */
        REPORT(names[part], time, "us", part == COMM ? SD_LOWER : SD_NEITHER, AT("bytes", bytes));
        us[part] = time.value;
    }
    return 1 - (us[BOTH] - us[COMM]) / us[WORK];
}

int main(int argc, char **argv)
{
    double seconds = 3, overlap = NAN;
    int64_t min_bytes = 1024, max_bytes = 4 << 20;
    const sd_option options[] = {SECONDS_OPTION(&seconds), SIZE_OPTIONS(&min_bytes, &max_bytes), SD_END};
    sd_start_unthreaded(argc, argv, "overlap", "Overlap of communication and work, over message size",
                        options);
    size_list sizes = message_sizes(min_bytes, max_bytes);
    trial t = {.link = pair_across_halves(max_bytes)};
    set_up_work(&t);
    double product_seconds = seconds_a_product(&t);
    for (int i = 0; i < sizes.count; i++) {
        overlap = measure(&t, sizes.bytes[i], seconds / sizes.count, product_seconds);
        REPORT_VALUE("overlap", overlap, "1", SD_HIGHER, AT("bytes", sizes.bytes[i]));
    }
    sd_figure("overlap", overlap, "1", SD_HIGHER);
    pair_free(&t.link);
    return sd_finish();
}
