/* Local operations on a communicator. */
#include "services/communicators.h"

#include "core/base/error.h"
#include "core/objects/attribute.h"
#include "core/p2p/buffered.h"

#include <string.h>

/* The standard's hints. They are kept and shown; matching is as fast without them. */
static const char *const assertions[] = {
    "mpi_assert_no_any_tag",
    "mpi_assert_no_any_source",
    "mpi_assert_exact_length",
    "mpi_assert_allow_overtaking",
    "mpi_assert_strict_persistent_collective_ordering",
};

struct comm *comm_new_child(const struct comm *parent, struct group *group, struct group *remote,
                            uint64_t context)
{
    struct comm *comm = comm_new(group, remote, context);
    errhandler_inherit(&comm->object, parent->object.errhandler);
    return comm;
}

struct comm *comm_of_ranks(int first, int size, uint64_t context)
{
    struct group *group = group_from_range(first, 1, size);
    struct comm *comm = comm_new_hidden(group, NULL, context);
    object_release(&group->object);
    return comm;
}

int comm_remote_size(struct comm *comm, int *size)
{
    *size = comm->remote_size;
    return MPI_SUCCESS;
}

int comm_test_inter(struct comm *comm, int *flag)
{
    *flag = comm_is_inter(comm);
    return MPI_SUCCESS;
}

int comm_group(struct comm *comm, struct group **group)
{
    *group = comm->group;
    object_hand_out(&comm->group->object);
    return MPI_SUCCESS;
}

int comm_remote_group(struct comm *comm, struct group **group)
{
    *group = comm->remote;
    object_hand_out(&comm->remote->object);
    return MPI_SUCCESS;
}

int comm_compare(struct comm *first, struct comm *second, int *result)
{
    int local = group_relation(first->group, second->group);
    int remote = group_relation(first->remote, second->remote);
    if (first == second)
        *result = MPI_IDENT;
    else if (local == MPI_UNEQUAL || remote == MPI_UNEQUAL)
        *result = MPI_UNEQUAL;
    else
        *result = local == MPI_IDENT && remote == MPI_IDENT ? MPI_CONGRUENT : MPI_SIMILAR;
    return MPI_SUCCESS;
}

void comm_put_hint(struct comm *comm, const char *key, const char *value)
{
    if (!comm->hints)
        comm->hints = info_new_hidden();
    info_put(comm->hints, key, value);
}

int comm_set_info(struct comm *comm, struct info *hints)
{
    for (size_t i = 0; hints && i < ARRAY_LENGTH(assertions); i++) {
        int value = info_flag(hints, assertions[i]);
        if (value >= 0)
            comm_put_hint(comm, assertions[i], value ? "true" : "false");
    }
    const char *kinds = info_lookup(hints, "mpi_assert_memory_alloc_kinds");
    if (kinds && info_supports_memory_kinds(kinds))
        comm_put_hint(comm, "mpi_assert_memory_alloc_kinds", kinds);
    return MPI_SUCCESS;
}

int comm_get_info(struct comm *comm, struct info **hints)
{
    *hints = info_new();
    for (size_t i = 0; i < ARRAY_LENGTH(assertions); i++)
        info_put(*hints, assertions[i], "false");
    info_put(*hints, "mpi_memory_alloc_kinds", INFO_MEMORY_KINDS);
    info_merge(*hints, comm->hints);
    return MPI_SUCCESS;
}

int comm_free(struct comm **comm)
{
    struct object *object = &(*comm)->object;
    if (object->predefined)
        return error_raise(MPI_ERR_COMM, "%s cannot be freed",
                           (*comm)->context == CONTEXT_OF_SELF ? "MPI_COMM_SELF"
                                                               : "MPI_COMM_WORLD");
    if (object->attributes)
        TRY(attributes_delete_all(object));
    if ((*comm)->send_buffer)
        send_buffer_release(&(*comm)->send_buffer);
    object_take_back(object);
    *comm = NULL;
    return MPI_SUCCESS;
}
