#include "surfaces.h"

#include <omp.h>
#include <stdlib.h>
#include <string.h>

/* A little over half, for a box's rounding: bricks lie within 2^17 of the origin. */
static const double HALF_SKIN = SKIN / 2 + 0.01;

box_list surfaces_brick_boxes(const bricks *all)
{
    box *boxes = SD_NEW(box, all->count);
#pragma omp parallel for if (all->packs > 1)
    for (int pack = 0; pack < all->packs; pack++) {
        const triple *position = all->position + pack_start(all, pack);
        triple high, negated_low;
        for (int d = 0; d < 3; d++)
            high[d] = negated_low[d] = splat(-INFINITY);
        for (int i = 0; i < all->surface_nodes; i++)
            for (int d = 0; d < 3; d++) {
                high[d] = larger(position[all->surface_node[i]][d], high[d]);
                negated_low[d] = larger(-position[all->surface_node[i]][d], negated_low[d]);
            }
        for (int lane = 0; lane < pack_lanes(all, pack); lane++) {
            box *one = &boxes[pack * LANES + lane];
            one->body = all->first + pack * LANES + lane;
            for (int d = 0; d < 3; d++) {
                one->low[d] = (float)(-negated_low[d][lane] - HALF_SKIN);
                one->high[d] = (float)(high[d][lane] + HALF_SKIN);
            }
        }
    }
    return (box_list){boxes, all->count, sizeof(box)};
}

/* Each brick's windows, as a chain that ends in -1. */
typedef struct {
    const box *windows;
    int *first, *next;
} chains;

/* Takes the next window of each brick in a pack; one that has no more gets an empty one. */
static bool next_windows(const chains *of, int at[LANES], triple low, triple high)
{
    bool any = false;
    for (int lane = 0; lane < LANES; lane++) {
        const box *window = at[lane] < 0 ? NULL : &of->windows[at[lane]];
        for (int d = 0; d < 3; d++) {
            low[d][lane] = window ? window->low[d] - HALF_SKIN : INFINITY;
            high[d][lane] = window ? window->high[d] + HALF_SKIN : INFINITY;
        }
        at[lane] = window ? of->next[at[lane]] : -1;
        any |= window != NULL;
    }
    return any;
}

/* Sets a bit for each lane in `wanted`, which lists the surface nodes and then the faces. A node's code has a
 * bit for each side of the window that it is beyond; a face is out if all its corners are beyond one side. */
static void mark_pack(const bricks *all, int pack, const chains *of, mask scratch[], uint8_t wanted[])
{
    const triple *position = all->position + pack_start(all, pack);
    int at[LANES], parts = all->surface_nodes + all->faces;
    mask *code = scratch, *inside = scratch + all->nodes;
    memcpy(at, of->first + pack * LANES, sizeof at);
    memset(inside, 0, parts * sizeof(mask));
    for (triple low = {{0}}, high = {{0}}; next_windows(of, at, low, high);) {
        for (int i = 0; i < all->surface_nodes; i++) {
            const vector *x = position[all->surface_node[i]];
            mask beyond = {0};
            for (int d = 0; d < 3; d++)
                beyond |= ((mask)(x[d] < low[d]) & 1 << d) | ((mask)(x[d] > high[d]) & 8 << d);
            code[all->surface_node[i]] = beyond;
            inside[i] |= (mask)(beyond == 0);
        }
        for (int face = 0; face < all->faces; face++) {
            const int *corner = all->face_nodes[face];
            mask beyond = code[corner[0]] & code[corner[1]] & code[corner[2]] & code[corner[3]];
            inside[all->surface_nodes + face] |= (mask)(beyond == 0);
        }
    }
    for (int part = 0; part < parts; part++) {
        int64_t bits = 0;
        for (int lane = 0; lane < LANES; lane++)
            bits |= inside[part][lane] & 1 << lane;
        wanted[part] = (uint8_t)bits;
    }
}

