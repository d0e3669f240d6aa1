/* From a rank of a communicator or window to a world rank. */
#pragma once

#include "tables.h"

enum { PAGE_RANKS = 64 };

struct group {
    int rank, size; /* In the local group. */
    int peers;      /* The ranks that can be addressed: those of the remote group, if `inter`. */
    bool inter;
    int neighbour_count, *neighbours; /* Outgoing, in the order of a neighbour collective's blocks. */
    MPI_Group handle;
    /* World ranks, translated a page at a time on first use, so that memory follows partners. */
    _Atomic(int *) *pages;
};

extern struct group world;

/* Rises when a communicator or window is freed, since its handle may then come back as another's. */
extern _Atomic uint64_t group_epoch;

void groups_start(void);
void groups_stop(void);

/* Out of memory, these return an empty group. */
struct group *look_up_comm(MPI_Comm comm);
struct group *look_up_window(MPI_Win window);
int translate(struct group *group, int rank);

HOT struct known_group *cached_group(struct thread *thread, word handle)
{
    struct known_group *known = &thread->groups[hash(handle, CACHE_BITS)];
    uint64_t epoch = group_epoch;
    if (unlikely(known->handle != handle || known->epoch != epoch))
        *known = (struct known_group){handle, epoch, NULL};
    return known;
}

HOT struct group *comm_group(struct thread *thread, MPI_Comm comm)
{
    if (comm == MPI_COMM_WORLD)
        return &world;
    struct known_group *known = cached_group(thread, (word)comm);
    return known->group ? known->group : (known->group = look_up_comm(comm));
}

HOT struct group *window_group(struct thread *thread, MPI_Win window)
{
    struct known_group *known = cached_group(thread, (word)window);
    return known->group ? known->group : (known->group = look_up_window(window));
}

/* Negative for a process of another world. */
HOT int world_rank(struct group *group, int rank)
{
    if (group == &world)
        return rank;
    if (unlikely(rank < 0 || rank >= group->peers))
        return -1;
    const int *page = group->pages[rank / PAGE_RANKS];
    return page ? page[rank % PAGE_RANKS] : translate(group, rank);
}
