#include "alloc.h"

#include <omp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "program.h"

enum { HUGE_PAGE = 2 << 20, WORTH_THREADS = 1 << 16 };

static _Noreturn void out_of_memory(size_t count, size_t item_bytes)
{
    sd_abort("can't allocate %.0f MB; choose a smaller problem or more nodes",
             1e-6 * (double)count * (double)item_bytes);
}

static size_t bytes_of(size_t count, size_t item_bytes)
{
    if (item_bytes && count > PTRDIFF_MAX / item_bytes)
        out_of_memory(count, item_bytes);
    return SD_MAX(count * item_bytes, 1);
}

void *sd_alloc_untouched(size_t count, size_t item_bytes)
{
    size_t bytes = bytes_of(count, item_bytes);
    void *memory;
    if (posix_memalign(&memory, SD_ALIGNMENT, bytes))
        out_of_memory(count, item_bytes);
    if (bytes >= HUGE_PAGE) {
        size_t to_page = -(uintptr_t)memory % (size_t)sysconf(_SC_PAGESIZE);
        /* Only advice: the kernel's setting decides. */
        madvise((char *)memory + to_page, bytes - to_page, MADV_HUGEPAGE);
    }
    return memory;
}

void *sd_alloc(size_t count, size_t item_bytes)
{
    char *memory = sd_alloc_untouched(count, item_bytes);
    size_t bytes = count * item_bytes;
    if (bytes < WORTH_THREADS)
        return memset(memory, 0, bytes);
#pragma omp parallel
    {
        size_t thread = omp_get_thread_num(), threads = omp_get_num_threads();
        size_t first = bytes * thread / threads, end = bytes * (thread + 1) / threads;
        memset(memory + first, 0, end - first);
    }
    return memory;
}

void *sd_resize(void *memory, size_t count, size_t item_bytes)
{
    memory = realloc(memory, bytes_of(count, item_bytes));
    if (!memory)
        out_of_memory(count, item_bytes);
    return memory;
}