static void copy_nodes(const bricks *all, int pack, const uint8_t wanted[], node_item *next)
{
    const triple *position = all->position + pack_start(all, pack);
    for (int i = 0; i < all->surface_nodes; i++)
        for (unsigned lanes = wanted[i]; lanes; lanes &= lanes - 1, next++) {
            int lane = __builtin_ctz(lanes), node = all->surface_node[i];
            next->bounds.body = all->first + pack * LANES + lane;
            next->bounds.index = node;
            for (int d = 0; d < 3; d++) {
                next->position[d] = position[node][d][lane];
                next->bounds.low[d] = next->bounds.high[d] = (float)next->position[d];
            }
        }
}

static void copy_faces(const bricks *all, int pack, const uint8_t wanted[], face_item *next)
{
    const triple *position = all->position + pack_start(all, pack);
    for (int face = 0; face < all->faces; face++) {
        if (!wanted[face])
            continue;
        const int *nodes = all->face_nodes[face];
        triple low, high;
        for (int d = 0; d < 3; d++) {
            vector a = position[nodes[0]][d], b = position[nodes[1]][d];
            vector c = position[nodes[2]][d], e = position[nodes[3]][d];
            high[d] = larger(larger(a, b), larger(c, e)) + SKIN;
            low[d] = -larger(larger(-a, -b), larger(-c, -e)) - SKIN;
        }
        for (unsigned lanes = wanted[face]; lanes; lanes &= lanes - 1, next++) {
            int lane = __builtin_ctz(lanes);
            next->bounds.body = all->first + pack * LANES + lane;
            next->bounds.index = face;
            for (int d = 0; d < 3; d++) {
                next->bounds.low[d] = (float)low[d][lane];
                next->bounds.high[d] = (float)high[d][lane];
                for (int corner = 0; corner < 4; corner++)
                    next->corner[corner][d] = position[nodes[corner]][d][lane];
            }
        }
    }
}

/* Makes room for the items that `wanted` marks, and says where each pack's begin. */
static box_list room_for(const bricks *all, const uint8_t wanted[], int parts, size_t item_bytes,
                         size_t start[])
{
    size_t count = 0;
    for (int pack = 0; pack < all->packs; pack++, wanted += all->surface_nodes + all->faces) {
        start[pack] = count;
        for (int part = 0; part < parts; part++)
            count += __builtin_popcount(wanted[part]);
    }
    return (box_list){sd_alloc_untouched(count, item_bytes), count, item_bytes};
}

void surfaces_in_windows(const bricks *all, box_list windows, box_list *nodes, box_list *faces)
{
    chains of = {windows.items, SD_NEW(int, all->packs * LANES), SD_NEW(int, windows.count)};
    memset(of.first, -1, all->packs * LANES * sizeof(int));
    for (size_t i = 0; i < windows.count; i++) {
        int local = of.windows[i].index - all->first;
        of.next[i] = of.first[local];
        of.first[local] = (int)i;
    }

    size_t parts = all->surface_nodes + all->faces, scratch_each = all->nodes + parts;
    uint8_t *wanted = sd_alloc_untouched(all->packs * parts, 1);
    mask *scratch = sd_alloc_untouched(sd_threads() * scratch_each, sizeof(mask));
#pragma omp parallel for if (all->packs > 1)
    for (int pack = 0; pack < all->packs; pack++)
        mark_pack(all, pack, &of, scratch + omp_get_thread_num() * scratch_each, wanted + pack * parts);

    size_t *node_start = SD_NEW(size_t, 2 * all->packs), *face_start = node_start + all->packs;
    const uint8_t *wanted_faces = wanted + all->surface_nodes;
    *nodes = room_for(all, wanted, all->surface_nodes, sizeof(node_item), node_start);
    *faces = room_for(all, wanted_faces, all->faces, sizeof(face_item), face_start);
#pragma omp parallel for if (all->packs > 1)
    for (int pack = 0; pack < all->packs; pack++) {
        copy_nodes(all, pack, wanted + pack * parts, (node_item *)nodes->items + node_start[pack]);
        copy_faces(all, pack, wanted_faces + pack * parts, (face_item *)faces->items + face_start[pack]);
    }
    free(node_start);
    free(scratch);
    free(wanted);
    free(of.first);
    free(of.next);
}
