/* The profile's file, whose format docs/profiling.md gives. */
#pragma once

#include "interpose.h"

/* On rank 0, at the start, so that a bad path is reported early and an old profile can't pass for new. */
void output_open(const char *path);

/* Collective over the world. */
void output_write(void);
