#include "gears.h"

#include <stdlib.h>

#include "common.h"
#include "shuffle.h"

enum { DEAL = 3, MAX_NODES = (2 * MAX_DETAIL + 1) * (3 * MAX_DETAIL + 1) };

/* The rim is a sine wave about the pitch circle. The sides reach in to the hub. */
static const double PITCH_RADIUS = 8, TOOTH_HEIGHT = 0.4, HUB_RADIUS = 6, THICKNESS = 2, CLEARANCE = 0.1;
static const double RADIANS_A_STEP = 0.01;
static const float MARGIN = 0.05f;

gears gears_create(int count, int detail)
{
    gears all = {.gears = count, .in_row = (int)ceil(sqrt(count)), .teeth = count * TEETH};
    all.tooth_faces = 6 * detail * detail;
    all.first = (int)sd_split_start(all.teeth, sd_ranks(), sd_rank());
    all.count = (int)sd_split_count(all.teeth, sd_ranks(), sd_rank());
    all.around = 2 * detail + 1;
    all.across = 3 * detail + 1;
    int nodes = all.around * all.across;
    all.x = SD_NEW(float, 3 * nodes);
    all.y = all.x + nodes;
    all.z = all.y + nodes;
    for (int node = 0; node < nodes; node++) {
        /* From 0 to 1 the section runs out along one side, to 2 over the rim, and to 3 back in. */
        double section = (double)(node / all.around) / detail, outward = fmin(fmin(section, 3 - section), 1);
        double phase = M_PI * (node % all.around - detail) / detail;
        double radius = HUB_RADIUS + outward * (PITCH_RADIUS + TOOTH_HEIGHT * cos(phase) - HUB_RADIUS);
        all.x[node] = (float)(radius * cos(phase / TEETH));
        all.y[node] = (float)(radius * sin(phase / TEETH));
        all.z[node] = (float)(THICKNESS * fmin(fmax(section - 1, 0), 1));
    }
    return all;
}

void gears_free(gears *all)
{
    free(all->x);
}

int gears_tooth_dealt(const gears *all, int turn)
{
    return (int)sd_shuffled(DEAL, turn, all->teeth);
}

typedef struct {
    double axle_x, axle_y, cosine, sine;
} pose;

/* Every other gear turns backwards, and is half a tooth ahead. */
static pose pose_of(const gears *all, int tooth, int step)
{
    int column = tooth / TEETH % all->in_row, row = tooth / TEETH / all->in_row, odd = (column + row) % 2;
    double angle = 2 * M_PI / TEETH * (tooth % TEETH + 0.5 * odd) + (odd ? -step : step) * RADIANS_A_STEP;
    double spacing = 2 * PITCH_RADIUS + CLEARANCE;
    return (pose){column * spacing, row * spacing, cos(angle), sin(angle)};
}

void gears_box_tooth(const gears *all, int tooth, int step, int first_index, box boxes[])
{
    pose at = pose_of(all, tooth, step);
    float x[MAX_NODES], y[MAX_NODES], cosine = (float)at.cosine, sine = (float)at.sine;
    int around = all->around, nodes = around * all->across;
    for (int node = 0; node < nodes; node++) {
        x[node] = (float)at.axle_x + (cosine * all->x[node] - sine * all->y[node]);
        y[node] = (float)at.axle_y + (sine * all->x[node] + cosine * all->y[node]);
    }
    const float *along[3] = {x, y, all->z};
    for (int row = 0, face = 0; row < all->across - 1; row++, face += around - 1) {
#pragma omp simd
        for (int i = 0; i < around - 1; i++) {
            box *one = &boxes[face + i];
            for (int d = 0; d < 3; d++) {
                const float *near = along[d] + row * around + i, *far = near + around;
                float a = near[0], b = near[1], c = far[0], e = far[1];
                one->low[d] = SD_MIN(SD_MIN(a, b), SD_MIN(c, e)) - MARGIN;
                one->high[d] = SD_MAX(SD_MAX(a, b), SD_MAX(c, e)) + MARGIN;
            }
            one->body = tooth / TEETH;
            one->index = first_index + face + i;
        }
    }
}

/* No node of a tooth is as far as 1.6 from a point 7.2 out along it. */
bool gears_may_touch(const gears *all, int tooth, int other, int step)
{
    pose a = pose_of(all, tooth, step), b = pose_of(all, other, step);
    double out = (HUB_RADIUS + PITCH_RADIUS + TOOTH_HEIGHT) / 2, reach = 2 * (1.6 + MARGIN);
    return fabs(a.axle_x - b.axle_x + out * (a.cosine - b.cosine)) < reach &&
           fabs(a.axle_y - b.axle_y + out * (a.sine - b.sine)) < reach;
}
