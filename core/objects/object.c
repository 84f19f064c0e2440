/* The life of an object: its references, its handle and its name. */
#include "core/objects/object.h"

#include "core/base/memory.h"
#include "core/objects/attribute.h"
#include "core/objects/errhandler.h"

#include <limits.h>

void object_create(struct object *object, enum object_kind kind,
                   void (*destroy)(struct object *object))
{
    object_create_hidden(object, kind, destroy);
    object->holders = 1;
    object->handle = handle_create(kind, object);
}

void object_predefine(struct object *object, enum object_kind kind, uint32_t bits)
{
    object->handle = bits;
    object->references = INT_MAX / 2;
    object->kind = kind;
    object->predefined = true;
    handle_predefine(kind, bits, object);
}

void object_hand_out(struct object *object)
{
    if (object->predefined)
        return;
    object_retain(object);
    object->holders++;
    if (!object->handle)
        object->handle = handle_create(object->kind, object);
}

void object_take_back(struct object *object)
{
    if (object->predefined)
        return;
    if (--object->holders == 0)
        object_retire(object);
    object_release(object);
}

void object_retire(struct object *object)
{
    if (object->handle)
        handle_destroy(object->kind, object->handle);
    object->handle = 0;
    object->holders = 0;
}

void object_strip(struct object *object)
{
    if (object->attributes)
        attributes_discard(object);
    if (object->errhandler)
        object_release(&object->errhandler->object);
    object->errhandler = NULL;
    free(object->name);
    object->name = NULL;
}

void object_destroy(struct object *object)
{
    object_retire(object);
    object_strip(object);
    object->destroy(object);
}

void objects_reclaim(enum object_kind kind)
{
    const struct handle_table *table = &handle_tables[kind];
    for (uint32_t index = HANDLE_FIRST_USER_INDEX; index < table->used; index++) {
        struct object *object;
        while ((object = table->slots[index]) && !object->predefined && object->holders > 0)
            object_take_back(object);
    }
}

int object_set_name(struct object *object, const char *name)
{
    size_t length = strnlen(name, MPI_MAX_OBJECT_NAME - 1);
    while (length > 0 && name[length - 1] == ' ')
        length--;
    object->name = memory_resize(object->name, length + 1, 1);
    memcpy(object->name, name, length);
    object->name[length] = '\0';
    return MPI_SUCCESS;
}

int handle_get_name(enum object_kind kind, uint32_t bits, char *name, int *length)
{
    const struct object *object = handle_find(kind, bits);
    const char *text = object ? object->name : handle_null_name(kind, bits);
    if (!object && !text)
        return handle_error(kind, bits, "the first argument");
    *length = (int)(stpcpy(name, text ? text : "") - name);
    return MPI_SUCCESS;
}
