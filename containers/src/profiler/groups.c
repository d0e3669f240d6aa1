/* A group hangs on its communicator or window as an attribute, so MPI tells us when it dies. */
#include "groups.h"

#include <pthread.h>
#include <stdlib.h>

struct group world;
_Atomic uint64_t group_epoch = 1;

static struct group nobody;
static int comm_key, window_key;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static int page_count(const struct group *group)
{
    return (group->peers + PAGE_RANKS - 1) / PAGE_RANKS;
}

static struct group *new_group(MPI_Group handle)
{
    int peers;
    REAL(Group_size)(handle, &peers);
    struct group shape = {.peers = peers, .handle = handle};
    struct group *group = allocate(1, sizeof *group);
    if (!group || !(shape.pages = allocate((size_t)page_count(&shape), sizeof *shape.pages))) {
        free(group);
        return &nobody;
    }
    *group = shape;
    return group;
}

static int free_group(struct group *group)
{
    group_epoch++;
    int finalized;
    REAL(Finalized)(&finalized);
    if (!finalized)
        REAL(Group_free)(&group->handle);
    for (int i = 0; i < page_count(group); i++)
        free(group->pages[i]);
    free(group->pages);
    free(group->neighbours);
    free(group);
    return MPI_SUCCESS;
}

static int comm_freed(MPI_Comm comm, int key, void *group, void *state)
{
    (void)comm, (void)key, (void)state;
    return free_group(group);
}

static int window_freed(MPI_Win window, int key, void *group, void *state)
{
    (void)window, (void)key, (void)state;
    return free_group(group);
}

static int comm_copied(MPI_Comm comm, int key, void *state, void *in, void *out, int *inherited)
{
    (void)comm, (void)key, (void)state, (void)in, (void)out;
    *inherited = false;
    return MPI_SUCCESS;
}

static int window_copied(MPI_Win window, int key, void *state, void *in, void *out, int *inherited)
{
    (void)window, (void)key, (void)state, (void)in, (void)out;
    *inherited = false;
    return MPI_SUCCESS;
}

static bool make_room_for_neighbours(struct group *group, int count)
{
    group->neighbours = allocate((size_t)count, sizeof *group->neighbours);
    group->neighbour_count = group->neighbours ? count : 0;
    return group->neighbours != NULL;
}

static void find_neighbours(struct group *group, MPI_Comm comm)
{
    int topology, count;
    REAL(Topo_test)(comm, &topology);
    if (topology == MPI_CART) {
        REAL(Cartdim_get)(comm, &count);
        if (make_room_for_neighbours(group, 2 * count))
            for (int axis = 0; axis < count; axis++)
                REAL(Cart_shift)(comm, axis, 1, &group->neighbours[2 * axis], &group->neighbours[2 * axis + 1]);
    } else if (topology == MPI_GRAPH) {
        REAL(Graph_neighbors_count)(comm, group->rank, &count);
        if (make_room_for_neighbours(group, count))
            REAL(Graph_neighbors)(comm, group->rank, count, group->neighbours);
    } else if (topology == MPI_DIST_GRAPH) {
        int incoming, weighted;
        REAL(Dist_graph_neighbors_count)(comm, &incoming, &count, &weighted);
        int *unwanted = allocate((size_t)(2 * incoming + count), sizeof *unwanted);
        if (unwanted && make_room_for_neighbours(group, count))
            REAL(Dist_graph_neighbors)(comm, incoming, unwanted, unwanted + incoming, count, group->neighbours,
                                       unwanted + 2 * incoming);
        free(unwanted);
    }
}

static struct group *describe_comm(MPI_Comm comm)
{
    int inter;
    MPI_Group handle;
    REAL(Comm_test_inter)(comm, &inter);
    (inter ? REAL(Comm_remote_group) : REAL(Comm_group))(comm, &handle);
    struct group *group = new_group(handle);
    if (group == &nobody)
        return group;
    group->inter = inter;
    REAL(Comm_rank)(comm, &group->rank);
    REAL(Comm_size)(comm, &group->size);
    if (!inter)
        find_neighbours(group, comm);
    REAL(Comm_set_attr)(comm, comm_key, group);
    return group;
}

struct group *look_up_comm(MPI_Comm comm)
{
    struct group *group;
    int known;
    pthread_mutex_lock(&lock);
    REAL(Comm_get_attr)(comm, comm_key, &group, &known);
    if (!known)
        group = describe_comm(comm);
    pthread_mutex_unlock(&lock);
    return group;
}

struct group *look_up_window(MPI_Win window)
{
    struct group *group;
    int known;
    pthread_mutex_lock(&lock);
    REAL(Win_get_attr)(window, window_key, &group, &known);
    if (!known) {
        MPI_Group handle;
        REAL(Win_get_group)(window, &handle);
        if ((group = new_group(handle)) != &nobody)
            REAL(Win_set_attr)(window, window_key, group);
    }
    pthread_mutex_unlock(&lock);
    return group;
}

int translate(struct group *group, int rank)
{
    int *page = allocate(PAGE_RANKS, sizeof *page), *none = NULL;
    if (!page)
        return -1;
    int first = rank - rank % PAGE_RANKS, count = 0, ranks[PAGE_RANKS] = {0};
    for (; count < PAGE_RANKS && first + count < group->peers; count++)
        ranks[count] = first + count;
    REAL(Group_translate_ranks)(group->handle, count, ranks, world.handle, page);
    _Static_assert(MPI_UNDEFINED < 0, "a process of another world must translate to a negative rank");
    int translated = page[rank - first];
    if (!atomic_compare_exchange_strong(&group->pages[rank / PAGE_RANKS], &none, page))
        free(page);
    return translated;
}

void groups_start(void)
{
    REAL(Comm_rank)(MPI_COMM_WORLD, &world.rank);
    REAL(Comm_size)(MPI_COMM_WORLD, &world.size);
    REAL(Comm_group)(MPI_COMM_WORLD, &world.handle);
    world.peers = world.size;
    REAL(Comm_create_keyval)(comm_copied, comm_freed, &comm_key, NULL);
    REAL(Win_create_keyval)(window_copied, window_freed, &window_key, NULL);
}

void groups_stop(void)
{
    REAL(Group_free)(&world.handle);
    REAL(Comm_free_keyval)(&comm_key);
    REAL(Win_free_keyval)(&window_key);
}
