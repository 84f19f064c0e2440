/* The handle tables. */
#include "core/objects/handle.h"

#include "core/base/error.h"
#include "core/base/log.h"
#include "core/base/memory.h"

enum {
    KIND_SHIFT = 26,
    INITIAL_CAPACITY = 0x4000, /* past the MPICH ABI's sparse predefined handles */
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
        table->used = HANDLE_FIRST_USER_INDEX;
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

void handle_predefine(enum object_kind kind, uint32_t bits, void *record)
{
    table_of(kind)->slots[bits & HANDLE_INDEX_MASK] = record;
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

const char *handle_null_name(enum object_kind kind, uint32_t bits)
{
    return bits == HANDLE_BITS(kinds[kind].null) ? kinds[kind].null_name : NULL;
}

int handle_error(enum object_kind kind, uint32_t bits, const char *parameter)
{
    int error_class = kinds[kind].error_class;
    const char *name = kinds[kind].name;
    uint32_t index = bits & HANDLE_INDEX_MASK;
    if (handle_null_name(kind, bits))
        return error_raise(error_class, "%s is %s", parameter, kinds[kind].null_name);
    if (objects_unavailable && !outlives_mpi(kind))
        return error_raise(error_class, "%s is not usable %s", parameter, objects_unavailable);
    if (bits - index == (user_handle_mark | (uint32_t)kind << KIND_SHIFT) &&
        index >= HANDLE_FIRST_USER_INDEX && index < handle_tables[kind].used)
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

static void empty_table(enum object_kind kind)
{
    struct handle_table *table = table_of(kind);
    if (table->slots != initial_slots[kind])
        free(table->slots);
    free(table->free_indices);
    *table = (struct handle_table){.slots = no_slots};
}

void handles_tear_down(void)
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
