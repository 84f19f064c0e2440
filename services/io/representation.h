/* Data representations: how large values are in a file, and how they are converted. Whatever asks a
 * registered one drops the library lock around the user's functions. */
#pragma once

#include "core/datatype/datatype.h"

struct representation {
    struct representation *next;
    char name[MPI_MAX_DATAREP_STRING];
    enum {
        REPRESENTATION_NATIVE,
        REPRESENTATION_EXTERNAL32,
        REPRESENTATION_REGISTERED,
    } kind;

    /* A registered one has functions of one width. Without a function, bytes move unchanged. */
    struct converter {
        MPI_Datarep_conversion_function *function;
        MPI_Datarep_conversion_function_c *large_function;
    } reader, writer;
    MPI_Datarep_extent_function *extent;
    void *extra_state;
};

int representation_register(const char *name, MPI_Datarep_conversion_function *reader,
                            MPI_Datarep_conversion_function *writer,
                            MPI_Datarep_extent_function *extent, void *extra_state);
int representation_register_large(const char *name, MPI_Datarep_conversion_function_c *reader,
                                  MPI_Datarep_conversion_function_c *writer,
                                  MPI_Datarep_extent_function *extent, void *extra_state);

int representation_find(const char *name, const struct representation **representation);

bool representation_converts(const struct representation *representation, bool writing);

/* The bytes of data that one item has in a file. */
int representation_size(const struct representation *representation, struct datatype *type,
                        int64_t *bytes);

/* A new reference to a type that places bytes in a file as `type` does in this representation. */
int representation_layout(const struct representation *representation, struct datatype *type,
                          struct datatype **layout);

/* The whole basic values at the start of a stream. */
struct prefix {
    int64_t values;
    int64_t memory_bytes;
};

int representation_measure(const struct representation *representation, struct datatype *type,
                           int64_t file_bytes, struct prefix *prefix);

/* Converts a prefix of the buffer's items from `first` on, to or from `converted`, which has room
 * for all of the last item. */
int representation_convert(const struct representation *representation, bool writing,
                           struct buffer buffer, int64_t first, struct prefix prefix,
                           void *converted);
