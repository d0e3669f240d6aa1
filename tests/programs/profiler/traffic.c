/* Known traffic on three ranks. Each case is a phase, whose totals test_profiler_traffic.py states.
 * The only argument is a scratch file. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

#define WORLD MPI_COMM_WORLD
#define EXPECT(condition) ((condition) ? (void)0 : (fprintf(stderr, "failed: %s\n", #condition), exit(1)))
#define RUN(name) (MPI_Pcontrol(1, #name), name(), MPI_Pcontrol(-1, #name), MPI_Barrier(WORLD))

/* Not a constant, or GCC warns that MPICH's placeholder is too small an array. */
static MPI_Status *volatile ignored = MPI_STATUSES_IGNORE;
static int rank, next, previous, out[4096], in[4096];
static const char *scratch;

/* Ranks in the opposite order to the world's. */
static MPI_Comm reversed(void)
{
    MPI_Comm comm;
    MPI_Comm_split(WORLD, 0, -rank, &comm);
    return comm;
}

static void any_source(void)
{
    MPI_Status status;
    if (rank) {
        MPI_Send(out, 10 * rank, MPI_INT, 0, rank, WORLD);
        return;
    }
    int count;
    MPI_Recv(in, 4096, MPI_INT, MPI_ANY_SOURCE, 1, WORLD, MPI_STATUS_IGNORE);
    MPI_Recv(in, 4096, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &status);
    MPI_Get_count(&status, MPI_INT, &count);
    EXPECT(count == 20 && status.MPI_SOURCE == 2 && in[19] == 2);
}

/* The second type is likely to get the handle of the first. */
static void derived_types(void)
{
    for (int blocks = 3; blocks <= 5; blocks += 2) {
        MPI_Datatype strided;
        MPI_Type_vector(blocks, 2, 7, MPI_INT, &strided);
        MPI_Type_commit(&strided);
        MPI_Sendrecv(out, 2, strided, next, 0, in, 100, MPI_INT, previous, 0, WORLD, MPI_STATUS_IGNORE);
        MPI_Type_free(&strided);
    }
}

/* Rank 0 of each communicator sends to its rank 1: world 2 to 1, and then, by a reused handle, 1 to 2. */
static void split_communicators(void)
{
    for (int round = 1; round <= 2; round++) {
        MPI_Comm comm;
        int mine;
        MPI_Comm_split(WORLD, rank > 0, round == 1 ? -rank : rank, &comm);
        MPI_Comm_rank(comm, &mine);
        if (rank > 0 && mine == 0)
            MPI_Ssend(out, round, MPI_DOUBLE, 1, 0, comm);
        else if (rank > 0)
            MPI_Recv(in, 2, MPI_DOUBLE, 0, 0, comm, MPI_STATUS_IGNORE);
        MPI_Comm_free(&comm);
    }
}

static void intercommunicator(void)
{
    MPI_Comm side, bridge;
    MPI_Comm_split(WORLD, rank > 0, rank, &side);
    MPI_Intercomm_create(side, 0, WORLD, rank ? 0 : 1, 9, &bridge);
    if (rank == 0)
        MPI_Send(out, 1, MPI_INT, 1, 0, bridge);
    if (rank == 2)
        MPI_Recv(in, 1, MPI_INT, 0, 0, bridge, MPI_STATUS_IGNORE);
    MPI_Scatter(out, 2, MPI_INT, in, 2, MPI_INT, rank ? 0 : MPI_ROOT, bridge);
    MPI_Gather(out, 3, MPI_INT, in, 3, MPI_INT, rank ? 0 : MPI_ROOT, bridge);
    MPI_Bcast(in, 4, MPI_INT, rank == 0 ? 0 : rank == 1 ? MPI_ROOT : MPI_PROC_NULL, bridge);
    MPI_Comm_free(&bridge);
    MPI_Comm_free(&side);
}

