/* MPI's reads and writes: each finds its place in the view, and hands over to a transfer. */
#pragma once

#include "services/io/file.h"

/* What a call does is the sum of these. */
enum access {
    ACCESS_READ = 1,
    ACCESS_WRITE = 2,
    ACCESS_COLLECTIVE = 4,
    ACCESS_SHARED = 8,
    ACCESS_EXPLICIT = 16,

    ACCESS_READ_ALL = ACCESS_READ | ACCESS_COLLECTIVE,
    ACCESS_WRITE_ALL = ACCESS_WRITE | ACCESS_COLLECTIVE,
    ACCESS_READ_AT = ACCESS_READ | ACCESS_EXPLICIT,
    ACCESS_WRITE_AT = ACCESS_WRITE | ACCESS_EXPLICIT,
    ACCESS_READ_AT_ALL = ACCESS_READ_AT | ACCESS_COLLECTIVE,
    ACCESS_WRITE_AT_ALL = ACCESS_WRITE_AT | ACCESS_COLLECTIVE,
    ACCESS_READ_SHARED = ACCESS_READ | ACCESS_SHARED,
    ACCESS_WRITE_SHARED = ACCESS_WRITE | ACCESS_SHARED,
    ACCESS_READ_ORDERED = ACCESS_READ_SHARED | ACCESS_COLLECTIVE,
    ACCESS_WRITE_ORDERED = ACCESS_WRITE_SHARED | ACCESS_COLLECTIVE,
};

/* The blocking, nonblocking and split forms. `offset` matters only to an explicit access. */
int file_access_at(enum access access, struct file *file, int64_t offset, const void *buf,
                   int64_t count, struct datatype *type, MPI_Status *status);
int file_start_access_at(enum access access, struct file *file, int64_t offset, const void *buf,
                         int64_t count, struct datatype *type, struct request **request);
int file_begin_access_at(enum access access, struct file *file, int64_t offset, const void *buf,
                         int64_t count, struct datatype *type);
int file_end_access(enum access access, struct file *file, const void *buf, MPI_Status *status);

#define file_access(access, file, ...) file_access_at(access, file, 0, __VA_ARGS__)
#define file_start_access(access, file, ...) file_start_access_at(access, file, 0, __VA_ARGS__)
#define file_begin_access(access, file, ...) file_begin_access_at(access, file, 0, __VA_ARGS__)
