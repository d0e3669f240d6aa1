/* Recording runs from the return of MPI_Init to the call of MPI_Finalize.
 *
 * Each name forwards to the next definition of the same name, so tools preloaded after this one still see
 * these calls. They may come back in through the PMPI_ name, which then only forwards. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "call.h"
#include "groups.h"
#include "output.h"

/* A spawned world inherits the environment, and would overwrite its parent's file. */
static bool was_spawned(void)
{
    MPI_Comm parent;
    REAL(Comm_get_parent)(&parent);
    return parent != MPI_COMM_NULL;
}

static void start_recording(const char *path)
{
    if (!bind_to_mpi()) {
        fputs("shakedown profiler: this program uses another kind of MPI, so it runs unprofiled; "
              "preload the profiler that was built with its mpicc\n", stderr);
        return;
    }
    if (was_spawned())
        return;
    int level;
    REAL(Query_thread)(&level);
    concurrent = level == MPI_THREAD_MULTIPLE;
    groups_start();
    adopt_thread();
    if (world.rank == 0)
        output_open(path);

    const char *window = getenv("SHAKEDOWN_TIMELINE");
    if (window && *window && !timeline_configure(window, world.size) && world.rank == 0)
        fprintf(stderr, "shakedown profiler: SHAKEDOWN_TIMELINE is '%s', so there will be no timeline; "
                        "write START:SECONDS, such as 10:0.5\n", window);
    double ns_per_tick = clock_ns_per_tick();
    /* Ranks share no clock, so each counts from the moment that it leaves this barrier. */
    REAL(Barrier)(MPI_COMM_WORLD);
    uint64_t now = ticks();
    timeline_start(now, ns_per_tick);
    phases_start(now);
    recording = true;
}

static int initialize(any_function next, bool threaded, word argc, word argv, word required, word provided)
{
    const char *path = getenv("SHAKEDOWN_PROFILE");
    bool ours = path && *path && !inside_mpi && !recording;
    if (ours) {
        inside_mpi = true;
        clock_start();
    }
    int code = threaded ? ((int (*)(word, word, word, word))next)(argc, argv, required, provided)
                        : ((int (*)(word, word))next)(argc, argv);
    if (ours) {
        if (code == MPI_SUCCESS)
            start_recording(path);
        inside_mpi = false;
    }
    return code;
}

static int finalize(any_function next)
{
    if (atomic_exchange(&recording, false)) {
        phases_stop(ticks());
        if (inside_mpi)
            failure = "an MPI call never returned, so later calls went uncounted; "
                      "use an error handler that returns";
        output_write();
        groups_stop();
    }
    return ((int (*)(void))next)();
}

static int control(any_function next, word level, word name)
{
    if (!should_record())
        return ((int (*)(int, ...))next)((int)level, name);
    phase_control((int)level, name);
    inside_mpi = true;
    int code = ((int (*)(int, ...))next)((int)level, name);
    inside_mpi = false;
    return code;
}

#define LIFETIME(PREFIX)                                                                     \
    INTERPOSE(PREFIX##Init, word argc, word argv)                                            \
    {                                                                                        \
        return initialize(NEXT(PREFIX##Init), false, argc, argv, 0, 0);                      \
    }                                                                                        \
    INTERPOSE(PREFIX##Init_thread, word argc, word argv, word required, word provided)       \
    {                                                                                        \
        return initialize(NEXT(PREFIX##Init_thread), true, argc, argv, required, provided);  \
    }                                                                                        \
    INTERPOSE(PREFIX##Finalize, void)                                                        \
    {                                                                                        \
        return finalize(NEXT(PREFIX##Finalize));                                             \
    }                                                                                        \
    INTERPOSE(PREFIX##Pcontrol, int level, ...)                                              \
    {                                                                                        \
        va_list arguments;                                                                   \
        va_start(arguments, level);                                                          \
        word name = va_arg(arguments, word);                                                 \
        va_end(arguments);                                                                   \
        return control(NEXT(PREFIX##Pcontrol), (word)level, name);                           \
    }

LIFETIME(MPI_)
LIFETIME(PMPI_)
