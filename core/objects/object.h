/* What every MPI object starts with. Guarded by the library lock. */
#pragma once

#include "core/objects/handle.h"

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

ALWAYS_INLINE void object_retain(struct object *object)
{
    object->references++;
}

ALWAYS_INLINE void object_release(struct object *object)
{
    if (unlikely(--object->references == 0))
        object_destroy(object);
}
