/* Attributes. A callback may change any attribute, so nothing found before one is trusted after. */
#include "core/objects/attribute.h"

#include "core/base/error.h"
#include "core/base/lock.h"
#include "core/base/memory.h"
#include "core/objects/error_code.h"

#define PREDEFINED(key, kind)                                                                      \
    {                                                                                              \
        {.handle = (key), .references = 1, .predefined = true}, .target = (kind)                   \
    }

static struct keyval predefined_keys[] = {
    PREDEFINED(MPI_TAG_UB, OBJECT_COMM),
    PREDEFINED(MPI_HOST, OBJECT_COMM),
    PREDEFINED(MPI_IO, OBJECT_COMM),
    PREDEFINED(MPI_WTIME_IS_GLOBAL, OBJECT_COMM),
    PREDEFINED(MPI_UNIVERSE_SIZE, OBJECT_COMM),
    PREDEFINED(MPI_LASTUSEDCODE, OBJECT_COMM),
    PREDEFINED(MPI_APPNUM, OBJECT_COMM),
    PREDEFINED(MPI_WIN_BASE, OBJECT_WIN),
    PREDEFINED(MPI_WIN_SIZE, OBJECT_WIN),
    PREDEFINED(MPI_WIN_DISP_UNIT, OBJECT_WIN),
    PREDEFINED(MPI_WIN_CREATE_FLAVOR, OBJECT_WIN),
    PREDEFINED(MPI_WIN_MODEL, OBJECT_WIN),
};

struct object attributes_of_every_comm;

static void *value_in_c(struct attribute *attribute)
{
    if (attribute->form == ATTRIBUTE_INTEGER)
        return &attribute->integer;
    return attribute->form == ATTRIBUTE_ADDRESS ? &attribute->value : (void *)attribute->value;
}

static int copy_in_c(const struct keyval *keyval, uint32_t handle, struct attribute *attribute,
                     MPI_Aint *copy, int *flag)
{
    int key = (int)keyval->object.handle;
    void *state = keyval->extra_state;
    void *in = value_in_c(attribute);
    void *out = NULL;
    int error;
    if (keyval->target == OBJECT_COMM)
        error = ((MPI_Comm_copy_attr_function *)keyval->copy)(HANDLE_AS(MPI_Comm, handle), key,
                                                              state, in, &out, flag);
    else /* windows are never copied */
        error = ((MPI_Type_copy_attr_function *)keyval->copy)(HANDLE_AS(MPI_Datatype, handle), key,
                                                              state, in, &out, flag);
    *copy = (MPI_Aint)out;
    return error;
}

static int delete_in_c(const struct keyval *keyval, uint32_t handle, struct attribute *attribute)
{
    int key = (int)keyval->object.handle;
    void *state = keyval->extra_state;
    void *value = value_in_c(attribute);
    if (keyval->target == OBJECT_COMM)
        return ((MPI_Comm_delete_attr_function *)keyval->delete)(HANDLE_AS(MPI_Comm, handle), key,
                                                                 value, state);
    if (keyval->target == OBJECT_WIN)
        return ((MPI_Win_delete_attr_function *)keyval->delete)(HANDLE_AS(MPI_Win, handle), key,
                                                                value, state);
    return ((MPI_Type_delete_attr_function *)keyval->delete)(HANDLE_AS(MPI_Datatype, handle), key,
                                                             value, state);
}

const struct keyval_language keyval_language_c = {copy_in_c, delete_in_c, ATTRIBUTE_POINTER};

static void destroy_keyval(struct object *object)
{
    free(object);
}

int keyval_create(enum object_kind target, const struct keyval_language *language,
                  attribute_function *copy, attribute_function *delete, void *extra_state, int *key)
{
    TRY(objects_check_available());
    struct keyval *keyval = memory_allocate(sizeof *keyval);
    *keyval = (struct keyval){{0}, target, language, copy, delete, extra_state};
    object_create(&keyval->object, OBJECT_KEYVAL, destroy_keyval);
    *key = (int)keyval->object.handle;
    return MPI_SUCCESS;
}

static struct keyval *keyval_of(int key)
{
    struct keyval *keyval = handle_find(OBJECT_KEYVAL, (uint32_t)key);
    for (size_t i = 0; !keyval && i < ARRAY_LENGTH(predefined_keys); i++)
        if (predefined_keys[i].object.handle == (uint32_t)key)
            keyval = &predefined_keys[i];
    return keyval;
}

static int find_keyval(enum object_kind target, int key, struct keyval **keyval)
{
    *keyval = keyval_of(key);
    if (!*keyval)
        return handle_error(OBJECT_KEYVAL, (uint32_t)key, "keyval");
    if ((*keyval)->target != target)
        return error_raise(MPI_ERR_KEYVAL, "the attribute key was made for a %s, not for a %s",
                           object_kind_name((*keyval)->target), object_kind_name(target));
    return MPI_SUCCESS;
}

static int find_user_keyval(enum object_kind target, int key, struct keyval **keyval)
{
    TRY(find_keyval(target, key, keyval));
    if ((*keyval)->object.predefined)
        return error_raise(MPI_ERR_KEYVAL, "a predefined attribute can only be read");
    return MPI_SUCCESS;
}

int keyval_free(enum object_kind target, int *key)
{
    struct keyval *keyval;
    TRY(find_user_keyval(target, *key, &keyval));
    *key = MPI_KEYVAL_INVALID;
    if (keyval->object.holders) {
        keyval->object.holders = 0;
        object_release(&keyval->object);
    }
    return MPI_SUCCESS;
}

