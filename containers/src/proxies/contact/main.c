/* Explicit finite elements with contact, in the manner of Presto and PRONTO3D; and the proximity search
 * alone, in the manner of phdMesh.
 *
 * Models: two walls of elastic bricks that collide; or gears that turn. Elements belong to one decomposition,
 * which is fixed, and the search to another, which follows the surfaces.
 * Stresses: many small messages to partners that change; sorting, and chasing indices.
 * Leaves out: plasticity, friction, fracture, contact of a body with itself, and bodies that span ranks. */
#include <malloc.h>

#include "common.h"
#include "gear_search.h"
#include "gears.h"
#include "walls.h"

enum { WEAK, STRONG };
enum { WALLS, GEARS };

/* Each step makes and frees its lists. If the kernel got them back, page faults would be timed too. */
static void keep_freed_memory(void)
{
#ifdef __GLIBC__
    mallopt(M_MMAP_MAX, 0);
    mallopt(M_TRIM_THRESHOLD, -1);
#endif
}

int main(int argc, char **argv)
{
    int mode = WALLS, scaling = WEAK, steps = 200;
    int bricks = 80, elements[3] = {4, 4, 8}, collisions = 1;
    int gear_count = 6, detail = 4;
    bool exhaustive = false;
    const sd_option options[] = {
        SD_CHOICE("mode", &mode, "walls|gears", "colliding walls, or only the search on turning gears"),
        SD_CHOICE("scaling", &scaling, "weak|strong", "whether bricks and gears are each rank's, or all"),
        SD_INT("steps", &steps, 1, 1000000, "time steps: of a collision, 50 to 1000"),
        SD_INT("bricks", &bricks, 1, 10000000, "walls: how many bricks"),
        SD_EXTENT("elements", elements, 3, 2, 16, "walls: the elements of a brick"),
        SD_INT("collisions", &collisions, 1, 1000000, "walls: how many times to run the collision"),
        SD_INT("gears", &gear_count, 1, 1000000, "gears: how many"),
        SD_INT("detail", &detail, 1, MAX_DETAIL, "gears: each has 192 x detail^2 faces"),
        SD_FLAG("exhaustive", &exhaustive, "gears: check each step by trying every face against every other"),
        SD_END,
    };
    sd_start(argc, argv, "contact", "Explicit finite elements with a parallel contact search", options);
    keep_freed_memory();
    int64_t copies = scaling == WEAK ? sd_ranks() : 1;
    if (mode == GEARS) {
        sd_report_name("contact-search");
        gear_search_run(copies * gear_count, detail, steps, exhaustive);
    } else
        walls_run(copies * bricks, elements, steps, collisions);
    return sd_finish();
}
