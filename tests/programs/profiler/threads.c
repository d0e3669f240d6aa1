/* MPI_THREAD_MULTIPLE on one rank, which sends to itself so that a busy machine can't stall it. */
#include <mpi.h>
#include <pthread.h>
#include <stdint.h>
#include <time.h>

enum { THREADS = 4, ROUNDS = 2000 };

static MPI_Comm comm;
static pthread_barrier_t together;

/* Thread t sends 4^t bytes. Handles are copied before the wait, so they can't be told apart by address. */
static void *exchange(void *argument)
{
    int t = (int)(intptr_t)argument;
    char out[64] = {0}, in[64];
    pthread_barrier_wait(&together);
    for (int i = 0; i < ROUNDS; i++) {
        MPI_Request made, receive, send;
        MPI_Irecv(in, 64, MPI_CHAR, MPI_ANY_SOURCE, t, comm, &made);
        receive = made;
        MPI_Issend(out, 1 << 2 * t, MPI_CHAR, 0, t, comm, &made);
        send = made;
        MPI_Waitany(1, &receive, &(int){0}, MPI_STATUS_IGNORE);
        MPI_Wait(&send, MPI_STATUS_IGNORE);
    }
    return NULL;
}

/* MPI_Wait calls this, so it holds a thread inside MPI for 0.2 s without spinning. */
static int linger(void *state, MPI_Status *status)
{
    (void)state;
    status->MPI_ERROR = MPI_SUCCESS;
    return nanosleep(&(struct timespec){.tv_nsec = 200000000}, NULL);
}

static int on_free(void *state) { return (void)state, MPI_SUCCESS; }
static int on_cancel(void *state, int complete) { return (void)state, (void)complete, MPI_SUCCESS; }

static void *block(void *unused)
{
    MPI_Request request;
    MPI_Grequest_start(linger, on_free, on_cancel, NULL, &request);
    MPI_Grequest_complete(request);
    pthread_barrier_wait(&together);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    return unused;
}

static void in_threads(const char *phase, void *(*work)(void *))
{
    pthread_t threads[THREADS];
    MPI_Pcontrol(1, phase);
    for (intptr_t t = 0; t < THREADS; t++)
        pthread_create(&threads[t], NULL, work, (void *)t);
    for (int t = 0; t < THREADS; t++)
        pthread_join(threads[t], NULL);
    MPI_Pcontrol(-1, phase);
}

int main(int argc, char **argv)
{
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    if (provided != MPI_THREAD_MULTIPLE)
        return 1;
    pthread_barrier_init(&together, NULL, THREADS);
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    in_threads("exchange", exchange);
    in_threads("blocked", block);
    MPI_Comm_free(&comm);
    return MPI_Finalize();
}
