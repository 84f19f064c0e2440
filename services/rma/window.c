/* Makes and frees windows, and answers questions about them. */
#include "services/rma/window.h"

#include "collectives/collectives.h"
#include "core/base/memory.h"
#include "core/objects/attribute.h"
#include "services/communicators.h"
#include "services/rma/active.h"
#include "services/rma/layout.h"
#include "services/rma/rdma.h"
#include "services/rma/serve.h"

#include <inttypes.h>

static int window_count;

int window_find_target(struct window *window, int rank, struct target **target)
{
    if (rank < 0 || rank >= window->size)
        return error_raise(MPI_ERR_RANK, "the rank is %d; the window has ranks 0 to %d", rank,
                           window->size - 1);
    *target = &window->targets[rank];
    return MPI_SUCCESS;
}

int window_agree(struct window *window, int error)
{
    int worst = error;
    TRY(coll_allreduce(MPI_IN_PLACE, &worst, 1, datatype_int, op_of(MPI_MAX), window->comm,
                       COLL_BLOCKING));
    TRY(error);
    return worst ? error_raise(worst, "another rank could not make its part of the window") : 0;
}

static void withdraw_memory(struct window *window)
{
    rdma_withdraw(&window->exposure);
    for (int i = 0; i < window->attachment_count; i++)
        rdma_withdraw(&window->attachments[i]);
}

static void destroy_window(struct object *object)
{
    struct window *window = (struct window *)object;
    withdraw_memory(window);
    if (--window_count == 0)
        rdma_tear_down();
    layout_release(window);
    object_release(&window->hints->object);
    object_release(&window->comm->object);
    free(window->attachments);
    free(window->targets);
    free(window);
}

/* Hints are kept and shown, though none changes how a window works once it is made. */
static const struct {
    const char *key;
    const char *initial;
    bool is_flag;
} known_hints[] = {
    {"no_locks", "false", true},
    {"same_size", "false", true},
    {"same_disp_unit", "false", true},
    {"accumulate_ordering", "rar,raw,war,waw", false},
    {"accumulate_ops", "same_op_no_op", false},
    {"mpi_accumulate_granularity", "0", false},
};

int window_set_info(struct window *window, struct info *hints)
{
    for (size_t i = 0; i < ARRAY_LENGTH(known_hints); i++) {
        const char *key = known_hints[i].key;
        const char *value = info_lookup(hints, key);
        if (known_hints[i].is_flag) {
            int flag = info_flag(hints, key);
            value = flag < 0 ? NULL : flag ? "true" : "false";
        }
        if (value || !info_lookup(window->hints, key))
            info_put(window->hints, key, value ? value : known_hints[i].initial);
    }
    return MPI_SUCCESS;
}

int window_get_info(struct window *window, struct info **hints)
{
    return info_dup(window->hints, hints);
}

static void take_first_hints(struct window *window, struct info *hints)
{
    window->hints = info_new_hidden();
    window_set_info(window, hints);
    info_put(window->hints, "mpi_memory_alloc_kinds", INFO_MEMORY_KINDS);
    const char *kinds = info_lookup(hints, "mpi_assert_memory_alloc_kinds");
    if (kinds && info_supports_memory_kinds(kinds))
        info_put(window->hints, "mpi_assert_memory_alloc_kinds", kinds);
    if (window->flavor == MPI_WIN_FLAVOR_SHARED)
        info_put(window->hints, "alloc_shared_noncontig",
                 info_flag(hints, "alloc_shared_noncontig") == 1 ? "true" : "false");
}

static struct window *new_window(int flavor, struct comm *comm, uint64_t context)
{
    if (window_count++ == 0)
        serve_set_up();
    struct window *window = memory_zeroed(1, sizeof *window);
    object_create(&window->object, OBJECT_WIN, destroy_window);
    window->comm = comm_new_hidden(comm->group, NULL, context);
    window->size = comm->size;
    window->flavor = flavor;
    window->targets = memory_zeroed(comm->size, sizeof *window->targets);
    TAILQ_INIT(&window->claims);
    TAILQ_INIT(&window->pending);
    return window;
}

static int check_part(const struct window *window, const void *base, struct part part)
{
    if (part.size < 0)
        return error_raise(MPI_ERR_SIZE, "size is %" PRId64 "; it must not be negative", part.size);
    if (part.disp_unit <= 0)
        return error_raise(MPI_ERR_DISP, "disp_unit is %" PRId64 "; it must be positive",
                           part.disp_unit);
    if (window->flavor == MPI_WIN_FLAVOR_CREATE && !base && part.size > 0)
        return error_raise(MPI_ERR_BASE, "base is a null pointer, but size is %" PRId64, part.size);
    return MPI_SUCCESS;
}

