#include "tree.h"

#include <limits.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>

#include "common.h"
#include "morton.h"

/* A key has three digits. */
enum { DIGIT_BITS = 10, DIGITS = 1 << DIGIT_BITS, WORTH_THREADS = 2048 };

static int groups_for(int entries)
{
    return SD_MAX((entries + FAN - 1) / FAN, 1);
}

/* Each word has a key in its upper half and the box's place in its lower. */
static void make_keys(box_list boxes, uint64_t words[], float centres[])
{
    int count = (int)boxes.count;
    float *x = centres, *y = x + count, *z = y + count, low[3] = {INFINITY, INFINITY, INFINITY}, side = 1e-6f;
    for (int i = 0; i < count; i++) {
        x[i] = box_centre(box_at(boxes, i), 0);
        y[i] = box_centre(box_at(boxes, i), 1);
        z[i] = box_centre(box_at(boxes, i), 2);
    }
    for (int d = 0; d < 3; d++) {
        const float *along = centres + (size_t)d * count;
        float least = INFINITY, most = -INFINITY;
#pragma omp simd reduction(min : least) reduction(max : most)
        for (int i = 0; i < count; i++) {
            least = SD_MIN(least, along[i]);
            most = SD_MAX(most, along[i]);
        }
        low[d] = least;
        side = SD_MAX(side, most - least);
    }
    float scale = (DIGITS - 1) / side;
#pragma omp parallel for simd if (parallel : count > WORTH_THREADS)
    for (int i = 0; i < count; i++) {
        int cell_x = (int)((x[i] - low[0]) * scale), cell_y = (int)((y[i] - low[1]) * scale);
        words[i] = sd_morton_key(cell_x, cell_y, (int)((z[i] - low[2]) * scale)) << 32 | (uint64_t)i;
    }
}

/* One stable pass of a radix sort. Each thread counts and moves its own share; `place` has a row for each. */
static void sort_by_digit(const uint64_t from[], uint64_t to[], int count, int shift, int place[][DIGITS])
{
#pragma omp parallel if (count > WORTH_THREADS)
    {
        int threads = omp_get_num_threads(), me = omp_get_thread_num(), *mine = place[me];
        int first = (int)sd_split_start(count, threads, me);
        int end = (int)sd_split_start(count, threads, me + 1);
        memset(mine, 0, sizeof *place);
        for (int i = first; i < end; i++)
            mine[from[i] >> shift & (DIGITS - 1)]++;
#pragma omp barrier
#pragma omp single
        for (int digit = 0, before = 0; digit < DIGITS; digit++)
            for (int thread = 0; thread < threads; thread++) {
                int here = place[thread][digit];
                place[thread][digit] = before;
                before += here;
            }
        for (int i = first; i < end; i++)
            to[mine[from[i] >> shift & (DIGITS - 1)]++] = from[i];
    }
}

static int *morton_order(box_list boxes)
{
    int count = (int)boxes.count, (*place)[DIGITS] = sd_alloc_untouched(sd_threads(), sizeof *place);
    uint64_t *words = sd_alloc_untouched(count, sizeof *words);
    void *spare = sd_alloc_untouched(count, 3 * sizeof(float));
    make_keys(boxes, words, spare);
    uint64_t *sorted = spare;
    sort_by_digit(words, sorted, count, 32, place);
    sort_by_digit(sorted, words, count, 32 + DIGIT_BITS, place);
    sort_by_digit(words, sorted, count, 32 + 2 * DIGIT_BITS, place);
    int *order = sd_alloc_untouched(count, sizeof(int));
    for (int i = 0; i < count; i++)
        order[i] = (int)(sorted[i] & INT_MAX);
    free(spare);
    free(words);
    free(place);
    return order;
}

static void empty(group *into)
{
    for (int lane = 0; lane < FAN; lane++) {
        for (int d = 0; d < 3; d++) {
            into->low[d][lane] = INFINITY;
            into->high[d][lane] = -INFINITY;
        }
        into->least_body[lane] = INT_MAX;
        into->most_body[lane] = -1;
    }
}

static void fill_leaves(const tree *made, box_list boxes)
{
    int count = (int)boxes.count;
#pragma omp parallel for if (count > WORTH_THREADS)
    for (int leaf = 0; leaf < made->leaves; leaf++)
        for (int lane = 0; lane < SD_MIN(FAN, count - leaf * FAN); lane++) {
            const box *one = box_at(boxes, made->item[leaf * FAN + lane]);
            group *into = &made->level[0][leaf];
            for (int d = 0; d < 3; d++) {
                into->low[d][lane] = one->low[d];
                into->high[d][lane] = one->high[d];
            }
            into->least_body[lane] = into->most_body[lane] = one->body;
        }
}

static void enclose(const group *restrict children, group *restrict parent, int lane)
{
    for (int d = 0; d < 3; d++) {
        float low = INFINITY, high = -INFINITY;
#pragma omp simd reduction(min : low) reduction(max : high)
        for (int i = 0; i < FAN; i++) {
            low = SD_MIN(low, children->low[d][i]);
            high = SD_MAX(high, children->high[d][i]);
        }
        parent->low[d][lane] = low;
        parent->high[d][lane] = high;
    }
    int least = INT_MAX, most = -1;
#pragma omp simd reduction(min : least) reduction(max : most)
    for (int i = 0; i < FAN; i++) {
        least = SD_MIN(least, children->least_body[i]);
        most = SD_MAX(most, children->most_body[i]);
    }
    parent->least_body[lane] = least;
    parent->most_body[lane] = most;
}

static group *add_level(tree *made, int groups)
{
    group *level = made->level[made->levels++] = sd_alloc_untouched(groups, sizeof(group));
    empty(&level[groups - 1]);
    return level;
}

tree tree_create(box_list boxes)
{
    if (boxes.count > INT_MAX / 2)
        sd_abort("%zu boxes are too many for one rank to search; use more ranks", boxes.count);
    tree made = {.leaves = groups_for((int)boxes.count), .item = morton_order(boxes)};
    group *below = add_level(&made, made.leaves);
    fill_leaves(&made, boxes);
    for (int entries = made.leaves; entries > 1 || made.levels < 2; entries = groups_for(entries)) {
        group *above = add_level(&made, groups_for(entries));
#pragma omp parallel for if (entries > WORTH_THREADS / FAN)
        for (int entry = 0; entry < entries; entry++)
            enclose(&below[entry], &above[entry / FAN], entry % FAN);
        below = above;
    }
    return made;
}

void tree_free(tree *boxes)
{
    while (boxes->levels)
        free(boxes->level[--boxes->levels]);
    free(boxes->item);
}
