/* Attribute keys, and the attributes of communicators, datatypes and windows. Functions that run
 * callbacks release the lock around them. */
#pragma once

#include "core/objects/object.h"

typedef void attribute_function(void);

/* How a value was stored, which decides what another language sees. */
enum attribute_form {
    ATTRIBUTE_POINTER, /* from C */
    ATTRIBUTE_INTEGER, /* a Fortran INTEGER: C sees a pointer to an int */
    ATTRIBUTE_ADDRESS, /* a Fortran address: C sees a pointer to an MPI_Aint */
};

struct attribute {
    struct attribute *next; /* the next older */
    struct keyval *keyval;
    enum attribute_form form;
    MPI_Aint value; /* in every form */
    int integer;    /* the same, for ATTRIBUTE_INTEGER */
};

/* How one language calls a key's functions. Both run without the lock. */
struct keyval_language {
    int (*copy)(const struct keyval *keyval, uint32_t handle, struct attribute *attribute,
                MPI_Aint *copy, int *flag);
    int (*delete)(const struct keyval *keyval, uint32_t handle, struct attribute *attribute);
    enum attribute_form form; /* of the values that `copy` makes */
};

/* The handle stays valid while attributes use the key, even once the user has freed it. */
struct keyval {
    struct object object;
    enum object_kind target;
    const struct keyval_language *language;
    attribute_function *copy; /* NULL, MPI_DUP_FN or the user's */
    attribute_function *delete;
    void *extra_state;
};

extern HIDDEN const struct keyval_language keyval_language_c;

/* Holds MPI_TAG_UB and the like, which can be read from any communicator. */
extern HIDDEN struct object attributes_of_every_comm;

int keyval_create(enum object_kind target, const struct keyval_language *language,
                  attribute_function *copy, attribute_function *delete, void *extra_state,
                  int *key);
int keyval_free(enum object_kind target, int *key);

int attribute_store(struct object *object, int key, MPI_Aint value, enum attribute_form form);

/* Gives NULL if the key is valid and the object has no value for it. */
int attribute_find(struct object *object, int key, struct attribute **attribute);

/* Attaches the value of a predefined key, such as MPI_WIN_SIZE, or changes it. */
void attribute_predefine(struct object *object, int key, MPI_Aint value, enum attribute_form form);

#define keyval_create_in_c(target, copy, delete, key, extra_state)                                 \
    keyval_create(target, &keyval_language_c, (attribute_function *)(copy),                        \
                  (attribute_function *)(delete), extra_state, key)

/* The C forms. */
int attribute_set(struct object *object, int key, void *value);
int attribute_get(struct object *object, int key, void **value, int *flag);
int attribute_delete(struct object *object, int key);

/* Runs the copy callbacks. After a failure, `to` is left with no attributes. */
int attributes_copy(struct object *from, struct object *to);

/* Runs the delete callbacks, newest first, and stops at one that fails. */
int attributes_delete_all(struct object *object);

/* Frees the attributes with no callback. */
void attributes_discard(struct object *object);