static int meet_members(struct window *window, void *base, struct part own, struct part *parts)
{
    TRY(coll_allgather(&own, sizeof own, datatype_byte, parts, sizeof own, datatype_byte,
                       window->comm, COLL_BLOCKING));
    for (int rank = 0; rank < window->size; rank++) {
        struct target *target = &window->targets[rank];
        *target = (struct target){.rank = rank,
                                  .size = parts[rank].size,
                                  .disp_unit = parts[rank].disp_unit,
                                  .handle = parts[rank].handle};
        TAILQ_INIT(&target->pending);
    }
    window_self(window)->memory = base;
    window_self(window)->is_mapped = window->flavor == MPI_WIN_FLAVOR_CREATE;
    return layout_share(window, parts, check_part(window, base, own));
}

static void publish_attributes(struct window *window)
{
    struct object *object = &window->object;
    const struct target *self = window_self(window);
    attribute_predefine(object, MPI_WIN_BASE, (MPI_Aint)self->memory, ATTRIBUTE_POINTER);
    attribute_predefine(object, MPI_WIN_SIZE, self->size, ATTRIBUTE_ADDRESS);
    attribute_predefine(object, MPI_WIN_DISP_UNIT, (MPI_Aint)self->disp_unit, ATTRIBUTE_INTEGER);
    attribute_predefine(object, MPI_WIN_CREATE_FLAVOR, window->flavor, ATTRIBUTE_INTEGER);
    attribute_predefine(object, MPI_WIN_MODEL, MPI_WIN_UNIFIED, ATTRIBUTE_INTEGER);
}

static int make(int flavor, void *base, int64_t size, int64_t disp_unit, struct info *hints,
                struct comm *comm, struct window **result)
{
    uint64_t context;
    TRY(coll_agree_context(comm, &context, COLL_BLOCKING));
    struct window *window = new_window(flavor, comm, context);
    take_first_hints(window, hints);
    struct part own = {size, disp_unit, layout_alignment(flavor, hints), window->object.handle};
    struct part *parts = memory_zeroed(comm->size, sizeof *parts);
    int error = meet_members(window, base, own, parts);
    free(parts);
    if (error) {
        object_take_back(&window->object);
        return error;
    }
    publish_attributes(window);
    *result = window;
    return MPI_SUCCESS;
}

int window_create(void *base, int64_t size, int64_t disp_unit, struct info *hints,
                  struct comm *comm, struct window **window)
{
    return make(MPI_WIN_FLAVOR_CREATE, base, size, disp_unit, hints, comm, window);
}

int window_allocate(int flavor, int64_t size, int64_t disp_unit, struct info *hints,
                    struct comm *comm, void **base, struct window **window)
{
    TRY(make(flavor, NULL, size, disp_unit, hints, comm, window));
    *base = window_self(*window)->memory;
    return MPI_SUCCESS;
}

int window_create_dynamic(struct info *hints, struct comm *comm, struct window **window)
{
    return make(MPI_WIN_FLAVOR_DYNAMIC, MPI_BOTTOM, 0, 1, hints, comm, window);
}

int window_free(struct window **handle)
{
    struct window *window = *handle;
    TRY(epoch_check_ended(window));
    TRY(active_check_unexposed(window));
    TRY(attributes_delete_all(&window->object));
    TRY(coll_barrier(window->comm, COLL_BLOCKING));
    withdraw_memory(window); /* now, since a request may keep the object */
    object_take_back(&window->object);
    *handle = NULL;
    return MPI_SUCCESS;
}

int window_get_group(struct window *window, struct group **group)
{
    return comm_group(window->comm, group);
}

static int first_rank_with_memory(const struct window *window)
{
    for (int rank = 0; rank < window->size; rank++) {
        if (window->targets[rank].size > 0)
            return rank;
    }
    return 0;
}

int window_shared_query(struct window *window, int rank, int64_t *size, int64_t *disp_unit,
                        void **base)
{
    if (window->flavor == MPI_WIN_FLAVOR_DYNAMIC)
        return error_raise(MPI_ERR_RMA_FLAVOR, "a dynamic window has no memory to share");
    struct target *target;
    TRY(window_find_target(window, rank == MPI_PROC_NULL ? first_rank_with_memory(window) : rank,
                           &target));
    *size = target->is_mapped ? target->size : 0;
    *disp_unit = (int64_t)target->disp_unit;
    *base = target->memory;
    return MPI_SUCCESS;
}