static struct attribute **link_to(struct object *object, const struct keyval *keyval)
{
    struct attribute **link = &object->attributes;
    while (*link && (*link)->keyval != keyval)
        link = &(*link)->next;
    return link;
}

static void put(struct object *object, struct keyval *keyval, MPI_Aint value,
                enum attribute_form form)
{
    struct attribute *attribute = *link_to(object, keyval);
    if (!attribute) {
        attribute = memory_allocate(sizeof *attribute);
        *attribute = (struct attribute){.next = object->attributes, .keyval = keyval};
        object->attributes = attribute;
        object_retain(&keyval->object);
    }
    attribute->form = form;
    attribute->value = value;
    attribute->integer = (int)value;
}

static void unlink_attribute(struct attribute **link)
{
    struct attribute *attribute = *link;
    if (!attribute)
        return;
    *link = attribute->next;
    object_release(&attribute->keyval->object);
    free(attribute);
}

static int callback_failed(const char *which, int code)
{
    return error_raise(code, "the %s callback of an attribute returned the error %d", which, code);
}

/* The caller holds a reference to the key. */
static int call_delete(struct object *object, struct keyval *keyval)
{
    const struct attribute *attribute = *link_to(object, keyval);
    if (!attribute || !keyval->delete)
        return MPI_SUCCESS;
    struct attribute snapshot = *attribute;
    uint32_t handle = object->handle;
    lock_release();
    int error = keyval->language->delete (keyval, handle, &snapshot);
    lock_acquire();
    return error ? callback_failed("delete", error) : MPI_SUCCESS;
}

static int delete_attribute(struct object *object, struct keyval *keyval)
{
    object_retain(&keyval->object);
    int error = call_delete(object, keyval);
    if (!error)
        unlink_attribute(link_to(object, keyval));
    object_release(&keyval->object);
    return error;
}

int attribute_store(struct object *object, int key, MPI_Aint value, enum attribute_form form)
{
    struct keyval *keyval;
    TRY(find_user_keyval(object->kind, key, &keyval));
    object_retain(&keyval->object);
    int error = call_delete(object, keyval);
    if (!error)
        put(object, keyval, value, form);
    object_release(&keyval->object);
    return error;
}

int attribute_find(struct object *object, int key, struct attribute **attribute)
{
    struct keyval *keyval;
    TRY(find_keyval(object->kind, key, &keyval));
    if (keyval->object.predefined && object->kind == OBJECT_COMM)
        object = &attributes_of_every_comm;
    if (key == MPI_LASTUSEDCODE)
        put(object, keyval, error_last_used_code, ATTRIBUTE_INTEGER);
    *attribute = *link_to(object, keyval);
    return MPI_SUCCESS;
}

void attribute_predefine(struct object *object, int key, MPI_Aint value, enum attribute_form form)
{
    put(object, keyval_of(key), value, form);
}

int attribute_set(struct object *object, int key, void *value)
{
    return attribute_store(object, key, (MPI_Aint)value, ATTRIBUTE_POINTER);
}

int attribute_get(struct object *object, int key, void **value, int *flag)
{
    struct attribute *attribute;
    TRY(attribute_find(object, key, &attribute));
    *flag = attribute != NULL;
    if (attribute)
        *value = value_in_c(attribute);
    return MPI_SUCCESS;
}

int attribute_delete(struct object *object, int key)
{
    struct keyval *keyval;
    TRY(find_user_keyval(object->kind, key, &keyval));
    return delete_attribute(object, keyval);
}

static int copy_attribute(struct object *from, struct object *to, struct keyval *keyval)
{
    const struct attribute *attribute = *link_to(from, keyval);
    if (!attribute || !keyval->copy)
        return MPI_SUCCESS;
    if (keyval->copy == (attribute_function *)MPI_DUP_FN) {
        put(to, keyval, attribute->value, attribute->form);
        return MPI_SUCCESS;
    }
    struct attribute snapshot = *attribute;
    uint32_t handle = from->handle;
    MPI_Aint value = 0;
    int flag = 0;
    lock_release();
    int error = keyval->language->copy(keyval, handle, &snapshot, &value, &flag);
    lock_acquire();
    if (error)
        return callback_failed("copy", error);
    if (flag)
        put(to, keyval, value, keyval->language->form);
    return MPI_SUCCESS;
}

int attributes_copy(struct object *from, struct object *to)
{
    if (!from->attributes)
        return MPI_SUCCESS;
    size_t count = 0;
    for (const struct attribute *each = from->attributes; each; each = each->next)
        count++;
    struct keyval **oldest_first = memory_zeroed(count, sizeof(struct keyval *));
    size_t position = count;
    for (const struct attribute *each = from->attributes; each; each = each->next) {
        oldest_first[--position] = each->keyval;
        object_retain(&each->keyval->object);
    }
    int error = MPI_SUCCESS;
    for (size_t i = 0; i < count; i++) {
        if (!error)
            error = copy_attribute(from, to, oldest_first[i]);
        object_release(&oldest_first[i]->object);
    }
    free(oldest_first);
    if (error && attributes_delete_all(to))
        attributes_discard(to);
    return error;
}

int attributes_delete_all(struct object *object)
{
    while (object->attributes)
        TRY(delete_attribute(object, object->attributes->keyval));
    return MPI_SUCCESS;
}

void attributes_discard(struct object *object)
{
    while (object->attributes)
        unlink_attribute(&object->attributes);
}

#ifndef MPI_ABI
int MPIR_Dup_fn(UNUSED MPI_Comm comm, UNUSED int keyval, UNUSED void *extra_state, void *value_in,
                void *value_out, int *flag)
{
    memcpy(value_out, &value_in, sizeof value_in);
    *flag = 1;
    return MPI_SUCCESS;
}
#endif
