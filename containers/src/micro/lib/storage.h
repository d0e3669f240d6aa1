/* The parts of the storage benchmark. */
#pragma once

#include <limits.h>

#include "common.h"

enum { STREAM, SHARED, RECORDS, METADATA };
enum { POSIX, MPIIO, COLLECTIVE };
enum { PRIVATE_DIRECTORIES, ONE_DIRECTORY };

typedef struct {
    int mode, api, files, directories;
    int64_t bytes, transfer;
    double seconds;
    bool direct, sync, evict;
} storage_task;

/* Both are collective. */
void measure_data(const storage_task *task);
void measure_metadata(const storage_task *task);

/* The run's own directory. */
typedef struct {
    char path[PATH_MAX - 64];
    bool is_shared; /* Every rank sees the same one. */
    int source;     /* The rank whose files this one reads... */
    int reader;     /* ...and the one that reads its own. */
    int error;      /* This rank's first, as errno... */
    const char *failed; /* ...and the call that gave it. */
} place;

/* Collective. Refuses unless each rank's bytes and files have room, or if it must be shared and is not. */
place place_create(int64_t bytes, int files, bool must_be_shared);
/* Keeps errno, if this is the first failure. Returns `succeeded`. */
bool place_did(place *at, const char *call, bool succeeded);
/* Collective. How much `source` did, given this rank's own count. */
int64_t place_count_of_source(const place *at, int64_t own);
/* Collective. Removes the directory, which must be empty, and checks that no call failed. */
void place_finish(place *at);

/* A file, through any of the three interfaces. Each call notes its failure in `at`. */
typedef struct {
    place *at;
    int api, descriptor;
    bool is_open;
    void *handle;
} storage_file;

/* With MPI-IO, these are collective over `comm`; but a transfer is so only with COLLECTIVE. */
storage_file file_open(place *at, const char *path, const storage_task *task, MPI_Comm comm, bool writing);
void file_transfer(storage_file *file, bool writing, char *buffer, int bytes, int64_t offset);
void file_close(storage_file *file, bool sync);
