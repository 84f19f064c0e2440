/* Handle tables and the life of an object. */
#include "core/objects/object.h"

#include "core/base/error.h"
#include "core/base/log.h"
#include "core/base/memory.h"
#include "core/objects/attribute.h"
#include "core/objects/errhandler.h"

#include <limits.h>

enum {
    KIND_SHIFT = 26,
    FIRST_USER_INDEX = 0x400,  /* past the standard ABI's predefined handles */
    INITIAL_CAPACITY = 0x4000, /* past the MPICH ABI's, whose datatypes are sparse */
    REUSE_DELAY = 256,         /* handles of a kind that are freed before an index returns */
};

static const uint32_t user_handle_mark = 0xc0000000;

/* What an unused table holds, so that a lookup need not test for one. */
static void *no_slots[1];

struct handle_table handle_tables[OBJECT_KINDS] = {[0 ... OBJECT_KINDS - 1].slots = no_slots};
const char *objects_unavailable = "before MPI_Init or MPI_Session_init";

/* Only the pages that are used ever cost anything. */
static void *initial_slots[OBJECT_KINDS][INITIAL_CAPACITY];

static const struct {
    const char *name;
    int error_class;
    const char *null_name;
    const void *null;
} kinds[OBJECT_KINDS] = {
#define KIND(name, error_class, null)                                                              \
    {                                                                                              \
        name, error_class, #null, (const void *)(uintptr_t)(null)                                  \
    }
    [OBJECT_COMM] = KIND("communicator", MPI_ERR_COMM, MPI_COMM_NULL),
    [OBJECT_GROUP] = KIND("group", MPI_ERR_GROUP, MPI_GROUP_NULL),
    [OBJECT_DATATYPE] = KIND("datatype", MPI_ERR_TYPE, MPI_DATATYPE_NULL),
    [OBJECT_OP] = KIND("operator", MPI_ERR_OP, MPI_OP_NULL),
    [OBJECT_INFO] = KIND("info object", MPI_ERR_INFO, MPI_INFO_NULL),
    [OBJECT_ERRHANDLER] = KIND("error handler", MPI_ERR_ERRHANDLER, MPI_ERRHANDLER_NULL),
    [OBJECT_SESSION] = KIND("session", MPI_ERR_SESSION, MPI_SESSION_NULL),
    [OBJECT_WIN] = KIND("window", MPI_ERR_WIN, MPI_WIN_NULL),
    [OBJECT_FILE] = KIND("file", MPI_ERR_FILE, MPI_FILE_NULL),
    [OBJECT_MESSAGE] = KIND("message", MPI_ERR_REQUEST, MPI_MESSAGE_NULL),
    [OBJECT_REQUEST] = KIND("request", MPI_ERR_REQUEST, MPI_REQUEST_NULL),
    [OBJECT_KEYVAL] = KIND("attribute key", MPI_ERR_KEYVAL, MPI_KEYVAL_INVALID),
#undef KIND
};

const char *object_kind_name(enum object_kind kind)
{
    return kinds[kind].name;
}

static bool outlives_mpi(enum object_kind kind)
{
    return kind == OBJECT_INFO || kind == OBJECT_ERRHANDLER;
}

static struct handle_table *table_of(enum object_kind kind)
{
    struct handle_table *table = &handle_tables[kind];
    if (unlikely(table->slots == no_slots)) {
        table->slots = initial_slots[kind];
        table->last_slot = INITIAL_CAPACITY - 1;
        table->used = FIRST_USER_INDEX;
    }
    return table;
}

static void grow_slots(struct handle_table *table, enum object_kind kind)
{
    if (table->last_slot == HANDLE_INDEX_MASK)
        log_fatal("more than %d %s handles are in use", HANDLE_INDEX_MASK, kinds[kind].name);
    size_t count = table->last_slot + 1;
    void **slots = memory_zeroed(2 * count, sizeof *slots);
    memcpy(slots, table->slots, count * sizeof *slots);
    if (table->slots != initial_slots[kind])
        free(table->slots);
    table->slots = slots;
    table->last_slot = 2 * table->last_slot + 1;
}

