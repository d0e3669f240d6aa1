#include "bricks.h"

#include <stdlib.h>

#include "shuffle.h"

enum { DEAL = 1 };

static void add_faces(bricks *all, const int corners[8], const int at[3])
{
    for (int axis = 0; axis < 3; axis++)
        for (int side = 0; side < 2; side++) {
            if (at[axis] != side * (all->plan.elements[axis] - 1))
                continue;
            for (int corner = 0, found = 0; corner < 8; corner++)
                if ((corner >> axis & 1) == side)
                    all->face_nodes[all->faces][found++] = corners[corner];
            all->faces++;
        }
}

static void make_mesh(bricks *all)
{
    const int *n = all->plan.elements;
    all->elements = n[0] * n[1] * n[2];
    all->nodes = (n[0] + 1) * (n[1] + 1) * (n[2] + 1);
    all->element_nodes = sd_alloc(all->elements, sizeof *all->element_nodes);
    all->face_nodes = sd_alloc(2 * (n[0] * n[1] + n[1] * n[2] + n[2] * n[0]), sizeof *all->face_nodes);
    all->surface_node = SD_NEW(int, all->nodes);
    all->mass = SD_NEW(double, all->nodes);
    for (int element = 0; element < all->elements; element++) {
        int at[3] = {element % n[0], element / n[0] % n[1], element / n[0] / n[1]};
        for (int corner = 0; corner < 8; corner++) {
            int i = at[0] + (corner & 1), j = at[1] + (corner >> 1 & 1), k = at[2] + (corner >> 2);
            int node = all->element_nodes[element][corner] = i + (n[0] + 1) * (j + (n[1] + 1) * k);
            all->mass[node] += 0.125;
        }
        add_faces(all, all->element_nodes[element], at);
    }
    for (int node = 0; node < all->nodes; node++)
        if (all->mass[node] < 1)
            all->surface_node[all->surface_nodes++] = node;
}

int bricks_in_scene(const bricks *all, int local)
{
    return (int)sd_shuffled(DEAL, all->first + local, all->plan.total);
}

/* Rodrigues' formula. */
void turned(const double turn[3], const double from[3], double to[3])
{
    double angle = fmax(sqrt(turn[0] * turn[0] + turn[1] * turn[1] + turn[2] * turn[2]), 1e-100);
    double along = (turn[0] * from[0] + turn[1] * from[1] + turn[2] * from[2]) / (angle * angle);
    for (int d = 0; d < 3; d++) {
        double across = turn[(d + 1) % 3] * from[(d + 2) % 3] - turn[(d + 2) % 3] * from[(d + 1) % 3];
        to[d] = cos(angle) * from[d] + sin(angle) / angle * across + (1 - cos(angle)) * along * turn[d];
    }
}

static void place_one(bricks *all, int local, const placement *where)
{
    const int *n = all->plan.elements;
    double axes[3][3];
    for (int d = 0; d < 3; d++)
        turned(where->turn, (double[3]){d == 0, d == 1, d == 2}, axes[d]);
    for (int node = 0; node < all->nodes; node++) {
        int row = node / (n[0] + 1);
        double x = node % (n[0] + 1) - 0.5 * n[0], y = row % (n[1] + 1) - 0.5 * n[1];
        double z = row / (n[1] + 1) - 0.5 * n[2];
        size_t at = pack_start(all, local / LANES) + node;
        for (int d = 0; d < 3; d++) {
            double from_centre = x * axes[0][d] + y * axes[1][d] + z * axes[2][d];
            all->position[at][d][local % LANES] = where->centre[d] + from_centre;
            all->velocity[at][d][local % LANES] = where->velocity[d];
            all->force[at][d][local % LANES] = 0;
        }
    }
}

void bricks_place(bricks *all)
{
    for (int local = 0; local < all->packs * LANES; local++) {
        placement where = {0};
        if (local < all->count)
            where = all->plan.place(bricks_in_scene(all, local), all->plan.total, all->plan.elements);
        place_one(all, local, &where);
    }
}

bricks bricks_create(const scene *plan)
{
    double nu = plan->poisson_ratio;
    bricks all = {.plan = *plan, .shear_modulus = 0.5 / (1 + nu)};
    all.lame_modulus = nu / (1 + nu) / (1 - 2 * nu);
    make_mesh(&all);
    all.first = (int)sd_split_start(plan->total, sd_ranks(), sd_rank());
    all.count = (int)sd_split_count(plan->total, sd_ranks(), sd_rank());
    all.packs = (all.count + LANES - 1) / LANES;
    all.position = sd_alloc(pack_start(&all, all.packs), sizeof(triple));
    all.velocity = sd_alloc(pack_start(&all, all.packs), sizeof(triple));
    all.force = sd_alloc(pack_start(&all, all.packs), sizeof(triple));
    bricks_place(&all);
    return all;
}

void bricks_free(bricks *all)
{
    free(all->element_nodes);
    free(all->face_nodes);
    free(all->surface_node);
    free(all->mass);
    free(all->position);
    free(all->velocity);
    free(all->force);
}
