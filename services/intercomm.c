/* Joins two groups into an intercommunicator, and merges one into an intracommunicator. */
#include "collectives/collectives.h"
#include "core/base/memory.h"
#include "services/channel.h"
#include "services/construction.h"
#include "services/groups.h"

/* What one leader tells the other, and then its own side. */
struct introduction {
    uint64_t context;
    int error; /* the leader's own, which its side must learn so as not to wait */
    int size;
    struct process_id members[];
};

static struct block introduce(const struct group *group, int error)
{
    size_t bytes = sizeof(struct introduction) + group->size * sizeof(struct process_id);
    struct introduction *own = memory_allocate(bytes);
    *own = (struct introduction){context_mint(), error, group->size};
    group_write_ids(group, own->members);
    return (struct block){own, (int64_t)bytes};
}

static struct block meet(struct channel channel, struct group *local, int other_leader)
{
    if (group_rank_of(local, other_leader) != MPI_UNDEFINED)
        return introduce(local, error_raise(MPI_ERR_RANK, "remote_leader is in the local group"));
    struct block own = introduce(local, MPI_SUCCESS);
    struct block other = channel_swap(channel, other_leader, own);
    const struct introduction *ours = own.data;
    struct introduction *theirs = other.data;
    theirs->context = ours->context < theirs->context ? ours->context : theirs->context;
    free(own.data);
    return other;
}

static int check_disjoint(struct group *local, const struct group *remote)
{
    for (int rank = 0; rank < remote->size; rank++)
        if (group_rank_of(local, group_peer_index(remote, rank)) != MPI_UNDEFINED)
            return error_raise(MPI_ERR_COMM, "rank %d of the remote group is in the local one too",
                               rank);
    return MPI_SUCCESS;
}

/* Takes over what the leader has learnt. */
static int conclude(struct channel channel, struct group *local, int leader, struct block news,
                    struct errhandler *handler, struct comm **created)
{
    channel_broadcast(channel, local, leader, &news);
    const struct introduction *theirs = news.data;
    int error = theirs->error;
    if (error && local->rank != leader)
        error_record(error, "the arguments of the local leader, rank %d, are invalid", leader);
    if (!error) {
        struct group *remote =
            group_in_session(group_from_ids(theirs->members, theirs->size), local->session);
        error = check_disjoint(local, remote);
        if (!error) {
            *created = comm_new(local, remote, theirs->context);
            errhandler_inherit(&(*created)->object, handler);
        }
        object_release(&remote->object);
    }
    free(news.data);
    return error;
}

static int check_leader(const struct group *group, int leader, const char *name)
{
    if (leader < 0 || leader >= group->size)
        return error_raise(MPI_ERR_RANK, "%s is %d, but the ranks are 0 to %d", name, leader,
                           group->size - 1);
    return MPI_SUCCESS;
}

static int check_bridge(const struct comm *bridge, int remote_leader, int tag)
{
    if (!bridge)
        return error_raise(MPI_ERR_COMM, "peer_comm is MPI_COMM_NULL, freed or invalid");
    if (tag < 0)
        return error_raise(MPI_ERR_TAG, "tag is %d; it must not be negative", tag);
    return check_leader(bridge->remote, remote_leader, "remote_leader");
}

int intercomm_create(struct comm *local, int local_leader, struct comm *bridge, int remote_leader,
                     int tag, struct comm **created)
{
    TRY(check_leader(local->group, local_leader, "local_leader"));
    struct block news = {0};
    if (local->rank == local_leader) {
        int error = check_bridge(bridge, remote_leader, tag);
        news = error ? introduce(local->group, error)
                     : meet(channel_in(bridge, tag, CHANNEL_LEADERS), local->group,
                            group_peer_index(bridge->remote, remote_leader));
    }
    return conclude(channel_in(local, 0, CHANNEL_SIDE), local->group, local_leader, news,
                    local->object.errhandler, created);
}

static int join_groups(struct group *local, int local_leader, struct group *remote,
                       int remote_leader, const char *stringtag, struct errhandler *handler,
                       struct comm **created)
{
    struct channel channel;
    TRY(channel_named(stringtag, CHANNEL_LEADERS, &channel));
    TRY(check_leader(local, local_leader, "local_leader"));
    if (local->rank == MPI_UNDEFINED)
        return error_raise(MPI_ERR_GROUP, "this process is not in local_group");
    struct block news = {0};
    if (local->rank == local_leader) {
        int error = remote ? check_leader(remote, remote_leader, "remote_leader")
                           : error_raise(MPI_ERR_GROUP, "remote_group is null, freed or invalid");
        news = error ? introduce(local, error)
                     : meet(channel, local, group_peer_index(remote, remote_leader));
    }
    channel.purpose = CHANNEL_SIDE;
    return conclude(channel, local, local_leader, news, handler, created);
}

int intercomm_create_from_groups(struct group *local, int local_leader, struct group *remote,
                                 int remote_leader, const char *stringtag, struct info *hints,
                                 struct errhandler *handler, struct comm **created)
{
    TRY(errhandler_check(handler, OBJECT_COMM));
    if (local->size == 0 || (remote && remote->size == 0))
        return MPI_SUCCESS;
    TRY(join_groups(local, local_leader, remote, remote_leader, stringtag, handler, created));
    return comm_set_info(*created, hints);
}

int intercomm_merge(struct comm *comm, int high, struct comm **merged)
{
    /* Of two sides that ask for the same place, the one with the lower id comes first. */
    struct side {
        uint64_t high;
        uint64_t context;
    } sides[2] = {{high != 0, context_mint()}};
    if (comm->rank == 0) {
        struct block other =
            channel_swap(channel_in(comm, 0, CHANNEL_SIDE), group_peer_index(comm->remote, 0),
                         (struct block){sides, sizeof *sides});
        memcpy(&sides[1], other.data, sizeof *sides);
        free(other.data);
    }
    TRY(coll_bcast(sides, sizeof sides, datatype_byte, 0, comm->local, COLL_BLOCKING));
    bool own_first =
        sides[0].high != sides[1].high ? sides[1].high : sides[0].context < sides[1].context;
    struct group *group =
        own_first ? group_join(comm->group, comm->remote) : group_join(comm->remote, comm->group);
    *merged = comm_new_child(comm, group, NULL, sides[own_first ? 0 : 1].context);
    object_release(&group->object);
    return MPI_SUCCESS;
}
