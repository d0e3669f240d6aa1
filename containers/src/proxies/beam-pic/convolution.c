/* The transforms go along x, then y, then z. Each axis is padded to twice its length only when its turn
 * comes, so lines that are all zeros are neither transformed nor sent. The charge is real, so its spectrum is
 * symmetric, and only the wave numbers kx from 0 to nx are kept. In the transforms along y and z, consecutive
 * kx fill the lanes of a vector. */
#include "convolution.h"

#include <omp.h>
#include <stdlib.h>

#include "fft.h"
#include "green.h"

enum { X, Y, Z };

typedef sd_fft_point Point;

/* Doubles by kx, real or imaginary part, y and z. Rows of kx are padded to whole vectors. */
typedef struct {
    sd_box box;
    double *values;
} Pencils;

struct Convolution {
    const Mesh *mesh;
    sd_fft *fft[3];
    Pencils along[3];           /* each whole along that axis */
    sd_transpose *transpose[3]; /* into the pencils along y and z; none if those are the ones before */
    int vectors;                /* in a row of this rank's kx */
    vector *green;              /* its transform, which is real and even: by kz from 0 to nz, kx and ky */
    Point *work;                /* for each thread, two lines */
    int longest;                /* line */
};

static Point *own_work(const Convolution *c)
{
    return c->work + 2 * c->longest * omp_get_thread_num();
}

/* Fills the second half of a line: with zeros for a charge, or its mirror image for the Green function. */
static Point *transform_doubled(const Convolution *c, int axis, Point *line, bool mirrored)
{
    int n = c->mesh->grid.global[axis];
    line[n] = (Point){0};
    for (int j = 1; j < n; j++)
        line[n + j] = mirrored ? line[n - j] : (Point){0};
    return sd_fft_lanes(c->fft[axis], SD_FORWARD, line, line + c->longest);
}

/* Two real lines share a complex transform. Entry 2 * lane + part is one of them, in either layout; past the
 * block's last line, that one is repeated. */
typedef struct {
    ptrdiff_t in_mesh[2 * LANES];
    double *in_pencils[2 * LANES];
} Bundle;

static Bundle bundle_at(const Convolution *c, int first)
{
    const int *local = c->mesh->grid.local;
    const ptrdiff_t *stride = c->along[X].box.stride;
    Bundle bundle;
    for (int i = 0; i < 2 * LANES; i++) {
        int line = SD_MIN(first + i, local[Y] * local[Z] - 1), j = line % local[Y], k = line / local[Y];
        bundle.in_mesh[i] = sd_halo_index(&c->mesh->halo, 0, j, k);
        bundle.in_pencils[i] = c->along[X].values + j * stride[2] + k * stride[3];
    }
    return bundle;
}

static void forward_x(const Convolution *c, const double *real, bool mirrored)
{
    const int *local = c->mesh->grid.local, n = local[X];
    ptrdiff_t im = c->along[X].box.stride[1];
#pragma omp parallel for
    for (int first = 0; first < local[Y] * local[Z]; first += 2 * LANES) {
        Bundle bundle = bundle_at(c, first);
        Point *line = own_work(c);
        for (int lane = 0; lane < LANES; lane++)
            for (int i = 0; i < n; i++) {
                line[i].re[lane] = real[bundle.in_mesh[2 * lane] + i];
                line[i].im[lane] = real[bundle.in_mesh[2 * lane + 1] + i];
            }
        line = transform_doubled(c, X, line, mirrored);
        for (int k = 0; k <= n; k++) {
            Point up = line[k], down = line[k ? 2 * n - k : 0];
            Point a = {(up.re + down.re) / 2, (up.im - down.im) / 2};
            Point b = {(up.im + down.im) / 2, (down.re - up.re) / 2};
            for (int lane = 0; lane < LANES; lane++) {
                double *to_a = bundle.in_pencils[2 * lane] + k, *to_b = bundle.in_pencils[2 * lane + 1] + k;
                to_a[0] = a.re[lane];
                to_a[im] = a.im[lane];
                to_b[0] = b.re[lane];
                to_b[im] = b.im[lane];
            }
        }
    }
}

INLINE vector across(double *const lines[], ptrdiff_t at)
{
    vector all = {0};
    for (int lane = 0; lane < LANES; lane++)
        all[lane] = lines[2 * lane][at];
    return all;
}

