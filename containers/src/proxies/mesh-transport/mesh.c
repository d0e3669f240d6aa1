#include "mesh.h"

#include <stdlib.h>

#include "geometry.h"
#include "shuffle.h"

/* Thinner parts would slow the iteration, which lags what crosses between them. */
enum { THINNEST = 4, MAX_RANK_CELLS = 8000000, NUMBERING = 2 };

static int number_of(const mesh *part, const int at[3])
{
    const int *n = part->grid.local;
    return (int)sd_shuffled(NUMBERING, at[0] + n[0] * (at[1] + n[1] * at[2]), part->cells);
}

static void connect_cell(mesh *part, const int at[3])
{
    int number = number_of(part, at);
    for (int face = 0; face < SIDES; face++) {
        int axis = face / 2, far = face % 2, next[3] = {at[0], at[1], at[2]};
        next[axis] += far ? 1 : -1;
        int neighbor = next[axis] >= 0 && next[axis] < part->grid.local[axis] ? number_of(part, next) : -1;
        for (int corner = 0; corner < CORNERS; corner++) {
            if ((corner >> axis & 1) != far)
                continue;
            int facet = CORNERS * axis + corner, *beyond = &part->cell[number].beyond[facet];
            if (neighbor >= 0)
                *beyond = CORNERS * neighbor + (corner ^ 1 << axis);
            else {
                *beyond = part->zero_row++;
                part->sides[face].facets[part->sides[face].count++] = OUTER * number + facet;
            }
        }
    }
}

static void shape_cell(mesh *part, const int at[3], double jitter)
{
    int number = number_of(part, at), point[3];
    double(*vertices)[3] = part->vertex + CORNERS * number;
    for (int corner = 0; corner < CORNERS; corner++) {
        for (int d = 0; d < 3; d++)
            point[d] = part->grid.start[d] + at[d] + (corner >> d & 1);
        geometry_vertex(&part->grid, point, jitter, vertices[corner]);
    }
    geometry_measure(vertices, &part->cell[number]);
}

mesh mesh_create(const int cells[3], bool weak, double jitter)
{
    sd_grid_spec spec = {3, {cells[0], cells[1], cells[2]}, weak, .min_cells = THINNEST};
    mesh part = {.grid = sd_grid_create(&spec)};
    if (sd_max((double)part.grid.local_cells) > MAX_RANK_CELLS)
        sd_refuse("a rank can hold at most %d cells; lower --cells, or use more ranks", MAX_RANK_CELLS);
    part.cells = (int)part.grid.local_cells;
    part.zero_row = part.corners = CORNERS * part.cells;
    part.cell = SD_NEW(cell, part.cells);
    part.vertex = sd_alloc(part.corners, sizeof *part.vertex);
    const int *n = part.grid.local;
    for (int face = 0; face < SIDES; face++) {
        part.sides[face].rank = sd_grid_neighbor(&part.grid, face / 2, face % 2 ? 1 : -1);
        part.sides[face].facets = SD_NEW(int, 4 * part.cells / n[face / 2]);
    }
    for (int i = 0; i < part.cells; i++) {
        int at[3] = {i % n[0], i / n[0] % n[1], i / n[0] / n[1]};
        shape_cell(&part, at, jitter);
        connect_cell(&part, at);
    }
    return part;
}

void mesh_free(mesh *part)
{
    for (int face = 0; face < SIDES; face++)
        free(part->sides[face].facets);
    free(part->cell);
    free(part->vertex);
}
