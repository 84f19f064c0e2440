/* What every MPI object starts with, and the tables that turn handles into objects. A handle is an
 * index, so a stale or wild one is an error and never a crash. Guarded by the library lock. */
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

/* The first member of each object. */
struct object {
    uint32_t handle; /* 0 while the object has none */
    int references;
    int holders; /* how many of the references are the user's: the handle lasts as long as they */
    enum object_kind kind;
    bool predefined;
    void (*destroy)(struct object *object); /* runs when the last reference goes */
    struct errhandler *errhandler;          /* of a communicator, window, file or session */
    struct attribute *attributes;
    char *name;
};

/* Between a handle of either ABI and its 32 bits, which are also its Fortran value. */
#define HANDLE_BITS(handle) ((uint32_t)(uintptr_t)(handle))
#define HANDLE_AS(type, bits) ((type)(uintptr_t)(uint32_t)(bits))

/* The low bits of every handle, predefined ones too, index its table. */
enum {
    HANDLE_INDEX_MASK = (1 << 26) - 1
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
void handle_destroy(enum object_kind kind, uint32_t bits);

/* Says why handle_find failed (null, freed, never valid, MPI not started) and returns the class. */
int handle_error(enum object_kind kind, uint32_t bits, const char *parameter) COLD;

/* Sets up a zeroed object with one reference and a new handle. */
void object_create(struct object *object, enum object_kind kind,
                   void (*destroy)(struct object *object));

/* The same with no handle, for an object that the user may never see. */
static inline void object_create_hidden(struct object *object, enum object_kind kind,
                                        void (*destroy)(struct object *object))
{
    object->references = 1;
    object->kind = kind;
    object->destroy = destroy;
}

/* Adds a reference of the user's, and a handle if the object has none. */
void object_hand_out(struct object *object);

/* Drops a reference of the user's. The last one makes the handle stale. */
void object_take_back(struct object *object);

/* Sets up a static object under its predefined handle. It is never destroyed. */
void object_predefine(struct object *object, enum object_kind kind, uint32_t bits);

/* Makes the handle stale, when the user frees an object that pending work may still refer to. */
void object_retire(struct object *object);

/* Retires the handle, drops the error handler and name, and calls `destroy`. */
void object_destroy(struct object *object);

/* Drops the error handler, name and attributes, without calling any callback. */
void object_strip(struct object *object);

/* Takes back every object of a kind that the user has not freed. */
void objects_reclaim(enum object_kind kind);

/* MPI_Comm_set_name and its kin. */
int object_set_name(struct object *object, const char *name);

/* Takes a handle, because the null ones have names too. */
int handle_get_name(enum object_kind kind, uint32_t bits, char *name, int *length);
#define object_get_name(kind, handle, ...) handle_get_name(kind, HANDLE_BITS(handle), __VA_ARGS__)

/* "communicator", "window" and so on, for messages. */
const char *object_kind_name(enum object_kind kind);

/* Completes "... is not usable" while MPI is not running, and is NULL while it is. */
extern HIDDEN const char *objects_unavailable;

/* For the few calls that need MPI to be running and take no handle that would show it. */
int objects_check_available(void);

/* Empties the tables, at the very end. Info objects and error handlers outlive MPI. */
void handles_finish(void);

ALWAYS_INLINE void object_retain(struct object *object)
{
    object->references++;
}

ALWAYS_INLINE void object_release(struct object *object)
{
    if (unlikely(--object->references == 0))
        object_destroy(object);
}
