/* MPI_Pcontrol(1, "name") enters a phase and MPI_Pcontrol(-1, "name") leaves it.
 *
 * Many programs pass no name, and then the second argument is whatever a register held. It may point nowhere,
 * so it is read with care. It may point at some unrelated text, so a phase is believed only once it has been
 * left by the same name. */
#include "phases.h"

#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MAX_DEPTH = 32, MAX_SEGMENTS = 8, SMALLEST_PAGE = 4096, SURPLUS = MAX_PHASES - 1 };

struct phase phases[MAX_PHASES];
int phase_count = 1;
_Atomic int current_phase;
_Atomic uint64_t occupancy;
bool concurrent;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int stack[MAX_DEPTH], depth;
static uint64_t switched;

static struct segment {
    word start, end;
} segments[MAX_SEGMENTS];
static int segment_count;
static int probe[2] = {-1, -1};

/* The first object is the program, whose segments hold its literals and static data and never go away. */
static int note_segments(struct dl_phdr_info *program, size_t size, void *unused)
{
    (void)size, (void)unused;
    for (int i = 0; i < program->dlpi_phnum && segment_count < MAX_SEGMENTS; i++) {
        const ElfW(Phdr) *header = &program->dlpi_phdr[i];
        word start = program->dlpi_addr + header->p_vaddr;
        if (header->p_type == PT_LOAD && header->p_flags & PF_R)
            segments[segment_count++] = (struct segment){start, start + header->p_memsz};
    }
    return 1;
}

/* Through a pipe, because the kernel answers a bad address with an error and not with a signal. */
static size_t copy_through_kernel(char *text, word address)
{
    if (probe[0] < 0 && pipe2(probe, O_CLOEXEC | O_NONBLOCK) != 0)
        return 0;
    size_t copied = 0;
    while (copied < PHASE_NAME_BYTES && !memchr(text, 0, copied)) {
        size_t in_page = SMALLEST_PAGE - (address + copied) % SMALLEST_PAGE, room = PHASE_NAME_BYTES - copied;
        long count = syscall(SYS_write, probe[1], address + copied, in_page < room ? in_page : room);
        if (count <= 0 || read(probe[0], text + copied, (size_t)count) != count)
            break;
        copied += (size_t)count;
    }
    return copied;
}

__attribute__((no_sanitize_address)) static bool read_name(char *name, word address)
{
    const char *text = NULL;
    size_t readable = 0;
    for (int i = 0; i < segment_count; i++)
        if (address >= segments[i].start && address < segments[i].end) {
            text = (const char *)address;
            readable = segments[i].end - address;
        }
    if (!text && address >= SMALLEST_PAGE) {
        readable = copy_through_kernel(name, address);
        text = name;
    }
    for (size_t i = 0; i < readable && i < PHASE_NAME_BYTES; i++)
        if ((unsigned char)(name[i] = text[i]) < ' ')
            return i > 0 && name[i] == 0;
    return false;
}

static void switch_to(int phase, uint64_t now)
{
    uint64_t state = occupancy;
    while (state & INSIDE_MASK && this_thread)
        if (atomic_compare_exchange_weak(&occupancy, &state, now << INSIDE_BITS | (state & INSIDE_MASK))) {
            credit_occupancy(state, now);
            break;
        }
    phases[current_phase].ticks += now - switched;
    switched = now;
    atomic_store_explicit(&current_phase, phase, memory_order_release);
}

/* Names that find the table full share its last place. */
static int find_phase(const char *name)
{
    int phase = 1;
    while (phase < phase_count && phase < SURPLUS && strcmp(phases[phase].name, name) != 0)
        phase++;
    return phase;
}

static void enter_phase(const char *name)
{
    int phase = find_phase(name);
    if (phase == phase_count) {
        strcpy(phases[phase].name, phase == SURPLUS ? "(other phases)" : name);
        phases[phase].parent = current_phase;
        phase_count++;
    }
    if (depth == MAX_DEPTH)
        memmove(stack, stack + 1, (size_t)--depth * sizeof *stack);
    stack[depth++] = phase;
    switch_to(phase, ticks());
}

/* Also leaves whatever was entered inside it and is still open. */
static void leave_phase(const char *name)
{
    int phase = find_phase(name), at = depth - 1;
    while (at >= 0 && stack[at] != phase)
        at--;
    if (at < 0)
        return;
    phases[phase].confirmed = true;
    depth = at;
    switch_to(depth ? stack[depth - 1] : 0, ticks());
}

void phase_control(int level, word maybe_name)
{
    if (level == 0)
        return;
    char name[PHASE_NAME_BYTES];
    bool numbered = level > 1 || level < -1;
    if (numbered)
        snprintf(name, sizeof name, "phase %u", level > 0 ? (unsigned)level : -(unsigned)level);
    if (concurrent)
        pthread_mutex_lock(&lock);
    if (numbered || read_name(name, maybe_name))
        (level > 0 ? enter_phase : leave_phase)(name);
    if (concurrent)
        pthread_mutex_unlock(&lock);
}

void phases_start(uint64_t now)
{
    dl_iterate_phdr(note_segments, NULL);
    switched = now;
}

void phases_stop(uint64_t now)
{
    switch_to(0, now);
}

const char *phase_name(int phase)
{
    while (phase && !phases[phase].confirmed)
        phase = phases[phase].parent;
    return phases[phase].name;
}
