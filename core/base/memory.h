/* Allocation for the library's own records. These never return NULL: running out ends the job with
 * a named error. Where the user chose the size, call malloc and raise MPI_ERR_NO_MEM instead. */
#pragma once

#include "core/base/compiler.h"

#include <stdlib.h>
#include <string.h>

void *memory_allocate(size_t bytes) __attribute__((malloc, returns_nonnull));
void *memory_zeroed(size_t count, size_t size) __attribute__((malloc, returns_nonnull));
void *memory_resize(void *block, size_t count, size_t size) __attribute__((returns_nonnull));
void *memory_duplicate(const void *block, size_t bytes) __attribute__((malloc, returns_nonnull));
char *memory_string(const char *text) __attribute__((malloc, returns_nonnull));

/* Likewise for the result of a libc call that fails only for want of memory. */
void *memory_require(void *result) __attribute__((returns_nonnull));

enum {
    MEMORY_FEW_BYTES = 48,
    /* Above this memcpy uses a string instruction, which writes whole lines without fetching them.
     */
    MEMORY_STRING_BYTES = 2112,
};

/* Copies the first and the last `part` bytes, which may overlap. */
ALWAYS_INLINE void memory_copy_ends(void *to, const void *from, size_t bytes, size_t part)
{
    memcpy(to, from, part);
    memcpy((char *)to + bytes - part, (const char *)from + bytes - part, part);
}

/* memcpy without the call, for up to MEMORY_FEW_BYTES. */
ALWAYS_INLINE void memory_copy_few(void *to, const void *from, size_t bytes)
{
    if (likely(bytes - 8 <= 8)) {
        memory_copy_ends(to, from, bytes, 8);
    } else if (bytes > 16) {
        memory_copy_ends(to, from, bytes, 16);
        memcpy((char *)to + bytes / 2 - 8, (const char *)from + bytes / 2 - 8, 16);
    } else if (bytes >= 4) {
        memory_copy_ends(to, from, bytes, 4);
    } else if (bytes) {
        memory_copy_ends(to, from, bytes, 1);
        ((char *)to)[bytes / 2] = ((const char *)from)[bytes / 2];
    }
}

/* memcpy, for blocks of any size at any addresses. */
void memory_copy_many(void *to, const void *from, size_t bytes);

/* Most messages hold a few words. Takes NULL with 0 bytes. */
ALWAYS_INLINE void memory_copy(void *to, const void *from, size_t bytes)
{
    if (likely(bytes <= MEMORY_FEW_BYTES))
        memory_copy_few(to, from, bytes);
    else
        memory_copy_many(to, from, bytes);
}
