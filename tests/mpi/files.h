/* Scratch files for the tests of MPI-IO, and plain system calls to check them with. */
#pragma once

#include "harness.h"

#include <fcntl.h>
#include <unistd.h>

static char path[512];

/* Collective. Sets `path` to a new, empty file. */
static inline void create_scratch(void)
{
    if (rank == 0) {
        const char *directory = getenv("TMPDIR");
        snprintf(path, sizeof path, "%s/tern-io-XXXXXX", directory ? directory : "/tmp");
        CHECK_EQUAL(close(mkstemp(path)), 0);
    }
    MPI_Bcast(path, sizeof path, MPI_CHAR, 0, MPI_COMM_WORLD);
}

/* Errors on the file are fatal, and closing it deletes it. */
static inline MPI_File open_scratch(int amode)
{
    MPI_File file;
    create_scratch();
    CHECK_ERROR(
        MPI_File_open(MPI_COMM_WORLD, path, amode | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file),
        MPI_SUCCESS);
    MPI_File_set_errhandler(file, MPI_ERRORS_ARE_FATAL);
    return file;
}

/* Collective. Returns how many bytes there were. */
static inline long read_scratch(void *data, size_t bytes, off_t offset)
{
    MPI_Barrier(MPI_COMM_WORLD);
    int fd = open(path, O_RDONLY);
    long done = pread(fd, data, bytes, offset);
    close(fd);
    MPI_Barrier(MPI_COMM_WORLD);
    return done;
}

/* Collective. Replaces the contents with rank 0's data. */
static inline void fill_scratch(const void *data, size_t bytes)
{
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0) {
        int fd = open(path, O_WRONLY);
        CHECK_EQUAL(pwrite(fd, data, bytes, 0), bytes);
        CHECK_EQUAL(ftruncate(fd, (off_t)bytes), 0);
        close(fd);
    }
    MPI_Barrier(MPI_COMM_WORLD);
}

static inline void set_hint(MPI_File file, const char *key, const char *value)
{
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, key, value);
    MPI_File_set_info(file, info);
    MPI_Info_free(&info);
}

/* A view in which the ranks take turns with `length` items each. */
static inline void interleave(MPI_File file, MPI_Offset displacement, int length,
                              MPI_Datatype etype, const char *datarep)
{
    MPI_Datatype filetype;
    MPI_Type_create_subarray(1, (int[]){length * size}, &length, (int[]){length * rank},
                             MPI_ORDER_C, etype, &filetype);
    MPI_Type_commit(&filetype);
    MPI_File_set_view(file, displacement, etype, filetype, datarep, MPI_INFO_NULL);
    MPI_Type_free(&filetype);
}

static inline int elements_of(const MPI_Status *status, MPI_Datatype type)
{
    int count;
    MPI_Get_elements(status, type, &count);
    return count;
}
