/* Duplicates communicators, and makes them of groups. */
#include "services/construction.h"

#include "collectives/collectives.h"
#include "core/base/memory.h"
#include "core/objects/attribute.h"
#include "services/channel.h"

static int make_copy(struct comm *comm, struct info *hints, uint64_t context, struct comm **result)
{
    struct comm *copy =
        comm_new_child(comm, comm->group, comm_is_inter(comm) ? comm->remote : NULL, context);
    copy->topology = comm->topology;
    if (copy->topology)
        object_retain(copy->topology);
    comm_set_info(copy, hints);
    int error = attributes_copy(&comm->object, &copy->object);
    if (error)
        object_take_back(&copy->object);
    else
        *result = copy;
    return error;
}

int comm_dup_with_info(struct comm *comm, struct info *hints, struct comm **copy)
{
    uint64_t context;
    TRY(coll_agree_context(comm, &context, COLL_BLOCKING));
    return make_copy(comm, hints, context, copy);
}

int comm_dup(struct comm *comm, struct comm **copy)
{
    return comm_dup_with_info(comm, NULL, copy);
}

/* A copy that waits for its context id. */
struct duplication {
    LIST_ENTRY(duplication) link;
    struct comm *copy;
    struct request *agreement;
    struct request *request; /* the user's */
};

static LIST_HEAD(, duplication) duplications;

static void finish_duplication(struct request *agreement)
{
    struct duplication *duplication = LIST_FIRST(&duplications);
    while (duplication->agreement != agreement)
        duplication = LIST_NEXT(duplication, link);
    LIST_REMOVE(duplication, link);
    struct comm *copy = duplication->copy;
    if (comm_is_inter(copy))
        copy->local->context = copy->context + CONTEXT_LOCAL;
    duplication->request->outcome.error = agreement->outcome.error;
    request_complete(duplication->request);
}

static int destroy_duplication(struct request *request)
{
    struct duplication *duplication = request->context;
    if (duplication->agreement != &request_finished)
        request_destroy(duplication->agreement);
    object_release(&duplication->copy->object);
    free(duplication);
    return MPI_SUCCESS;
}

static void describe_duplication(UNUSED const struct request *request, FILE *line)
{
    fputs("the other ranks to call MPI_Comm_idup", line);
}

static const struct request_class duplication_class = {
    .destroy = destroy_duplication,
    .describe = describe_duplication,
    .unabandonable = true,
};

int comm_idup_with_info(struct comm *comm, struct info *hints, struct comm **copy,
                        struct request **request)
{
    TRY(make_copy(comm, hints, CONTEXT_PENDING, copy));
    struct request *agreement;
    TRY(coll_agree_context(comm, &(*copy)->context, COLL_NONBLOCKING(&agreement)));
    struct duplication *duplication = memory_allocate(sizeof *duplication);
    *request = request_create(&duplication_class, &comm->object, duplication);
    *duplication = (struct duplication){.copy = *copy, .agreement = agreement, .request = *request};
    object_retain(&(*copy)->object);
    LIST_INSERT_HEAD(&duplications, duplication, link);
    if (request_is_done(agreement))
        finish_duplication(agreement);
    else
        agreement->on_complete = finish_duplication;
    return MPI_SUCCESS;
}

int comm_idup(struct comm *comm, struct comm **copy, struct request **request)
{
    return comm_idup_with_info(comm, NULL, copy, request);
}

static int check_subgroup(const struct comm *comm, const struct group *group)
{
    for (int rank = 0; group != comm->group && rank < group->size; rank++)
        if (group_rank_of(comm->group, group_peer_index(group, rank)) == MPI_UNDEFINED)
            return error_raise(MPI_ERR_GROUP, "rank %d of the group is not in the communicator",
                               rank);
    return MPI_SUCCESS;
}

/* Processes may pass disjoint groups, which can share one context id. */
int comm_create(struct comm *comm, struct group *group, struct comm **created)
{
    TRY(check_subgroup(comm, group));
    bool is_member = group->rank != MPI_UNDEFINED;
    if (comm_is_inter(comm))
        return comm_split_wide(comm, is_member ? 0 : -1, group->rank, created);
    uint64_t context;
    TRY(coll_agree_context(comm, &context, COLL_BLOCKING));
    *created = is_member ? comm_new_child(comm, group, NULL, context) : NULL;
    return MPI_SUCCESS;
}

int comm_of_first_ranks(struct comm *comm, int size, struct comm **created)
{
    if (size == comm->size)
        return comm_create(comm, comm->group, created);
    int *members = memory_zeroed(size, sizeof(int));
    for (int rank = 0; rank < size; rank++)
        members[rank] = group_peer_index(comm->group, rank);
    struct group *group = group_in_session(group_from_list(members, size), comm->group->session);
    free(members);
    int error = comm_create(comm, group, created);
    object_release(&group->object);
    return error;
}

static uint64_t agree_in_group(struct channel channel, const struct group *group)
{
    uint64_t context = context_mint();
    struct block block = {&context, sizeof context};
    channel_broadcast(channel, group, 0, &block);
    if (group->rank != 0) {
        memcpy(&context, block.data, sizeof context);
        free(block.data);
    }
    return context;
}

int comm_create_group(struct comm *comm, struct group *group, int tag, struct comm **created)
{
    TRY(check_subgroup(comm, group));
    if (group->rank != MPI_UNDEFINED)
        *created = comm_new_child(comm, group, NULL,
                                  agree_in_group(channel_in(comm, tag, CHANNEL_GROUP), group));
    return MPI_SUCCESS;
}

int comm_create_from_group(struct group *group, const char *stringtag, struct info *hints,
                           struct errhandler *handler, struct comm **created)
{
    struct channel channel;
    TRY(errhandler_check(handler, OBJECT_COMM));
    TRY(channel_named(stringtag, CHANNEL_GROUP, &channel));
    if (group->rank == MPI_UNDEFINED)
        return MPI_SUCCESS;
    *created = comm_new(group, NULL, agree_in_group(channel, group));
    errhandler_inherit(&(*created)->object, handler);
    return comm_set_info(*created, hints);
}
