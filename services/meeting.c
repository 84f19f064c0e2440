/* Two groups learn each other's members and, if these are of several jobs, their cards. */
#include "services/meeting.h"

#include "core/base/memory.h"
#include "services/dynamic/connections.h"
#include "services/groups.h"
#include "transports/transports.h"

#include <unistd.h>

struct contexts {
    uint64_t of_comm;
    uint64_t of_connection;
};

struct introduction {
    struct contexts contexts;
    struct process_id members[]; /* unlike peer indices, these mean the same everywhere */
};

struct calling_card {
    struct process_id id;
    uint64_t bytes;
    char card[JOB_CARD_BYTES];
};

int meeting_check_rank(const struct group *group, int rank, const char *name, int error_class)
{
    if (rank < 0 || rank >= group->size)
        return error_raise(error_class, "%s is %d, but the ranks are 0 to %d", name, rank,
                           group->size - 1);
    return MPI_SUCCESS;
}

static bool is_leader(const struct meeting *meeting)
{
    return meeting->group->rank == meeting->leader;
}

/* The leaders swap blocks, and each passes on what it got, or else why it got nothing. The error
 * class travels as the last byte. */
static int relay(const struct meeting *meeting, struct block own, struct block *other)
{
    *other = (struct block){0};
    if (is_leader(meeting)) {
        int error = meeting->error;
        if (!error)
            error = meeting->liaison->swap(meeting->liaison, own, other);
        if (error) {
            const char *cause = error_cause(error);
            *other = (struct block){memory_string(cause), (int64_t)strlen(cause) + 1};
        }
        other->data = memory_resize(other->data, other->bytes + 1, 1);
        ((uint8_t *)other->data)[other->bytes++] = (uint8_t)error;
    }
    channel_broadcast(meeting->channel, meeting->group, meeting->leader, other);
    int error = ((uint8_t *)other->data)[--other->bytes];
    if (!error)
        return MPI_SUCCESS;
    error_record(error, "%s", (char *)other->data);
    free(other->data);
    return error;
}

static void take_cards(struct block block)
{
    const struct calling_card *cards = block.data;
    for (size_t i = 0; i < block.bytes / sizeof *cards; i++) {
        if (cards[i].id.job != job.id)
            transports_introduce(cards[i].id, cards[i].card, min64(cards[i].bytes, JOB_CARD_BYTES));
    }
    free(block.data);
}

/* A card is final only once its owner has opened the network, so each hands in its own. */
static int exchange_cards(const struct meeting *meeting)
{
    transports_open_network();
    struct calling_card *card = memory_zeroed(1, sizeof *card);
    card->id = peer_own_id();
    card->bytes = transports_card_of(peer_at(job.rank), card->card);
    struct block own = {card, sizeof *card};
    struct block other;
    channel_gather(meeting->channel, meeting->group, meeting->leader, &own);
    int error = relay(meeting, own, &other);
    free(own.data);
    TRY(error);
    take_cards(other);

    /* Nobody may be called by a process whose card it has yet to see. */
    struct block nothing = {0};
    channel_gather(meeting->channel, meeting->group, meeting->leader, &nothing);
    error = relay(meeting, nothing, &other);
    free(nothing.data);
    TRY(error);
    free(other.data);
    return MPI_SUCCESS;
}

static int check_disjoint(struct group *local, const struct group *remote)
{
    for (int rank = 0; rank < remote->size; rank++)
        if (group_rank_of(local, group_peer_index(remote, rank)) != MPI_UNDEFINED)
            return error_raise(MPI_ERR_COMM, "rank %d of the remote group is in the local one too",
                               rank);
    return MPI_SUCCESS;
}

/* The context ids of the group that comes first are the ones that count. */
static bool comes_first(const struct group *group, const struct group *other)
{
    return process_id_precedes(peer_id_at(group_peer_index(group, 0)),
                               peer_id_at(group_peer_index(other, 0)));
}

static struct block introduce(const struct meeting *meeting)
{
    int members = is_leader(meeting) ? meeting->group->size : 0;
    size_t bytes = sizeof(struct introduction) + members * sizeof(struct process_id);
    struct introduction *own = memory_allocate(bytes);
    own->contexts = (struct contexts){context_mint(), context_mint()};
    for (int rank = 0; rank < members; rank++)
        own->members[rank] = peer_id_at(group_peer_index(meeting->group, rank));
    return (struct block){own, (int64_t)bytes};
}

static struct group *group_introduced(struct block block)
{
    const struct introduction *theirs = block.data;
    int size = (int)((block.bytes - sizeof *theirs) / sizeof *theirs->members);
    int *members = memory_zeroed(size, sizeof(int));
    for (int rank = 0; rank < size; rank++) {
        struct process_id id = theirs->members[rank];
        members[rank] = id.job == job.id ? id.rank : peer_by_id(id)->index;
    }
    struct group *group = group_from_list(members, size);
    free(members);
    return group;
}

/* Lets the leader's context ids be those of its whole group. */
static struct contexts share_contexts(const struct meeting *meeting, struct block own)
{
    struct block shared = {own.data, sizeof(struct contexts)};
    channel_broadcast(meeting->channel, meeting->group, meeting->leader, &shared);
    struct contexts contexts = *(struct contexts *)shared.data;
    if (!is_leader(meeting))
        free(shared.data);
    return contexts;
}

static int conclude(struct meeting *meeting, struct block own, struct block other,
                    struct comm **created)
{
    const struct introduction *theirs = other.data;
    struct group *local = meeting->group;
    struct group *remote = group_in_session(group_introduced(other), local->session);
    bool is_first = comes_first(local, remote);
    bool spans_jobs = !group_is_of_this_job(local) || !group_is_of_this_job(remote);
    struct contexts agreed = is_first ? share_contexts(meeting, own) : theirs->contexts;
    int error = check_disjoint(local, remote);
    if (!error && spans_jobs)
        error = exchange_cards(meeting);
    if (!error) {
        *created = comm_new(local, remote, agreed.of_comm);
        errhandler_inherit(&(*created)->object, meeting->handler);
    }
    if (!error && spans_jobs) {
        connection_add(is_first ? group_join(local, remote) : group_join(remote, local),
                       agreed.of_connection, meeting->tether);
        meeting->tether = -1;
    }
    object_release(&remote->object);
    return error;
}

int meeting_hold(struct meeting meeting, struct comm **created)
{
    struct block own = introduce(&meeting);
    struct block other;
    int error = relay(&meeting, own, &other);
    if (!error) {
        error = conclude(&meeting, own, other, created);
        free(other.data);
    }
    free(own.data);
    if (meeting.tether >= 0)
        close(meeting.tether);
    return error;
}
