/* Small programs that try phases, time and the timeline. The argument picks one. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

static int rank;

static void barriers(int count)
{
    while (count--)
        MPI_Barrier(MPI_COMM_SELF);
}

static void pause_ms(long ms)
{
    nanosleep(&(struct timespec){.tv_nsec = ms * 1000000}, NULL);
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

/* Second arguments such as a call with none might leave in the register. */
static void nameless(void)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memset(pages, 'x', page);
    mprotect(pages + page, page, PROT_NONE);
    const void *strays[] = {NULL, (void *)1, (void *)-1, pages, pages + page - 3, pages + page, "stray text"};
    for (int round = 0; round < 40; round++)
        for (int i = 0; i < 7; i++) {
            MPI_Pcontrol(1, strays[i]);
            barriers(1);
            MPI_Pcontrol(0);
        }
    MPI_Pcontrol(1);
    MPI_Pcontrol(2);
    barriers(1);
    MPI_Pcontrol(-1);
}

static void nested(void)
{
    char *built = strdup("in \"quotes\"");
    MPI_Pcontrol(-1, "never entered");
    MPI_Pcontrol(1, "outer");
    barriers(1);
    MPI_Pcontrol(1, built);
    barriers(10);
    MPI_Pcontrol(-1, built);
    MPI_Pcontrol(1, "never left");
    barriers(100);
    MPI_Pcontrol(-1, "outer");
    barriers(1000);
    free(built);
}

static void many_phases(void)
{
    for (int level = 2; level < 102; level++) {
        MPI_Pcontrol(level);
        barriers(1);
        MPI_Pcontrol(-level);
    }
}

/* Rank 0 prints how long it waited for rank 1, by the system's clock. */
static void late(void)
{
    if (rank == 1)
        pause_ms(400);
    double start = now();
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0)
        printf("%.9f\n", now() - start);
}

static void window(void)
{
    MPI_Bcast(&(int){0}, 1, MPI_INT, 0, MPI_COMM_SELF);
    pause_ms(600);
    MPI_Pcontrol(1, "busy");
    MPI_Allreduce(MPI_IN_PLACE, &(double){0}, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    barriers(rank ? 60000 : 2);
    MPI_Pcontrol(-1, "busy");
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } choices[] = {{"nameless", nameless}, {"nested", nested}, {"many", many_phases},
                   {"late", late}, {"window", window}};
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (size_t i = 0; i < sizeof choices / sizeof *choices; i++)
        if (strcmp(argv[1], choices[i].name) == 0)
            choices[i].run();
    return strcmp(argv[1], "unfinished") == 0 ? 0 : MPI_Finalize();
}