static uint32_t take_index(struct handle_table *table, enum object_kind kind)
{
    if (table->free_count > REUSE_DELAY) {
        table->free_count--;
        return table->free_indices[table->free_first++ & (table->free_capacity - 1)];
    }
    while (table->used <= table->last_slot && table->slots[table->used])
        table->used++;
    if (table->used > table->last_slot)
        grow_slots(table, kind);
    return table->used++;
}

uint32_t handle_create(enum object_kind kind, void *record)
{
    struct handle_table *table = table_of(kind);
    uint32_t index = take_index(table, kind);
    table->slots[index] = record;
    return user_handle_mark | (uint32_t)kind << KIND_SHIFT | index;
}

/* The ring is full, so two copies of it in a row keep every position's meaning. */
static void grow_free_ring(struct handle_table *table)
{
    uint32_t old = table->free_capacity;
    table->free_capacity = old ? 2 * old : 2 * REUSE_DELAY;
    table->free_indices =
        memory_resize(table->free_indices, table->free_capacity, sizeof(uint32_t));
    memcpy(table->free_indices + old, table->free_indices, old * sizeof(uint32_t));
}

void handle_destroy(enum object_kind kind, uint32_t bits)
{
    struct handle_table *table = &handle_tables[kind];
    uint32_t index = bits & HANDLE_INDEX_MASK;
    table->slots[index] = NULL;
    if (bits < user_handle_mark)
        return;
    if (table->free_count == table->free_capacity)
        grow_free_ring(table);
    uint32_t position = table->free_first + table->free_count++;
    table->free_indices[position & (table->free_capacity - 1)] = index;
}

int handle_error(enum object_kind kind, uint32_t bits, const char *parameter)
{
    int error_class = kinds[kind].error_class;
    const char *name = kinds[kind].name;
    uint32_t index = bits & HANDLE_INDEX_MASK;
    if (bits == HANDLE_BITS(kinds[kind].null))
        return error_raise(error_class, "%s is %s", parameter, kinds[kind].null_name);
    if (objects_unavailable && !outlives_mpi(kind))
        return error_raise(error_class, "%s is not usable %s", parameter, objects_unavailable);
    if (bits - index == (user_handle_mark | (uint32_t)kind << KIND_SHIFT) &&
        index >= FIRST_USER_INDEX && index < handle_tables[kind].used)
        return error_raise(error_class, "the %s passed as %s has been freed", name, parameter);
    if (kind == OBJECT_COMM &&
        (bits == HANDLE_BITS(MPI_COMM_WORLD) || bits == HANDLE_BITS(MPI_COMM_SELF)))
        return error_raise(error_class, "%s exists only between MPI_Init and MPI_Finalize",
                           bits == HANDLE_BITS(MPI_COMM_SELF) ? "MPI_COMM_SELF" : "MPI_COMM_WORLD");
    return error_raise(error_class, "%s (%#x) is not a valid %s", parameter, bits, name);
}

int objects_check_available(void)
{
    if (objects_unavailable)
        return error_raise(MPI_ERR_OTHER, "it cannot be called %s", objects_unavailable);
    return MPI_SUCCESS;
}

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
    table_of(kind)->slots[bits & HANDLE_INDEX_MASK] = object;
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
    for (uint32_t index = FIRST_USER_INDEX; index < table->used; index++) {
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
    if (!object && bits != HANDLE_BITS(kinds[kind].null))
        return handle_error(kind, bits, "the first argument");
    const char *text = object ? object->name : kinds[kind].null_name;
    *length = (int)(stpcpy(name, text ? text : "") - name);
    return MPI_SUCCESS;
}

static void empty_table(enum object_kind kind)
{
    struct handle_table *table = table_of(kind);
    if (table->slots != initial_slots[kind])
        free(table->slots);
    free(table->free_indices);
    *table = (struct handle_table){.slots = no_slots};
}

void handles_finish(void)
{
    for (enum object_kind kind = 0; kind < OBJECT_KINDS; kind++)
        if (!outlives_mpi(kind))
            empty_table(kind);
}

/* Leak checkers look after this, and other libraries' destructors may still free handles. */
__attribute__((destructor)) static void drop_free_rings(void)
{
    for (enum object_kind kind = 0; objects_unavailable && kind < OBJECT_KINDS; kind++) {
        struct handle_table *table = &handle_tables[kind];
        free(table->free_indices);
        table->free_indices = NULL;
        table->free_count = 0;
        table->free_capacity = 0;
    }
}
