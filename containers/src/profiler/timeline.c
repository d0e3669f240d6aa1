#include "timeline.h"

#include "tables.h"

enum { EVENTS_A_RUN = 500000, MOST_A_RANK = 50000, FEWEST_A_RANK = 100 };

struct timeline timeline;

/* Not strtod, which follows the program's locale. Returns the rest of the text, or NULL. */
static const char *parse_seconds(const char *text, uint64_t *ns)
{
    int digits = 0;
    for (*ns = 0; *text >= '0' && *text <= '9' && digits < 8; text++, digits++)
        *ns = *ns * 10 + (uint64_t)(*text - '0') * 1000000000;
    if (*text == '.')
        for (uint64_t place = 100000000; *++text >= '0' && *text <= '9'; place /= 10, digits++)
            *ns += (uint64_t)(*text - '0') * place;
    return digits ? text : NULL;
}

bool timeline_configure(const char *window, int ranks)
{
    const char *rest = parse_seconds(window, &timeline.start_ns);
    if (!rest || *rest != ':' || !(rest = parse_seconds(rest + 1, &timeline.length_ns)) || *rest ||
        !timeline.length_ns)
        return false;
    int share = EVENTS_A_RUN / ranks;
    share = share < FEWEST_A_RANK ? FEWEST_A_RANK : share;
    timeline.capacity = (uint64_t)(share > MOST_A_RANK ? MOST_A_RANK : share);
    timeline.events = allocate(timeline.capacity, sizeof *timeline.events);
    return true;
}

void timeline_start(uint64_t now, double ns_per_tick)
{
    if (!timeline.events)
        return;
    timeline.origin = now;
    timeline.from = now + (uint64_t)((double)timeline.start_ns / ns_per_tick);
    timeline.until = timeline.from + (uint64_t)((double)timeline.length_ns / ns_per_tick);
}

void timeline_add(struct event event)
{
    uint64_t at = timeline.seen++;
    if (at < timeline.capacity)
        timeline.events[at] = event;
}
