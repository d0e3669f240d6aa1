/* The main thread computes for long before MPI has started, and then two threads work briefly and equally.
 * A third is a library's helper, which works only at start-up. */
#include <mpi.h>
#include <pthread.h>
#include <stddef.h>
#include <time.h>
#include <unistd.h>

static pthread_barrier_t turn;

static void compute(double seconds)
{
    struct timespec begun, now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &begun);
    do
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    while (now.tv_sec - begun.tv_sec + 1e-9 * (now.tv_nsec - begun.tv_nsec) < seconds);
}

static void *work(void *seconds)
{
    compute(*(double *)seconds);
    pthread_barrier_wait(&turn);
    pause();
    return NULL;
}

int main(int argc, char **argv)
{
    double at_start = 1.5, timed = 0.1;
    pthread_t helper, worker;
    int provided;
    pthread_barrier_init(&turn, NULL, 2);
    pthread_create(&helper, NULL, work, &at_start);
    compute(at_start);
    pthread_barrier_wait(&turn);

    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    pthread_create(&worker, NULL, work, &timed);
    compute(timed);
    pthread_barrier_wait(&turn);
    MPI_Finalize();
}
