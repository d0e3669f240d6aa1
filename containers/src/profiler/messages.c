/* The sizes and destinations that a call's arguments give. docs/profiling.md states the rules. */
#include "accounting.h"

/* Only a predefined type's size is remembered: a derived type's handle is reused once it is freed. */
MPI_Count measure_type(struct known_type *known, MPI_Datatype type)
{
    MPI_Count bytes = 0;
    REAL(Type_size_x)(type, &bytes);
    if (known->handle != (word)type) {
        int combiner;
#if MPI_VERSION >= 4
        MPI_Count integers, addresses, counts, types;
        REAL(Type_get_envelope_c)(type, &integers, &addresses, &counts, &types, &combiner);
#else
        int integers, addresses, types;
        REAL(Type_get_envelope)(type, &integers, &addresses, &types, &combiner);
#endif
        *known = (struct known_type){(word)type, combiner == MPI_COMBINER_NAMED ? bytes : -1};
    }
    return bytes;
}

static uint64_t block_bytes(struct call *call, const struct blocks *blocks, int index)
{
    MPI_Count count = !blocks->counts                      ? blocks->count
                      : blocks->count_bytes == sizeof(int) ? ((const int *)blocks->counts)[index]
                                                           : ((const MPI_Count *)blocks->counts)[index];
    return bytes_of(call, count, blocks->types ? blocks->types[index] : blocks->type);
}

/* An empty block of a collective is no message. */
static void send_block(struct call *call, const struct blocks *blocks, int index, struct group *group, int dest)
{
    uint64_t bytes = block_bytes(call, blocks, index);
    if (bytes)
        count_flow(call, EXCHANGE, world_rank(group, dest), bytes);
}

void moved(struct call *call, MPI_Count count, MPI_Datatype type)
{
    count_message(call, bytes_of(call, count, type));
}

void sent(struct call *call, MPI_Count count, MPI_Datatype type, int dest, MPI_Comm comm)
{
    if (dest != MPI_PROC_NULL)
        count_flow(call, POINT_TO_POINT, world_rank(comm_group(call->thread, comm), dest),
                   bytes_of(call, count, type));
}

void put(struct call *call, MPI_Count count, MPI_Datatype type, int target, MPI_Win window)
{
    if (target != MPI_PROC_NULL)
        count_flow(call, PUT, world_rank(window_group(call->thread, window), target),
                   bytes_of(call, count, type));
}

void got(struct call *call, MPI_Count count, MPI_Datatype type, int target, MPI_Win window)
{
    if (target != MPI_PROC_NULL)
        count_flow(call, GET, world_rank(window_group(call->thread, window), target),
                   bytes_of(call, count, type));
}

void contributed(struct call *call, const struct blocks *blocks, MPI_Comm comm)
{
    count_message(call, block_bytes(call, blocks, blocks->counts ? comm_group(call->thread, comm)->rank : 0));
}

void reduced(struct call *call, const struct blocks *blocks, MPI_Comm comm)
{
    uint64_t bytes = 0;
    for (int i = comm_group(call->thread, comm)->size; i-- > 0;)
        bytes += block_bytes(call, blocks, i);
    count_message(call, bytes);
}

void gathered(struct call *call, const struct blocks *blocks, int root, MPI_Comm comm)
{
    if (root == MPI_ROOT || root == MPI_PROC_NULL)
        return;
    struct group *group = comm_group(call->thread, comm);
    send_block(call, blocks, group->rank, group, root);
}

void scattered(struct call *call, const struct blocks *blocks, int root, MPI_Comm comm)
{
    struct group *group = comm_group(call->thread, comm);
    if (root == (group->inter ? MPI_ROOT : group->rank))
        sent_to_all(call, blocks, comm);
}

void sent_to_all(struct call *call, const struct blocks *blocks, MPI_Comm comm)
{
    struct group *group = comm_group(call->thread, comm);
    for (int i = 0; i < group->peers; i++)
        send_block(call, blocks, i, group, i);
}

void sent_to_neighbours(struct call *call, const struct blocks *blocks, MPI_Comm comm)
{
    struct group *group = comm_group(call->thread, comm);
    for (int i = 0; i < group->neighbour_count; i++)
        if (group->neighbours[i] != MPI_PROC_NULL)
            send_block(call, blocks, i, group, group->neighbours[i]);
}
