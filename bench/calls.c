/* Prints the nanoseconds that a preloaded tool adds to one MPI call: calls PATTERN ROUNDS
 *
 * Batches through the usual names alternate with batches that go straight to the MPI library, and the best
 * of each kind leaves out what other processes cost. A rank talks to itself, so only software is timed. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BATCH = 250 };

struct entry_points {
    __typeof__(MPI_Send) *send;
    __typeof__(MPI_Recv) *recv;
    __typeof__(MPI_Isend) *isend;
    __typeof__(MPI_Irecv) *irecv;
    __typeof__(MPI_Waitall) *waitall;
    __typeof__(MPI_Allreduce) *allreduce;
};

/* Returns how many calls it made. */
typedef int pattern(const struct entry_points *mpi);

static MPI_Comm comm;
static double out, in;

static int blocking(const struct entry_points *mpi)
{
    mpi->send(&out, 1, MPI_DOUBLE, 0, 0, comm);
    mpi->recv(&in, 1, MPI_DOUBLE, 0, 0, comm, MPI_STATUS_IGNORE);
    return 2;
}

static int nonblocking(const struct entry_points *mpi)
{
    MPI_Request requests[2];
    mpi->irecv(&in, 1, MPI_DOUBLE, 0, 0, comm, &requests[0]);
    mpi->isend(&out, 1, MPI_DOUBLE, 0, 0, comm, &requests[1]);
    mpi->waitall(2, requests, MPI_STATUSES_IGNORE);
    return 3;
}

static int allreduce(const struct entry_points *mpi)
{
    mpi->allreduce(&out, &in, 1, MPI_DOUBLE, MPI_SUM, comm);
    return 1;
}

static double ns_a_call(pattern *run, const struct entry_points *mpi)
{
    int calls = 0;
    double start = PMPI_Wtime();
    for (int i = 0; i < BATCH; i++)
        calls += run(mpi);
    return 1e9 * (PMPI_Wtime() - start) / calls;
}

/* A look-up in the library itself passes over whatever is preloaded. */
static struct entry_points direct_entry_points(void)
{
    Dl_info home;
    dladdr(dlsym(RTLD_NEXT, "PMPI_Get_version"), &home);
    void *library = dlopen(home.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    return (struct entry_points){dlsym(library, "PMPI_Send"),    dlsym(library, "PMPI_Recv"),
                                 dlsym(library, "PMPI_Isend"),   dlsym(library, "PMPI_Irecv"),
                                 dlsym(library, "PMPI_Waitall"), dlsym(library, "PMPI_Allreduce")};
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        fputs("usage: calls blocking|nonblocking|threaded|allreduce ROUNDS\n", stderr);
        return 2;
    }
    const char *name = argv[1];
    pattern *run = !strcmp(name, "blocking") ? blocking : !strcmp(name, "allreduce") ? allreduce : nonblocking;
    int provided, rounds = atoi(argv[2]);
    int level = strcmp(name, "threaded") ? MPI_THREAD_SINGLE : MPI_THREAD_MULTIPLE;
    MPI_Init_thread(&argc, &argv, level, &provided);
    MPI_Comm_dup(MPI_COMM_SELF, &comm);
    struct entry_points usual = {MPI_Send, MPI_Recv, MPI_Isend, MPI_Irecv, MPI_Waitall, MPI_Allreduce};
    struct entry_points direct = direct_entry_points();
    double with = INFINITY, without = INFINITY;
    while (rounds-- > 0) {
        with = fmin(with, ns_a_call(run, &usual));
        without = fmin(without, ns_a_call(run, &direct));
    }
    printf("added_ns %.3f\n", with - without);
    MPI_Comm_free(&comm);
    return MPI_Finalize();
}
