/* A file system that spoils each rank's third transfer. FLIP names a byte of it to change as it is read,
 * MISPLACE reads it from so far back, and FULL refuses to write it. */
#define _GNU_SOURCE
#include <errno.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { TRANSFER = 65536 };

ssize_t pread(int file, void *buffer, size_t bytes, off_t offset)
{
    static int count;
    int spoils = bytes == TRANSFER && ++count == 3;
    offset -= spoils && getenv("MISPLACE") ? atoi(getenv("MISPLACE")) : 0;
    ssize_t done = syscall(SYS_pread64, file, buffer, bytes, offset);
    if (spoils && getenv("FLIP"))
        ((char *)buffer)[atoi(getenv("FLIP"))] ^= 1;
    return done;
}

ssize_t pwrite(int file, const void *buffer, size_t bytes, off_t offset)
{
    static int count;
    if (bytes != TRANSFER || ++count != 3 || !getenv("FULL"))
        return syscall(SYS_pwrite64, file, buffer, bytes, offset);
    errno = ENOSPC;
    return -1;
}
