/* Allocation that never returns null. Release it with free(). */
#pragma once

#include <stddef.h>

enum { SD_ALIGNMENT = 128 };

/* Zeroed, and aligned to SD_ALIGNMENT. The threads first touch equal consecutive shares, so pages lie where
 * a static OpenMP loop will use them. Large arrays ask for transparent huge pages. */
void *sd_alloc(size_t count, size_t item_bytes);
/* The same, but not touched or zeroed: for a caller that places the pages itself. */
void *sd_alloc_untouched(size_t count, size_t item_bytes);
/* For a list that grows: keeps the contents, but not the alignment, and zeroes nothing. */
void *sd_resize(void *memory, size_t count, size_t item_bytes);

#define SD_NEW(type, count) ((type *)sd_alloc(count, sizeof(type)))
