/* Preloaded into the guests' ranks, so that one which waits for a message sleeps.
 *
 * Open MPI only yields then, which leaves its virtual CPU busy. Sixteen of those on a host with two cores take
 * turns at every message, and a solver runs twenty times slower than with this. */
#include <sched.h>
#include <unistd.h>

int sched_yield(void)
{
    usleep(2000);
    return 0;
}
