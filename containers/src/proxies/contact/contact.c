#include "contact.h"

#include <stdlib.h>

#include "gaps.h"

/* Of each node's spring. A corner, which is the lightest node, can stand a few at the time step used. */
static const double PENALTY = 0.25;

typedef struct {
    int body, index; /* of a face; or -1 - index of a node */
    double s, t, force[3];
} push;

contact contact_create(const bricks *all)
{
    box_list boxes = surfaces_brick_boxes(all);
    contact state = {search_create(boxes), search_create(boxes), .least_gap = SKIN};
    free(boxes.items);
    return state;
}

void contact_free(contact *state)
{
    search_free(&state->among_bricks);
    search_free(&state->among_surfaces);
}

/* Sends items to the owners of their bodies, and frees both lists. */
static void *send_home(const bricks *all, void *items, size_t *count, size_t item_bytes, int bodies[])
{
    sd_phase_begin("exchange");
    for (size_t i = 0; i < *count; i++)
        bodies[i] = bricks_owner(all, bodies[i]);
    void *arrived = sd_deliver(MPI_COMM_WORLD, items, *count, item_bytes, bodies, count);
    free(items);
    free(bodies);
    sd_phase_end("exchange");
    return arrived;
}

static box_list find_windows(search *among_bricks, const bricks *all)
{
    box_list boxes = surfaces_brick_boxes(all), here = search_pairs(among_bricks, boxes);
    size_t count = 2 * among_bricks->found.count;
    box *windows = sd_alloc_untouched(count, sizeof(box));
    int *bodies = sd_alloc_untouched(count, sizeof(int));
    for (size_t i = 0; i < count; i++) {
        pair both = among_bricks->found.pairs[i / 2];
        windows[i] = *box_at(here, i % 2 ? both.first : both.second);
        windows[i].index = bodies[i] = box_at(here, i % 2 ? both.second : both.first)->body;
    }
    free(boxes.items);
    free(here.items);
    windows = send_home(all, windows, &count, sizeof(box), bodies);
    return (box_list){windows, count, sizeof(box)};
}

/* Two pushes for each contact, equal and opposite and along one line. */
static push *make_pushes(contact *state, box_list nodes, box_list faces, size_t *count)
{
    size_t touches;
    gap *gaps = gaps_nearest(nodes, faces, &state->among_surfaces.found, &touches);
    push *pushes = sd_alloc_untouched(*count = 2 * touches, sizeof(push));
    state->touches += touches;
    state->energy = 0;
    for (size_t i = 0; i < touches; i++) {
        const box *node = box_at(nodes, gaps[i].of.first), *face = box_at(faces, gaps[i].of.second);
        double distance = sqrt(gaps[i].squared), depth = SKIN - distance, scale = PENALTY * depth / distance;
        double x = scale * gaps[i].away[0], y = scale * gaps[i].away[1], z = scale * gaps[i].away[2];
        pushes[2 * i] = (push){node->body, -1 - node->index, 0, 0, {x, y, z}};
        pushes[2 * i + 1] = (push){face->body, face->index, gaps[i].s, gaps[i].t, {-x, -y, -z}};
        state->energy += PENALTY / 2 * depth * depth;
        state->least_gap = SD_MIN(state->least_gap, distance);
    }
    free(gaps);
    return pushes;
}

/* Each term is rounded to a multiple of 2^-52, so that sums below 2 are exact, whatever their order. */
static void push_node(bricks *all, int local, int node, double share, const double force[3])
{
    vector *total = all->force[pack_start(all, local / LANES) + node];
    for (int d = 0; d < 3; d++)
        total[d][local % LANES] += share * force[d] + 1.5 - 1.5;
}

static void apply(bricks *all, const push *one)
{
    int local = one->body - all->first;
    if (one->index < 0) {
        push_node(all, local, -1 - one->index, 1, one->force);
        return;
    }
    for (int corner = 0; corner < 4; corner++) {
        double share = (corner & 1 ? one->s : 1 - one->s) * (corner & 2 ? one->t : 1 - one->t);
        push_node(all, local, all->face_nodes[one->index][corner], share, one->force);
    }
}

void contact_add_forces(contact *state, bricks *all)
{
    search *among = &state->among_surfaces;
    box_list windows = find_windows(&state->among_bricks, all), own_nodes, own_faces;
    sd_phase_begin("select");
    surfaces_in_windows(all, windows, &own_nodes, &own_faces);
    sd_phase_end("select");

    sd_phase_begin("balance");
    bisection_refresh(among->cuts, own_faces);
    sd_phase_end("balance");
    box_list nodes = search_scatter(among, own_nodes), faces = search_scatter(among, own_faces);

    size_t count;
    sd_phase_begin("search");
    overlaps_between(nodes, faces, &among->found);
    push *pushes = make_pushes(state, nodes, faces, &count);
    sd_phase_end("search");

    int *bodies = sd_alloc_untouched(count, sizeof(int));
    for (size_t i = 0; i < count; i++)
        bodies[i] = pushes[i].body;
    pushes = send_home(all, pushes, &count, sizeof(push), bodies);
    for (size_t i = 0; i < count; i++)
        apply(all, &pushes[i]);

    void *spent[] = {windows.items, own_nodes.items, own_faces.items, nodes.items, faces.items, pushes};
    for (size_t i = 0; i < sizeof spent / sizeof *spent; i++)
        free(spent[i]);
}
