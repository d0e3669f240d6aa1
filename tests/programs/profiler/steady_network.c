/* Preloaded after the profiler, to give it a network with no luck in it. The profiler's clock moves only in
 * these calls: posting a message takes 0.1 us, it arrives 2 us later, and an Allreduce takes 2 us for each
 * doubling of the ranks. The real calls are still made. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define NEXT(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))

enum { POSTING_NS = 100, LATENCY_NS = 2000 };

static long long now_ns = 1, arrival_ns;

static int from_profiler(void *address)
{
    Dl_info caller;
    return dladdr(address, &caller) && strstr(caller.dli_fname, "libshakedown-profiler");
}

/* With no word on the clock source, the profiler does without the cycle counter. */
FILE *fopen(const char *path, const char *mode)
{
    return strstr(path, "current_clocksource") ? NULL : NEXT(fopen)(path, mode);
}

int clock_gettime(clockid_t clock, struct timespec *time)
{
    if (!from_profiler(__builtin_return_address(0)))
        return (int)syscall(SYS_clock_gettime, clock, time);
    *time = (struct timespec){now_ns / 1000000000, now_ns % 1000000000};
    return 0;
}

int MPI_Irecv(void *data, int count, MPI_Datatype type, int from, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    now_ns += POSTING_NS;
    return NEXT(MPI_Irecv)(data, count, type, from, tag, comm, request);
}

int MPI_Isend(const void *data, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    now_ns += POSTING_NS;
    arrival_ns = now_ns + LATENCY_NS;
    return NEXT(MPI_Isend)(data, count, type, to, tag, comm, request);
}

int MPI_Wait(MPI_Request *request, MPI_Status *status)
{
    now_ns = now_ns > arrival_ns ? now_ns : arrival_ns;
    return NEXT(MPI_Wait)(request, status);
}

int MPI_Allreduce(const void *in, void *out, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm)
{
    int ranks;
    NEXT(MPI_Comm_size)(comm, &ranks);
    for (int reached = 1; reached < ranks; reached *= 2)
        now_ns += LATENCY_NS;
    return NEXT(MPI_Allreduce)(in, out, count, type, op, comm);
}
