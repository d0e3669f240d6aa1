#include "crystal.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_ATOMS_A_RANK = 4096 };

/* Only the group's energies are sent. */
typedef struct {
    int64_t number;
    Block t[];
} Parcel;

int64_t crystal_atom(const Crystal *crystal, int own, int site)
{
    const sd_grid *grid = &crystal->grid;
    int64_t number = 0, stride = 1;
    for (int d = 0; d < 3; own /= grid->local[d], stride *= grid->global[d], d++) {
        int at = (grid->start[d] + own % grid->local[d] + crystal->zone.step[site][d]) % grid->global[d];
        number += stride * (at < 0 ? at + grid->global[d] : at);
    }
    return number;
}

static int owner_of(const sd_grid *grid, int64_t number)
{
    int coords[SD_DIMS] = {0};
    for (int d = 0; d < 3; number /= grid->global[d++])
        coords[d] = sd_split_owner(grid->global[d], grid->ranks[d], number % grid->global[d]);
    return sd_grid_rank(grid, coords);
}

static int ascending(const void *a, const void *b)
{
    return (*(const int64_t *)a > *(const int64_t *)b) - (*(const int64_t *)a < *(const int64_t *)b);
}

/* Sorts, drops repeats, and returns how many are left. */
static int distinct(int64_t values[], int count)
{
    qsort(values, count, sizeof *values, ascending);
    int kept = 0;
    for (int i = 0; i < count; i++)
        if (!kept || values[i] != values[kept - 1])
            values[kept++] = values[i];
    return kept;
}

static int slot_of(const Crystal *crystal, int64_t number)
{
    const int64_t *found = bsearch(&number, crystal->number, crystal->held, sizeof number, ascending);
    if (!found)
        sd_abort("atom %lld lies in no zone of the rank that got it", (long long)number);
    return (int)(found - crystal->number);
}

/* Zones are symmetric: an atom is needed by the owners of the atoms in its own zone. */
static void plan_sends(Crystal *crystal)
{
    int sites = crystal->zone.sites;
    crystal->send_slot = SD_NEW(int, crystal->own * sites);
    crystal->send_rank = SD_NEW(int, crystal->own * sites);
    for (int own = 0; own < crystal->own; own++) {
        int64_t owners[MOST_SITES];
        for (int site = 0; site < sites; site++)
            owners[site] = owner_of(&crystal->grid, crystal_atom(crystal, own, site));
        for (int i = distinct(owners, sites); i--;)
            if (owners[i] != sd_rank()) {
                crystal->send_slot[crystal->sends] = slot_of(crystal, crystal_atom(crystal, own, 0));
                crystal->send_rank[crystal->sends++] = (int)owners[i];
            }
    }
}

Crystal crystal_create(const int atoms[3], bool weak, int shells)
{
    sd_grid_spec spec = {3, {atoms[0], atoms[1], atoms[2]}, weak, .periodic = {1, 1, 1}, .min_cells = 1};
    Crystal crystal = {.grid = sd_grid_create(&spec), .zone = zone_create(shells)};
    if (crystal.grid.global_cells > (int64_t)MOST_ATOMS_A_RANK * sd_ranks())
        sd_refuse("more than %d atoms per rank; lower --atoms, or use strong scaling on more ranks",
                  MOST_ATOMS_A_RANK);
    crystal.own = (int)crystal.grid.local_cells;
    int sites = crystal.zone.sites;
    crystal.number = SD_NEW(int64_t, crystal.own * sites);
    for (int i = 0; i < crystal.own * sites; i++)
        crystal.number[i] = crystal_atom(&crystal, i / sites, i % sites);
    crystal.held = distinct(crystal.number, crystal.own * sites);
    crystal.t = SD_NEW(Block, crystal.held * GROUP);
    plan_sends(&crystal);
    return crystal;
}

void crystal_free(Crystal *crystal)
{
    free(crystal->number);
    free(crystal->t);
    free(crystal->send_slot);
    free(crystal->send_rank);
}

void crystal_zone(const Crystal *crystal, int own, int energy, const Block *t[])
{
    for (int site = 0; site < crystal->zone.sites; site++)
        t[site] = &crystal->t[slot_of(crystal, crystal_atom(crystal, own, site)) * GROUP + energy];
}

void crystal_scatter(Crystal *crystal, const double complex k[], int energies)
{
    /* A t-matrix that fails to arrive then spoils the residual, and can't pass for the last group's. */
    memset(crystal->t, 0xff, (size_t)crystal->held * GROUP * sizeof(Block));
#pragma omp parallel for collapse(2)
    for (int own = 0; own < crystal->own; own++)
        for (int energy = 0; energy < energies; energy++) {
            int64_t number = crystal_atom(crystal, own, 0);
            atom_t_matrix(number, k[energy], &crystal->t[slot_of(crystal, number) * GROUP + energy]);
        }
}

void crystal_exchange(Crystal *crystal, int energies)
{
    size_t payload = energies * sizeof(Block), bytes = sizeof(Parcel) + payload, arrived;
    char *outgoing = sd_alloc_untouched(crystal->sends, bytes);
    for (int i = 0; i < crystal->sends; i++) {
        Parcel *parcel = (Parcel *)(outgoing + i * bytes);
        parcel->number = crystal->number[crystal->send_slot[i]];
        memcpy(parcel->t, &crystal->t[crystal->send_slot[i] * GROUP], payload);
    }
    char *incoming =
        sd_deliver(MPI_COMM_WORLD, outgoing, crystal->sends, bytes, crystal->send_rank, &arrived);
    for (size_t i = 0; i < arrived; i++) {
        const Parcel *parcel = (const Parcel *)(incoming + i * bytes);
        memcpy(&crystal->t[slot_of(crystal, parcel->number) * GROUP], parcel->t, payload);
    }
    free(incoming);
    free(outgoing);
}
