/* Named phases, which may nest (an outer one includes the inner) and need not occur on every rank.
 * sd_finish reports each one's total on the rank that spent longest in it. Entry and exit call
 * MPI_Pcontrol(1, name) and MPI_Pcontrol(-1, name), by which the profiler splits MPI time. */
#pragma once

void sd_phase_begin(const char *name);
void sd_phase_end(const char *name);

/* Brackets a small problem that checks the kernels. It is the one phase "check", and phases inside it are
 * ignored, so that a profile does not mix its messages with the timed problem's. */
void sd_trial_begin(void);
void sd_trial_end(void);

/* Forgets the time so far, such as a warm-up's. */
void sd_phases_reset(void);
/* This rank's total; sd_max of it is the slowest rank's. */
double sd_phase_seconds(const char *name);

/* sd_finish calls this. */
void sd_phases_report(void);
