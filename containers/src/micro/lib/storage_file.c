#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "storage.h"

#ifdef MPI_MODE_CREATE /* An MPI may be built without its I/O. */

static bool mpi_did(storage_file *file, const char *call, int code)
{
    errno = EIO;
    return place_did(file->at, call, code == MPI_SUCCESS);
}

static void mpi_open(storage_file *file, const char *path, MPI_Comm comm, bool writing)
{
    int mode = writing ? MPI_MODE_WRONLY | MPI_MODE_CREATE : MPI_MODE_RDONLY;
    file->handle = SD_NEW(MPI_File, 1);
    int code = MPI_File_open(comm, path, mode, MPI_INFO_NULL, file->handle);
    file->is_open = mpi_did(file, "MPI_File_open", code);
}

static void mpi_transfer(storage_file *file, bool writing, char *buffer, int bytes, int64_t offset)
{
    MPI_File handle = *(MPI_File *)file->handle;
    MPI_Status status;
    bool all = file->api == COLLECTIVE;
    int code, done = 0;
    if (writing)
        code = (all ? MPI_File_write_at_all : MPI_File_write_at)(handle, offset, buffer, bytes, MPI_BYTE, &status);
    else
        code = (all ? MPI_File_read_at_all : MPI_File_read_at)(handle, offset, buffer, bytes, MPI_BYTE, &status);
    if (code == MPI_SUCCESS)
        MPI_Get_count(&status, MPI_BYTE, &done);
    mpi_did(file, writing ? "MPI_File_write" : "MPI_File_read", done == bytes ? code : MPI_ERR_IO);
}

static void mpi_close(storage_file *file, bool sync)
{
    if (sync)
        mpi_did(file, "MPI_File_sync", MPI_File_sync(*(MPI_File *)file->handle));
    mpi_did(file, "MPI_File_close", MPI_File_close(file->handle));
}

#else
#define mpi_open(file, path, comm, writing) ((void)(comm), errno = ENOSYS, place_did((file)->at, "MPI-IO", false))
#define mpi_transfer(...) abort()
#define mpi_close(...) abort()
#endif

storage_file file_open(place *at, const char *path, const storage_task *task, MPI_Comm comm, bool writing)
{
    storage_file file = {.at = at, .api = task->api};
    if (file.api == POSIX) {
        file.descriptor = open(path, (writing ? O_WRONLY | O_CREAT : O_RDONLY) | task->direct * O_DIRECT, 0600);
        file.is_open = place_did(at, task->direct ? "open with O_DIRECT" : "open", file.descriptor >= 0);
    } else
        mpi_open(&file, path, comm, writing);
    return file;
}

void file_transfer(storage_file *file, bool writing, char *buffer, int bytes, int64_t offset)
{
    if (file->api != POSIX) {
        mpi_transfer(file, writing, buffer, bytes, offset);
        return;
    }
    for (ssize_t done = 0, now; done < bytes; done += now) {
        errno = ENODATA; /* The file ends too soon. */
        now = writing ? pwrite(file->descriptor, buffer + done, bytes - done, offset + done)
                      : pread(file->descriptor, buffer + done, bytes - done, offset + done);
        if (!place_did(file->at, writing ? "write" : "read", now > 0))
            return;
    }
}

void file_close(storage_file *file, bool sync)
{
    if (file->is_open && file->api == POSIX) {
        place_did(file->at, "fsync", !sync || !fsync(file->descriptor));
        place_did(file->at, "close", !close(file->descriptor));
    } else if (file->is_open)
        mpi_close(file, sync);
    free(file->handle);
}
