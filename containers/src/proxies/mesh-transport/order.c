#include "order.h"

#include <stdlib.h>

enum { PLACED = -1 };

typedef struct {
    double depth;
    int cell;
} station;

static int by_depth(const void *a, const void *b)
{
    const station *one = a, *other = b;
    return one->depth == other->depth ? one->cell - other->cell : one->depth < other->depth ? -1 : 1;
}

static station *upstream_first(const mesh *part, const double direction[3])
{
    station *stations = SD_NEW(station, part->cells);
    for (int number = 0; number < part->cells; number++) {
        stations[number].cell = number;
        for (int corner = 0; corner < CORNERS; corner++)
            for (int d = 0; d < 3; d++)
                stations[number].depth += direction[d] * part->vertex[CORNERS * number + corner][d];
    }
    qsort(stations, part->cells, sizeof(station), by_depth);
    return stations;
}

/* Kahn's algorithm. Cells that are ready wait on a stack, so that most are solved just after one that feeds
 * them. When none is, the one furthest upstream goes, whose missing inflows are the most glancing. */
order order_create(const mesh *part, const double direction[3])
{
    order made = {.cells = SD_NEW(int, part->cells)};
    int *waiting = SD_NEW(int, part->cells), *ready = SD_NEW(int, part->cells), ready_count = 0;
    bool *lagged = SD_NEW(bool, part->corners);
    station *stations = upstream_first(part, direction), *furthest = stations;
    for (int number = 0; number < part->cells; number++) {
        const cell *one = &part->cell[number];
        for (int facet = 0; facet < OUTER; facet++)
            waiting[number] += one->beyond[facet] < part->corners && flow_through(one, facet, direction) < 0;
        if (!waiting[number])
            ready[ready_count++] = number;
    }
    for (int placed = 0; placed < part->cells; placed++) {
        while (waiting[furthest->cell] == PLACED)
            furthest++;
        int number = made.cells[placed] = ready_count ? ready[--ready_count] : furthest->cell;
        const cell *one = &part->cell[number];
        waiting[number] = PLACED;
        for (int facet = 0; facet < OUTER; facet++) {
            int row = one->beyond[facet];
            if (row >= part->corners || waiting[row / CORNERS] == PLACED)
                continue;
            double flow = flow_through(one, facet, direction);
            if (flow > 0 && --waiting[row / CORNERS] == 0)
                ready[ready_count++] = row / CORNERS;
            if (flow < 0 && !lagged[row]) {
                lagged[row] = true;
                made.lagged_count++;
            }
        }
    }
    made.lagged_rows = SD_NEW(int, made.lagged_count);
    for (int row = 0, found = 0; row < part->corners; row++)
        if (lagged[row])
            made.lagged_rows[found++] = row;
    free(stations);
    free(lagged);
    free(ready);
    free(waiting);
    return made;
}

void order_free(order *sequence)
{
    free(sequence->cells);
    free(sequence->lagged_rows);
}
