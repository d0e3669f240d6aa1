#include "geometry.h"

enum { JITTER = 1 };

/* Of the box's shortest edge. */
static const double WARP = 0.04;

void geometry_vertex(const sd_grid *grid, const int point[3], double jitter, double vertex[3])
{
    const int *n = grid->global;
    uint64_t index = point[0] + (n[0] + 1) * (point[1] + (n[1] + 1) * (uint64_t)point[2]);
    double warp = WARP * SD_MIN(n[0], SD_MIN(n[1], n[2]));
    for (int d = 0; d < 3; d++)
        warp *= sin(2 * M_PI * point[d] / n[d]);
    for (int d = 0; d < 3; d++) {
        double shift = warp + jitter * (2 * sd_random_uniform(JITTER, 3 * index + d) - 1);
        /* With so few bits, areas are exact: a corner's sum to zero, and two cells agree on a facet's. */
        vertex[d] = point[d] + (point[d] % n[d] ? rint(shift * 0x1p16) * 0x1p-16 : 0);
    }
}

/* A point of a cell, in halves of its edges: 1 along each axis is its centre. */
static void point_at(double vertices[CORNERS][3], const int halves[3], double point[3])
{
    point[0] = point[1] = point[2] = 0;
    for (int corner = 0; corner < CORNERS; corner++) {
        double weight = 0.125;
        for (int d = 0; d < 3; d++)
            weight *= corner >> d & 1 ? halves[d] : 2 - halves[d];
        for (int d = 0; d < 3; d++)
            point[d] += weight * (vertices[corner][d] - vertices[0][d]);
    }
}

/* The facet of a corner that crosses `axis` at `level` halves, with its area pointing up that axis. Returns
 * the flux of the position vector through it, which sums to three times a volume. */
static double measure_facet(double points[3][3][3][3], int corner, int axis, int level, double area[3])
{
    int u = (axis + 1) % 3, v = (axis + 2) % 3, at[3];
    const double *p[4];
    for (int i = 0; i < 4; i++) {
        at[axis] = level;
        at[u] = (corner >> u & 1) + i % 2;
        at[v] = (corner >> v & 1) + i / 2;
        p[i] = points[at[0]][at[1]][at[2]];
    }
    double flux = 0;
    for (int d = 0; d < 3; d++) {
        int e = (d + 1) % 3, f = (d + 2) % 3;
        area[d] = ((p[3][e] - p[0][e]) * (p[2][f] - p[1][f]) - (p[3][f] - p[0][f]) * (p[2][e] - p[1][e])) / 2;
        flux += area[d] * (p[0][d] + p[1][d] + p[2][d] + p[3][d]) / 4;
    }
    return flux;
}

void geometry_measure(double vertices[CORNERS][3], cell *measured)
{
    double points[3][3][3][3];
    for (int i = 0; i < 27; i++)
        point_at(vertices, (int[3]){i / 9, i / 3 % 3, i % 3}, points[i / 9][i / 3 % 3][i % 3]);
    for (int corner = 0; corner < CORNERS; corner++) {
        measured->volume[corner] = 0;
        for (int axis = 0; axis < 3; axis++) {
            int far = corner >> axis & 1, outward = far ? 1 : -1;
            double outer[3], inner[3];
            double flux = measure_facet(points, corner, axis, 2 * far, outer) -
                          measure_facet(points, corner, axis, 1, inner);
            measured->volume[corner] += outward * flux / 3;
            for (int d = 0; d < 3; d++) {
                measured->area[d][CORNERS * axis + corner] = outward * outer[d];
                if (corner == even_corner(corner / 2))
                    measured->area[d][OUTER + 4 * axis + corner / 2] = -outward * inner[d];
            }
        }
    }
}
