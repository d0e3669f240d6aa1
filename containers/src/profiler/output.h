/* The profile's file, whose format docs/profiling.md gives. */
#pragma once

#include "interpose.h"

/* On rank 0, at the start: a bad path is reported before the run, and an older profile can't pass for this one. */
void output_open(const char *path);

/* Collective over the world. */
void output_write(void);
