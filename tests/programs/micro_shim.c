/* Preloaded under the micro-benchmarks, to give them a machine whose truth is known.
 *
 *   SHIM_NETWORK       The program's clock stands still, but for 100 us + 10 ns a byte for each Send, Recv,
 *                      Isend and collective that carries a payload.
 *   SHIM_SLOW_LINK=13  That cost is ten times as much between ranks 1 and 3.
 *   SHIM_INTERRUPTS    Every tenth Send returns 60 us late, and the next Recv waits that much less.
 *   SHIM_TICK          The program's clock moves on 1 ms each time it is read.
 *   SHIM_NODE_RANKS=2  Each two ranks seem to have a node of their own.
 *   SHIM_CORRUPT       The last byte of each payload that reaches the last rank is changed.
 *   SHIM_NO_BARRIER    Barriers return at once. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static long long nanoseconds, sends, late;
static char *pending;
static int pending_bytes;

static int in_program(void *address)
{
    Dl_info caller, program;
    return dladdr(address, &caller) && dladdr((void *)getauxval(AT_PHDR), &program) &&
           caller.dli_fbase == program.dli_fbase;
}

int clock_gettime(clockid_t clock, struct timespec *time)
{
    if (!(getenv("SHIM_NETWORK") || getenv("SHIM_TICK")) || !in_program(__builtin_return_address(0)))
        return (int)syscall(SYS_clock_gettime, clock, time);
    nanoseconds += getenv("SHIM_TICK") ? 1000000 : 0;
    *time = (struct timespec){nanoseconds / 1000000000, nanoseconds % 1000000000};
    return 0;
}

static int world(int (*ask)(MPI_Comm, int *))
{
    int answer;
    ask(MPI_COMM_WORLD, &answer);
    return answer;
}

static void charge(int bytes, int partner)
{
    const char *slow = getenv("SHIM_SLOW_LINK");
    int rank = world(PMPI_Comm_rank), link = rank < partner ? 10 * rank + partner : 10 * partner + rank;
    if (getenv("SHIM_NETWORK"))
        nanoseconds += (100000 + 10LL * bytes) * (slow && atoi(slow) == link ? 10 : 1);
}

static int arrived(void *buffer, int bytes, int status)
{
    if (getenv("SHIM_CORRUPT") && bytes > 0 && world(PMPI_Comm_rank) == world(PMPI_Comm_size) - 1)
        ((char *)buffer)[bytes - 1] ^= 1;
    return status;
}

int MPI_Send(const void *buffer, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm)
{
    charge(count, to);
    late = getenv("SHIM_INTERRUPTS") && ++sends % 10 == 0 ? 60000 : 0;
    nanoseconds += late;
    return PMPI_Send(buffer, count, type, to, tag, comm);
}

int MPI_Isend(const void *buffer, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    charge(count, to);
    return PMPI_Isend(buffer, count, type, to, tag, comm, request);
}

/* Payloads have the tag 1; other messages are the benchmarks' own bookkeeping. */
int MPI_Recv(void *buffer, int count, MPI_Datatype type, int from, int tag, MPI_Comm comm, MPI_Status *status)
{
    charge(count, from);
    nanoseconds -= late;
    late = 0;
    return arrived(buffer, tag == 1 ? count : 0, PMPI_Recv(buffer, count, type, from, tag, comm, status));
}

int MPI_Irecv(void *buffer, int count, MPI_Datatype type, int from, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    pending = buffer;
    pending_bytes = count;
    return PMPI_Irecv(buffer, count, type, from, tag, comm, request);
}

int MPI_Waitall(int count, MPI_Request requests[], MPI_Status statuses[])
{
    return arrived(pending, pending_bytes, PMPI_Waitall(count, requests, statuses));
}

int MPI_Bcast(void *buffer, int count, MPI_Datatype type, int root, MPI_Comm comm)
{
    int bytes = type == MPI_BYTE ? count : 0;
    charge(bytes, -1);
    return arrived(buffer, bytes, PMPI_Bcast(buffer, count, type, root, comm));
}

int MPI_Allreduce(const void *out, void *in, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm)
{
    int bytes = type == MPI_FLOAT ? 4 * count : 0;
    if (bytes)
        charge(bytes, -1);
    return arrived(in, bytes, PMPI_Allreduce(out, in, count, type, op, comm));
}

#define BLOCKS(NAME) \
    int NAME(const void *out, int count, MPI_Datatype type, void *in, int in_count, MPI_Datatype in_type, \
             MPI_Comm comm) \
    { \
        charge(count, -1); \
        return arrived(in, count * world(PMPI_Comm_size), \
                       P##NAME(out, count, type, in, in_count, in_type, comm)); \
    }
BLOCKS(MPI_Alltoall)
BLOCKS(MPI_Allgather)

int MPI_Barrier(MPI_Comm comm)
{
    charge(0, -1);
    return getenv("SHIM_NO_BARRIER") ? MPI_SUCCESS : PMPI_Barrier(comm);
}

int MPI_Comm_split_type(MPI_Comm comm, int type, int key, MPI_Info info, MPI_Comm *shared)
{
    const char *ranks = getenv("SHIM_NODE_RANKS");
    return ranks ? PMPI_Comm_split(comm, world(PMPI_Comm_rank) / atoi(ranks), key, shared)
                 : PMPI_Comm_split_type(comm, type, key, info, shared);
}
