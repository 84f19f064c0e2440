/* Array sections, such as a(1:9:2), which mpi_f08 passes without making them contiguous. */
#pragma once

#include "core/objects/object.h"

#include <mpi.h>

/* How gfortran, from version 8 on, passes an array of assumed rank. */
struct descriptor {
    char *base;
    ptrdiff_t offset;
    size_t element_bytes;
    int version;
    signed char rank, type;
    short attribute;
    ptrdiff_t span; /* the bytes in one unit of a stride */
    struct {
        ptrdiff_t stride, lower, upper;
    } dimensions[];
};

/* Where an error goes. */
struct site {
    const char *function;
    enum object_kind kind;
    int handle;
    int *ierror; /* may be NULL */
};

bool section_has_gaps(const struct descriptor *section);

static inline bool is_contiguous(const struct descriptor *section)
{
    bool is_plain_vector = section->rank == 1 && section->dimensions[0].stride == 1 &&
                           section->span == (ptrdiff_t)section->element_bytes;
    return likely(is_plain_vector || section->rank == 0) || !section_has_gaps(section);
}

void *section_copy_in(const struct descriptor *section);
void section_copy_out(const struct descriptor *section, void *copy, bool was_written);

/* The elements side by side: where they are, or in a copy that section_return frees. */
static inline void *section_borrow(const struct descriptor *section)
{
    return likely(is_contiguous(section)) ? section->base : section_copy_in(section);
}

static inline void section_return(const struct descriptor *section, void *data, bool was_written)
{
    if (unlikely(data != section->base))
        section_copy_out(section, data, was_written);
}

/* Makes a committed datatype for `count` items of `type` in the section, or raises an error. */
bool section_describe(const struct descriptor *section, MPI_Count count, MPI_Datatype type,
                      MPI_Datatype *whole, struct site site);

/* Raises the error of a call that needs a contiguous buffer. */
void section_refuse(struct site site) COLD;

/* A datatype, or 0, that is freed when it goes out of scope. */
#define OWNED_TYPE __attribute__((cleanup(free_type_variable)))
static inline void free_type_variable(MPI_Datatype *type)
{
    if (unlikely(*type))
        PMPI_Type_free(type);
}
