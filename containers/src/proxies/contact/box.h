/* Axis-aligned bounding boxes, which are what the proximity search works on. A box may stand alone, or be the
 * first member of a larger item, such as a node or a face. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Single precision is enough to find candidates, and halves what is sent and sorted. */
typedef struct {
    float low[3], high[3];
    int body;  /* parts of one body are never paired */
    int index; /* for the owner to know the part by */
} box;

typedef struct {
    void *items; /* each begins with a box */
    size_t count, item_bytes;
} box_list;

static inline box *box_at(box_list list, size_t i)
{
    return (box *)((char *)list.items + i * list.item_bytes);
}

static inline float box_centre(const box *one, int axis)
{
    return 0.5f * (one->low[axis] + one->high[axis]);
}
