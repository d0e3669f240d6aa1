#include "search.h"

#include <stdlib.h>

#include "common.h"

search search_create(box_list boxes)
{
    return (search){.cuts = bisection_create(boxes)};
}

void search_free(search *state)
{
    free(state->cuts);
    free(state->found.pairs);
}

box_list search_scatter(search *state, box_list boxes)
{
    sd_phase_begin("exchange");
    box_list here = bisection_scatter(state->cuts, boxes);
    sd_phase_end("exchange");
    state->items += here.count;
    state->bytes += here.count * here.item_bytes;
    return here;
}

box_list search_pairs(search *state, box_list boxes)
{
    box_list here = search_scatter(state, boxes);
    sd_phase_begin("search");
    overlaps_within(here, &state->found);
    pair *pairs = state->found.pairs;
    size_t kept = 0;
    for (size_t i = 0; i < state->found.count; i++)
        if (bisection_owns_pair(state->cuts, box_at(here, pairs[i].first), box_at(here, pairs[i].second)))
            pairs[kept++] = pairs[i];
    state->found.count = kept;
    sd_phase_end("search");
    return here;
}

double search_imbalance(const search *state)
{
    return sd_max((double)state->items) * sd_ranks() / sd_sum((double)state->items);
}