static void backward_x(const Convolution *c, double factor, double *real)
{
    const int *local = c->mesh->grid.local, n = local[X];
    ptrdiff_t im = c->along[X].box.stride[1];
#pragma omp parallel for
    for (int first = 0; first < local[Y] * local[Z]; first += 2 * LANES) {
        Bundle bundle = bundle_at(c, first);
        Point *line = own_work(c);
        for (int k = 0; k <= n; k++) {
            Point a = {across(bundle.in_pencils, k), across(bundle.in_pencils, k + im)};
            Point b = {across(bundle.in_pencils + 1, k), across(bundle.in_pencils + 1, k + im)};
            line[k ? 2 * n - k : 0] = (Point){a.re + b.im, b.re - a.im};
            line[k] = (Point){a.re - b.im, b.re + a.im};
        }
        line = sd_fft_lanes(c->fft[X], SD_BACKWARD, line, line + c->longest);
        for (int lane = 0; lane < LANES; lane++)
            for (int i = 0; i < n; i++) {
                real[bundle.in_mesh[2 * lane] + i] = factor * line[i].re[lane];
                real[bundle.in_mesh[2 * lane + 1] + i] = factor * line[i].im[lane];
            }
    }
}

/* The lines along y or z are numbered by vector of kx, then by the other of those axes. */
static int line_count(const Convolution *c, int axis)
{
    return c->vectors * c->along[axis].box.cells[axis == Y ? 3 : 2];
}

/* Copies the first `count` points of a line out of its pencils, or back. */
INLINE void copy_line(const Convolution *c, int axis, int index, Point *line, int count, bool back)
{
    const ptrdiff_t *stride = c->along[axis].box.stride, im = stride[1], step = stride[axis + 1];
    double *at = c->along[axis].values + index % c->vectors * LANES;
    at += index / c->vectors * stride[axis == Y ? 3 : 2];
    for (int j = 0; j < count; j++, at += step)
        if (back) {
            *(vector *)at = line[j].re;
            *(vector *)(at + im) = line[j].im;
        } else {
            line[j] = (Point){*(vector *)at, *(vector *)(at + im)};
            __builtin_prefetch(at + 2 * LANES);
            __builtin_prefetch(at + im + 2 * LANES);
        }
}

static Point *forward_line(const Convolution *c, int axis, int index, bool mirrored)
{
    copy_line(c, axis, index, own_work(c), c->mesh->grid.global[axis], false);
    return transform_doubled(c, axis, own_work(c), mirrored);
}

/* `line` is either of the thread's two. */
static void backward_line(const Convolution *c, int axis, int index, Point *line)
{
    Point *other = line == own_work(c) ? line + c->longest : own_work(c);
    line = sd_fft_lanes(c->fft[axis], SD_BACKWARD, line, other);
    copy_line(c, axis, index, line, c->mesh->grid.global[axis], true);
}

static void transpose(const Convolution *c, int axis, sd_fft_direction direction)
{
    if (!c->transpose[axis])
        return;
    sd_phase_begin("transpose");
    if (direction == SD_FORWARD)
        sd_transpose_forward(c->transpose[axis], c->along[axis - 1].values, c->along[axis].values);
    else
        sd_transpose_backward(c->transpose[axis], c->along[axis].values, c->along[axis - 1].values);
    sd_phase_end("transpose");
}

static void forward_xy(const Convolution *c, const double *real, bool mirrored)
{
    forward_x(c, real, mirrored);
    transpose(c, Y, SD_FORWARD);
#pragma omp parallel for
    for (int index = 0; index < line_count(c, Y); index++)
        copy_line(c, Y, index, forward_line(c, Y, index, mirrored), 2 * c->mesh->grid.global[Y], true);
    transpose(c, Z, SD_FORWARD);
}

void convolve(const Convolution *c, const double *charge, double factor, double *potential)
{
    const int *n = c->mesh->grid.global;
    forward_xy(c, charge, false);
#pragma omp parallel for
    for (int index = 0; index < line_count(c, Z); index++) {
        Point *line = forward_line(c, Z, index, false);
        const vector *green = c->green + (size_t)index * (n[Z] + 1);
        for (int k = 0; k < 2 * n[Z]; k++) {
            line[k].re *= green[SD_MIN(k, 2 * n[Z] - k)];
            line[k].im *= green[SD_MIN(k, 2 * n[Z] - k)];
        }
        backward_line(c, Z, index, line);
    }
    transpose(c, Z, SD_BACKWARD);
#pragma omp parallel for
    for (int index = 0; index < line_count(c, Y); index++) {
        copy_line(c, Y, index, own_work(c), 2 * n[Y], false);
        backward_line(c, Y, index, own_work(c));
    }
    transpose(c, Y, SD_BACKWARD);
    backward_x(c, factor / (8 * (double)c->mesh->grid.global_cells), potential);
}

