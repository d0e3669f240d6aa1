#include "phases.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "report.h"

enum { PHASES = 64, NAME = 48 };

typedef struct {
    char name[NAME];
    double seconds, began;
    bool open, unreported;
} phase;

static phase phases[PHASES];
static int phase_count;
static bool in_trial;
static double timed_until;

static phase *find(const char *name)
{
    for (int i = 0; i < phase_count; i++)
        if (!strcmp(phases[i].name, name))
            return &phases[i];
    return NULL;
}

void sd_phase_begin(const char *name)
{
    if (in_trial)
        return;
    phase *entered = find(name);
    if (!entered) {
        if (phase_count == PHASES || strlen(name) >= NAME)
            sd_abort("the phase '%s' is one too many, or its name is too long", name);
        entered = &phases[phase_count++];
        strcpy(entered->name, name);
    }
    if (entered->open)
        sd_abort("the phase '%s' begins inside itself", name);
    MPI_Pcontrol(1, entered->name);
    entered->open = true;
    entered->began = sd_now();
}

void sd_phase_end(const char *name)
{
    if (in_trial)
        return;
    double now = sd_now();
    phase *left = find(name);
    if (!left || !left->open)
        sd_abort("the phase '%s' ends without having begun", name);
    left->seconds += now - left->began;
    timed_until = now;
    left->open = false;
    left->unreported = true;
    MPI_Pcontrol(-1, left->name);
}

void sd_trial_begin(void)
{
    sd_phase_begin("check");
    in_trial = true;
}

void sd_trial_end(void)
{
    double before = timed_until;
    in_trial = false;
    sd_phase_end("check");
    timed_until = before;
}

void sd_phases_reset(void)
{
    for (int i = 0; i < phase_count; i++) {
        phases[i].seconds = 0;
        phases[i].began = sd_now();
        phases[i].unreported = false;
    }
}

double sd_phase_seconds(const char *name)
{
    const phase *found = find(name);
    return found ? found->seconds : 0;
}

/* Tells the node's collector when the timed part ended, so that it can count that part's energy. */
static void mark_timed_end(void)
{
    const char *directory = getenv("SHAKEDOWN_WITNESS");
    char path[PATH_MAX];
    if (!(directory && timed_until))
        return;
    snprintf(path, sizeof path, "%s/timed.%d", directory, sd_rank());
    FILE *mark = fopen(path, "w");
    if (mark) {
        fprintf(mark, "%.6f\n", timed_until);
        fclose(mark);
    }
}

/* Ranks may know different phases, so the lowest that still has one names the next. */
void sd_phases_report(void)
{
    mark_timed_end();
    for (int next = 0;;) {
        while (next < phase_count && !phases[next].unreported)
            next++;
        int speaker = next < phase_count ? sd_rank() : INT_MAX;
        MPI_Allreduce(MPI_IN_PLACE, &speaker, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
        if (speaker == INT_MAX)
            return;
        char name[NAME];
        if (speaker == sd_rank())
            memcpy(name, phases[next].name, NAME);
        MPI_Bcast(name, NAME, MPI_CHAR, speaker, MPI_COMM_WORLD);
        phase *mine = find(name);
        if (mine)
            mine->unreported = false;
        sd_report_phase(name, sd_max(sd_phase_seconds(name)));
    }
}
