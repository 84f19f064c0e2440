/* The tables that turn handles into objects. A handle is an index, so a stale or wild one is an
 * error and never a crash. Guarded by the library lock. */
#pragma once

#include "core/base/compiler.h"

#include <tern/abi.h>

enum object_kind {
    OBJECT_COMM,
    OBJECT_GROUP,
    OBJECT_DATATYPE,
    OBJECT_OP,
    OBJECT_INFO,
    OBJECT_ERRHANDLER,
    OBJECT_SESSION,
    OBJECT_WIN,
    OBJECT_FILE,
    OBJECT_MESSAGE,
    OBJECT_REQUEST,
    OBJECT_KEYVAL,
    OBJECT_KINDS,
};

/* Between a handle of either ABI and its 32 bits, which are also its Fortran value. */
#define HANDLE_BITS(handle) ((uint32_t)(uintptr_t)(handle))
#define HANDLE_AS(type, bits) ((type)(uintptr_t)(uint32_t)(bits))

/* The low bits of every handle, predefined ones too, index its table. */
enum {
    HANDLE_INDEX_MASK = (1 << 26) - 1,
    HANDLE_FIRST_USER_INDEX = 0x400, /* past the standard ABI's predefined handles */
};

extern HIDDEN struct handle_table {
    void **slots;       /* each points at a record that starts with its handle */
    uint32_t last_slot; /* one less than a power of two, so it is a mask */
    uint32_t used;
    uint32_t *free_indices; /* a ring of `free_capacity`, oldest first */
    uint32_t free_count;
    uint32_t free_first;
    uint32_t free_capacity;
} handle_tables[OBJECT_KINDS];

/* NULL for a null, stale or wild handle. */
ALWAYS_INLINE void *handle_find(enum object_kind kind, uint32_t bits)
{
    const struct handle_table *table = &handle_tables[kind];
    uint32_t *record = table->slots[bits & table->last_slot];
    return likely(record && *record == bits) ? record : NULL;
}

/* Enters a record in its table and returns its handle, which the caller stores at its start. */
uint32_t handle_create(enum object_kind kind, void *record);
void handle_predefine(enum object_kind kind, uint32_t bits, void *record);
void handle_destroy(enum object_kind kind, uint32_t bits);

/* "MPI_COMM_NULL" or the like, or NULL if this is not the null handle. */
const char *handle_null_name(enum object_kind kind, uint32_t bits);

/* Says why handle_find failed (null, freed, never valid, MPI not started) and returns the class. */
int handle_error(enum object_kind kind, uint32_t bits, const char *parameter) COLD;

/* "communicator", "window" and so on, for messages. */
const char *object_kind_name(enum object_kind kind);

/* Completes "... is not usable" while MPI is not running, and is NULL while it is. */
extern HIDDEN const char *objects_unavailable;

/* For the few calls that need MPI to be running and take no handle that would show it. */
int objects_check_available(void);

/* Empties the tables, at the very end. Info objects and error handlers outlive MPI. */
void handles_tear_down(void);