static void transform_green(Convolution *c)
{
    const sd_grid *grid = &c->mesh->grid;
    double *green = SD_NEW(double, c->mesh->halo.cells);
#pragma omp parallel for collapse(2)
    for (int k = 0; k < grid->local[Z]; k++)
        for (int j = 0; j < grid->local[Y]; j++)
            for (int i = 0; i < grid->local[X]; i++)
                green[sd_halo_index(&c->mesh->halo, i, j, k)] =
                    green_function(i, grid->start[Y] + j, grid->start[Z] + k);
    forward_xy(c, green, true);
    free(green);
    size_t kept = grid->global[Z] + 1;
    c->green = SD_NEW(vector, line_count(c, Z) * kept);
#pragma omp parallel for
    for (int index = 0; index < line_count(c, Z); index++) {
        const Point *line = forward_line(c, Z, index, true);
        for (size_t k = 0; k < kept; k++)
            c->green[index * kept + k] = line[k].re;
    }
}

static Pencils pencils_create(sd_box box)
{
    box.stride[0] = 1;
    box.stride[1] = (box.cells[0] + LANES - 1) / LANES * LANES;
    box.stride[2] = 2 * box.stride[1];
    /* The extra vectors keep a line along z from crowding into a few sets of the cache. */
    box.stride[3] = box.stride[2] * box.cells[2] + 2 * LANES;
    return (Pencils){box, SD_NEW(double, box.stride[3] * box.cells[3] + 2 * LANES)};
}

/* This rank's even share of one of the box's axes, among the ranks in line along the mesh's `axis`. */
static sd_box shared(sd_box box, int box_axis, const sd_grid *grid, int axis)
{
    box.start[box_axis] = (int)sd_split_start(box.cells[box_axis], grid->ranks[axis], grid->coords[axis]);
    box.cells[box_axis] = (int)sd_split_count(box.cells[box_axis], grid->ranks[axis], grid->coords[axis]);
    return box;
}

static void plan_pencils(Convolution *c)
{
    const sd_grid *grid = &c->mesh->grid;
    const int *n = grid->global;
    sd_box x = {.start = {0, 0, grid->start[Y], grid->start[Z]},
                .cells = {n[X] + 1, 2, grid->local[Y], grid->local[Z]}};
    sd_box y = shared(x, 0, grid, Y);
    y.start[2] = 0;
    y.cells[2] = 2 * n[Y];
    sd_box z = shared(y, 2, grid, Z);
    z.start[3] = 0;
    z.cells[3] = n[Z];
    c->along[Y] = pencils_create(y);
    c->along[X] = grid->ranks[Y] > 1 ? pencils_create(x) : c->along[Y];
    c->along[Z] = grid->ranks[Z] > 1 ? pencils_create(z) : c->along[Y];
    c->vectors = (int)c->along[Y].box.stride[1] / LANES;
    for (int d = Y; d <= Z; d++)
        if (grid->ranks[d] > 1)
            c->transpose[d] = sd_transpose_create(c->mesh->line[d], 4, &c->along[d - 1].box, &c->along[d].box,
                                                  sizeof(double));
}

Convolution *convolution_create(const Mesh *mesh)
{
    Convolution *c = SD_NEW(Convolution, 1);
    c->mesh = mesh;
    for (int d = X; d <= Z; d++) {
        c->fft[d] = sd_fft_create(2 * mesh->grid.global[d]);
        c->longest = SD_MAX(c->longest, 2 * mesh->grid.global[d] + 8); /* the two lines' sets then differ */
    }
    c->work = SD_NEW(Point, 2 * c->longest * sd_threads());
    plan_pencils(c);
    transform_green(c);
    return c;
}

void convolution_free(Convolution *c)
{
    for (int d = X; d <= Z; d++) {
        sd_fft_free(c->fft[d]);
        if (c->transpose[d])
            sd_transpose_free(c->transpose[d]);
        if (d == Y || c->mesh->grid.ranks[d == X ? Y : Z] > 1)
            free(c->along[d].values);
    }
    free(c->green);
    free(c->work);
    free(c);
}
