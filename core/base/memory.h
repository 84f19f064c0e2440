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

/* memcpy without the call for the few words that most messages hold. Takes NULL with 0 bytes. */
ALWAYS_INLINE void memory_copy(void *to, const void *from, size_t bytes)
{
    if (likely(bytes - 8 <= 8)) {
        memcpy(to, from, 8);
        memcpy((char *)to + bytes - 8, (const char *)from + bytes - 8, 8);
    } else if (bytes - 4 < 4) {
        memcpy(to, from, 4);
        memcpy((char *)to + bytes - 4, (const char *)from + bytes - 4, 4);
    } else if (bytes) {
        memcpy(to, from, bytes);
    }
}