static void nobody(void)
{
    MPI_Request requests[4];
    MPI_Send(out, 5, MPI_INT, MPI_PROC_NULL, 0, WORLD);
    MPI_Recv(in, 5, MPI_INT, MPI_PROC_NULL, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Isend(out, 5, MPI_INT, MPI_PROC_NULL, 0, WORLD, &requests[0]);
    MPI_Irecv(in, 5, MPI_INT, MPI_PROC_NULL, 0, WORLD, &requests[1]);
    MPI_Irecv(in, 5, MPI_INT, next, 77, WORLD, &requests[2]);
    MPI_Cancel(&requests[2]);
    requests[3] = MPI_REQUEST_NULL;
    MPI_Waitall(4, requests, ignored);
}

/* Small sends complete at once and share a handle, yet each wait must get its own. */
static void waits(void)
{
    MPI_Request sends[3], receives[3];
    int index, count, indices[3];
    for (int i = 0; i < 3; i++)
        MPI_Irecv(in + 100 * i, 100, MPI_INT, MPI_ANY_SOURCE, i, WORLD, &receives[i]);
    for (int i = 0; i < 3; i++)
        MPI_Isend(out, 1 << 2 * i, MPI_INT, next, i, WORLD, &sends[i]);
    MPI_Wait(&sends[2], MPI_STATUS_IGNORE);
    MPI_Waitany(2, &sends[1], &index, MPI_STATUS_IGNORE);
    MPI_Waitsome(3, sends, &count, indices, ignored);
    MPI_Waitany(3, sends, &index, MPI_STATUS_IGNORE);
    MPI_Waitsome(3, sends, &count, indices, ignored);
    EXPECT(index == MPI_UNDEFINED && count == MPI_UNDEFINED);
    MPI_Waitall(3, receives, ignored);
}

static void polls(void)
{
    MPI_Request requests[4], copy;
    int done, index;
    for (int i = 0; i < 4; i++) {
        MPI_Irecv(in + 100 * i, 100, MPI_INT, previous, i, WORLD, &copy);
        requests[i] = copy;
    }
    MPI_Testall(4, requests, &done, ignored);
    EXPECT(!done);
    MPI_Barrier(WORLD);
    for (int i = 0; i < 4; i++)
        MPI_Rsend(out, i + 1, MPI_INT, next, i, WORLD);
    for (done = 0; !done;)
        MPI_Test(&requests[0], &done, MPI_STATUS_IGNORE);
    for (done = 0; !done;)
        MPI_Testany(2, requests, &index, &done, MPI_STATUS_IGNORE);
    for (done = 0; !done;)
        MPI_Testsome(3, requests, &done, (int[3]){0}, ignored);
    for (done = 0; !done;)
        MPI_Testall(4, requests, &done, ignored);
}

static void many_requests(void)
{
    static MPI_Request requests[2000];
    for (int i = 0; i < 1000; i++) {
        MPI_Irecv(in + 2 * i, 2, MPI_INT, rank, i, WORLD, &requests[i]);
        MPI_Isend(out, 1 + i % 2, MPI_INT, rank, i, WORLD, &requests[1999 - i]);
    }
    MPI_Waitall(2000, requests, ignored);
}

static void persistent(void)
{
    MPI_Request requests[2];
    MPI_Comm comm = reversed();
    MPI_Recv_init(in, 100, MPI_INT, 2 - previous, 0, comm, &requests[0]);
    MPI_Send_init(out, 6, MPI_INT, 2 - next, 0, comm, &requests[1]);
    for (int i = 0; i < 4; i++) {
        MPI_Startall(2, requests);
        MPI_Waitall(2, requests, ignored);
    }
    MPI_Wait(&requests[1], MPI_STATUS_IGNORE);
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
    MPI_Comm_free(&comm);
}

/* Each send is too large to leave before it is received, so the next starts while it is in flight. */
static void buffered(void)
{
    enum { BYTES = 100000 };
    static char pool[4 * BYTES], message[BYTES];
    MPI_Request request;
    MPI_Buffer_attach(pool, sizeof pool);
    MPI_Bsend_init(message, BYTES, MPI_CHAR, next, 0, WORLD, &request);
    for (int i = 0; i < 3; i++) {
        MPI_Start(&request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    MPI_Request_free(&request);
    for (int i = 0; i < 3; i++)
        MPI_Recv(message, BYTES, MPI_CHAR, previous, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Buffer_detach(&(void *){NULL}, &(int){0});
}

static void probes(void)
{
    MPI_Message message;
    MPI_Request request;
    MPI_Send(out, 7, MPI_INT, next, 0, WORLD);
    MPI_Send(out, 0, MPI_INT, next, 1, WORLD);
    MPI_Probe(previous, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Iprobe(previous, 55, WORLD, &(int){0}, MPI_STATUS_IGNORE);
    MPI_Mprobe(previous, 0, WORLD, &message, MPI_STATUS_IGNORE);
    MPI_Imrecv(in, 100, MPI_INT, &message, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Mprobe(previous, 1, WORLD, &message, MPI_STATUS_IGNORE);
    MPI_Mrecv(in, 100, MPI_INT, &message, MPI_STATUS_IGNORE);
}

static const int counts[3] = {1, 2, 3}, places[3] = {0, 16, 32};

static void collectives(void)
{
    MPI_Request request;
    int sum = rank;
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, WORLD);
    EXPECT(sum == 3);
    MPI_Bcast(in, 5, MPI_INT, 1, WORLD);
    MPI_Reduce(rank ? out : MPI_IN_PLACE, in, 2, MPI_INT, MPI_MAX, 0, WORLD);
    MPI_Scan(out, in, 3, MPI_INT, MPI_SUM, WORLD);
    MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, in, 4, MPI_INT, WORLD);
    MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, in, counts, places, MPI_INT, WORLD);
    MPI_Reduce_scatter(out, in, counts, MPI_INT, MPI_SUM, WORLD);
    MPI_Iallreduce(out, in, 8, MPI_INT, MPI_SUM, WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Ibarrier(WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

/* The root is world rank 2, and world rank r has a block of 3 - r ints. */
static void rooted(void)
{
    MPI_Comm comm = reversed();
    if (rank == 2) {
        MPI_Gatherv(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, in, counts, places, MPI_INT, 0, comm);
        MPI_Scatterv(out, counts, places, MPI_INT, MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, 0, comm);
    } else {
        MPI_Gatherv(out, 3 - rank, MPI_INT, NULL, NULL, NULL, MPI_DATATYPE_NULL, 0, comm);
        MPI_Scatterv(NULL, NULL, NULL, MPI_DATATYPE_NULL, in, 3 - rank, MPI_INT, 0, comm);
    }
    MPI_Comm_free(&comm);
}

static void all_to_all(void)
{
    MPI_Alltoall(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, in, 25, MPI_INT, WORLD);
    MPI_Request request;
    MPI_Ialltoallv(out, (int[]){0, 1, 2}, places, MPI_INT, in, (int[]){rank, rank, rank}, places, MPI_INT,
                   WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Datatype types[3] = {MPI_CHAR, MPI_SHORT, MPI_DOUBLE};
    MPI_Datatype mine[3] = {types[rank], types[rank], types[rank]};
    int ones[3] = {1, 1, 1};
    MPI_Alltoallw(out, ones, places, types, in, ones, places, mine, WORLD);
}

static void neighbours(void)
{
    MPI_Comm line, ring, star;
    MPI_Cart_create(WORLD, 1, (int[]){3}, (int[]){0}, 0, &line);
    MPI_Neighbor_alltoallv(out, (int[]){1, 2}, places, MPI_INT, in, (int[]){2, 1}, places, MPI_INT, line);
    MPI_Dist_graph_create_adjacent(WORLD, 1, &previous, &(int){1}, 1, &next, &(int){1}, MPI_INFO_NULL, 0,
                                   &ring);
    MPI_Neighbor_allgather(out, 25, MPI_INT, in, 25, MPI_INT, ring);
    MPI_Graph_create(WORLD, 3, (int[]){2, 3, 4}, (int[]){1, 2, 0, 0}, 0, &star);
    MPI_Neighbor_alltoall(out, 250, MPI_INT, in, 250, MPI_INT, star);
    MPI_Comm_free(&line);
    MPI_Comm_free(&ring);
    MPI_Comm_free(&star);
}

/* World rank 0 works on the memory of world rank 2. */
static void one_sided(void)
{
    MPI_Comm comm = reversed();
    MPI_Win window;
    MPI_Request request;
    int *memory;
    MPI_Win_allocate(4096, sizeof(int), MPI_INFO_NULL, comm, &memory, &window);
    MPI_Win_fence(0, window);
    if (rank == 0) {
        MPI_Put(out, 10, MPI_INT, 0, 0, 10, MPI_INT, window);
        MPI_Put(out, 10, MPI_INT, MPI_PROC_NULL, 0, 10, MPI_INT, window);
        MPI_Get(in, 20, MPI_INT, 0, 100, 20, MPI_INT, window);
        MPI_Accumulate(out, 3, MPI_INT, 0, 200, 3, MPI_INT, MPI_SUM, window);
    }
    MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
    if (rank == 0) {
        MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, window);
        MPI_Fetch_and_op(NULL, in, MPI_INT, 0, 0, MPI_NO_OP, window);
        MPI_Rget(in + 1, 50, MPI_INT, 0, 300, 50, MPI_INT, window, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        MPI_Win_unlock(0, window);
    }
    MPI_Win_free(&window);
    MPI_Comm_free(&comm);
}

/* The file has 1200 bytes, so the last read finds only 200. */
static void files(void)
{
    MPI_File file;
    MPI_Request request;
    MPI_File_open(WORLD, scratch, MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    MPI_File_write_at_all(file, 400 * rank, out, 100, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_sync(file);
    MPI_Barrier(WORLD);
    MPI_File_iread_at(file, 400 * next, in, 10, MPI_INT, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    EXPECT(in[9] == next);
    MPI_File_read_at(file, 1000, in, 100, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
}

static void refused(void)
{
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    EXPECT(MPI_Send(out, 1, MPI_INT, 99, 0, WORLD) != MPI_SUCCESS);
    EXPECT(MPI_Send(out, 1, MPI_DATATYPE_NULL, 0, 0, WORLD) != MPI_SUCCESS);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_ARE_FATAL);
}

static void large_counts(void)
{
#if MPI_VERSION >= 4
    MPI_Aint at[3] = {0, 16, 32};
    MPI_Alltoallv_c(out, (MPI_Count[]){1, 2, 3}, at, MPI_INT, in, (MPI_Count[]){rank + 1, rank + 1, rank + 1},
                    at, MPI_INT, WORLD);
#else
    MPI_Alltoallv(out, counts, places, MPI_INT, in, (int[]){rank + 1, rank + 1, rank + 1}, places, MPI_INT,
                  WORLD);
#endif
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    scratch = argv[1];
    next = (rank + 1) % 3;
    previous = (rank + 2) % 3;
    for (int i = 0; i < 4096; i++)
        out[i] = rank;
    RUN(any_source);
    RUN(derived_types);
    RUN(split_communicators);
    RUN(intercommunicator);
    RUN(nobody);
    RUN(waits);
    RUN(polls);
    RUN(many_requests);
    RUN(persistent);
    RUN(buffered);
    RUN(probes);
    RUN(collectives);
    RUN(rooted);
    RUN(all_to_all);
    RUN(neighbours);
    RUN(one_sided);
    RUN(files);
    RUN(refused);
    RUN(large_counts);
    return MPI_Finalize();
}
