/* Joins two groups into an intercommunicator, and merges one into an intracommunicator. */
#include "collectives/collectives.h"
#include "core/base/memory.h"
#include "services/construction.h"
#include "services/groups.h"
#include "services/meeting.h"

/* Leaders that can already reach each other. */
struct bridge {
    struct liaison liaison;
    struct channel channel;
    int other_leader;
};

static int swap_over_bridge(struct liaison *liaison, struct block own, struct block *other)
{
    const struct bridge *bridge = CONTAINER_OF(liaison, struct bridge, liaison);
    *other = channel_swap(bridge->channel, bridge->other_leader, own);
    return MPI_SUCCESS;
}

static int find_leader(struct group *local, const struct group *group, int rank, int *peer_index)
{
    TRY(meeting_check_rank(group, rank, "remote_leader", MPI_ERR_RANK));
    *peer_index = group_peer_index(group, rank);
    if (group_rank_of(local, *peer_index) != MPI_UNDEFINED)
        return error_raise(MPI_ERR_RANK, "remote_leader is in the local group");
    return MPI_SUCCESS;
}

static int build_bridge(struct bridge *bridge, struct group *local, const struct comm *peer_comm,
                        int remote_leader, int tag)
{
    if (!peer_comm)
        return error_raise(MPI_ERR_COMM, "peer_comm is MPI_COMM_NULL, freed or invalid");
    if (tag < 0)
        return error_raise(MPI_ERR_TAG, "tag is %d; it must not be negative", tag);
    bridge->channel = channel_in(peer_comm, tag, CHANNEL_LEADERS);
    return find_leader(local, peer_comm->remote, remote_leader, &bridge->other_leader);
}

int intercomm_create(struct comm *local, int local_leader, struct comm *peer_comm,
                     int remote_leader, int tag, struct comm **created)
{
    TRY(meeting_check_rank(local->group, local_leader, "local_leader", MPI_ERR_RANK));
    struct bridge bridge = {.liaison = {swap_over_bridge}};
    int error = MPI_SUCCESS;
    if (local->rank == local_leader)
        error = build_bridge(&bridge, local->group, peer_comm, remote_leader, tag);
    return meeting_hold((struct meeting){channel_in(local, 0, CHANNEL_SIDE), local->group,
                                         local_leader, local->object.errhandler, error,
                                         &bridge.liaison, -1},
                        created);
}

static int join_groups(struct group *local, int local_leader, struct group *remote,
                       int remote_leader, const char *stringtag, struct errhandler *handler,
                       struct comm **created)
{
    struct bridge bridge = {.liaison = {swap_over_bridge}};
    TRY(channel_named(stringtag, CHANNEL_LEADERS, &bridge.channel));
    TRY(meeting_check_rank(local, local_leader, "local_leader", MPI_ERR_RANK));
    if (local->rank == MPI_UNDEFINED)
        return error_raise(MPI_ERR_GROUP, "this process is not in local_group");
    int error = MPI_SUCCESS;
    if (local->rank == local_leader)
        error = remote ? find_leader(local, remote, remote_leader, &bridge.other_leader)
                       : error_raise(MPI_ERR_GROUP, "remote_group is null, freed or invalid");
    struct channel side = bridge.channel;
    side.purpose = CHANNEL_SIDE;
    return meeting_hold(
        (struct meeting){side, local, local_leader, handler, error, &bridge.liaison, -1}, created);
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
