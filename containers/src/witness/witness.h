/* The witness is preloaded into every rank, and tells the node's collector what the rank really is.
 *
 * It acts when MPI starts and when it ends, never between, and sends no message: so it costs a timing
 * nothing, and can testify about ranks that never found each other. */
#ifndef WITNESS_H
#define WITNESS_H

#include <stdio.h>

/* Each writes JSON members, every one with a comma before it. */
void put_text(FILE *out, const char *key, const char *text);
void put_process(FILE *out);
void put_fabric(FILE *out);
void put_malloc_trial(FILE *out);

#endif
