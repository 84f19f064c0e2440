/* Keeps the connections between jobs, and ends them. */
#include "services/dynamic/connections.h"

#include "collectives/collectives.h"
#include "core/base/helper.h"
#include "core/base/log.h"
#include "core/base/memory.h"
#include "core/job/placement.h"
#include "core/objects/attribute.h"
#include "core/p2p/buffered.h"
#include "core/p2p/p2p.h"
#include "services/communicators.h"
#include "services/groups.h"
#include "services/lifecycle.h"
#include "transports/transports.h"

#include <errno.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

struct connection {
    struct watch tether;
    struct comm *everyone;
    struct request *farewell;
    uint64_t serial;
    LIST_ENTRY(connection) link;
};

static LIST_HEAD(, connection) connections;
static uint64_t connections_made;

static int count_guests_on_this_machine(void)
{
    bool *is_counted = memory_zeroed(peers.count, sizeof *is_counted);
    int count = 0;
    const struct connection *connection;
    LIST_FOREACH (connection, &connections, link) {
        for (int rank = 0; rank < connection->everyone->size; rank++) {
            int index = group_peer_index(connection->everyone->group, rank);
            if (index >= job.size && !is_counted[index])
                count += transports_is_on_this_machine(peer_at(index));
            is_counted[index] = true;
        }
    }
    free(is_counted);
    return count;
}

/* A rank of mpiexec has only its share of the CPUs. Its guard, which leads the session, has all. */
static void review_crowding(void)
{
    int guests = count_guests_on_this_machine();
    cpu_set_t cpus;
    if (job.starter != STARTED_BY_MPIEXEC || sched_getaffinity(getsid(0), sizeof cpus, &cpus) != 0)
        placement_allowed(&cpus);
    job.lacks_cpu = job.crowded || (guests && placement_is_crowded(job.local_size + guests, &cpus));
}

static void on_tether(struct watch *tether, UNUSED uint32_t events)
{
    lock_acquire();
    char farewell;
    ssize_t received = tether->fd < 0 ? 1 : recv(tether->fd, &farewell, 1, MSG_DONTWAIT);
    if (received == 0 || (received < 0 && errno != EAGAIN))
        log_fatal("a job that is connected to this one has ended without MPI_Finalize or "
                  "MPI_Comm_disconnect, or its host is down");
    if (received > 0 && tether->fd >= 0)
        helper_unwatch(tether);
    lock_release();
}

static void drop(struct connection *connection)
{
    LIST_REMOVE(connection, link);
    object_release(&connection->everyone->object);
    if (connection->tether.fd >= 0) {
        char farewell = 0;
        helper_unwatch(&connection->tether);
        send(connection->tether.fd, &farewell, 1, MSG_NOSIGNAL | MSG_DONTWAIT);
        recv(connection->tether.fd, &farewell, 1, MSG_DONTWAIT); /* unread, it causes a reset */
        close(connection->tether.fd);
        connection->tether.fd = -1;
    }
    helper_free_later(connection);
}

/* Processes hold their connections in different orders, so all barriers are begun first. */
static void end_connections(void)
{
    p2p_drain();
    struct connection *connection;
    LIST_FOREACH (connection, &connections, link)
        coll_barrier(connection->everyone, COLL_NONBLOCKING(&connection->farewell));
    while ((connection = LIST_FIRST(&connections))) {
        request_await(connection->farewell);
        if (connection->farewell != &request_finished)
            request_destroy(connection->farewell);
        drop(connection);
    }
}

void connection_add(struct group *everyone, uint64_t context, int tether)
{
    if (connections_made == 0)
        runtime_at_end(end_connections);
    struct connection *connection = memory_allocate(sizeof *connection);
    *connection = (struct connection){.tether = {tether, on_tether},
                                      .everyone = comm_new_hidden(everyone, NULL, context),
                                      .serial = connections_made++};
    object_release(&everyone->object);
    LIST_INSERT_HEAD(&connections, connection, link);
    if (tether >= 0)
        helper_watch(&connection->tether, EPOLLIN);
    review_crowding();
}

static bool has_member(const struct comm *comm, int peer_index)
{
    return group_rank_of(comm->group, peer_index) != MPI_UNDEFINED ||
           group_rank_of(comm->remote, peer_index) != MPI_UNDEFINED;
}

/* Whether another communicator leads to a process of another job that this one leads to. */
static bool is_still_needed(const struct comm *comm)
{
    const struct handle_table *table = &handle_tables[OBJECT_COMM];
    for (int rank = 0; rank < comm->remote_size; rank++) {
        int index = group_peer_index(comm->remote, rank);
        for (size_t slot = 0; index >= job.size && slot <= table->last_slot; slot++) {
            const struct comm *other = table->slots[slot];
            if (other && other != comm && has_member(other, index))
                return true;
        }
    }
    return false;
}

/* A process that dropped a connection alone would leave the others waiting in MPI_Finalize. */
static int vote(struct comm *comm, int *any)
{
    /* An intercommunicator gives the other side's votes, and then ours back with them. */
    for (int round = comm_is_inter(comm) ? 2 : 1; round > 0; round--) {
        int others;
        TRY(coll_allreduce(any, &others, 1, datatype_int, op_of(MPI_LOR), comm, COLL_BLOCKING));
        *any |= others;
    }
    return MPI_SUCCESS;
}

static bool has_same_members(const struct comm *everyone, const struct comm *comm)
{
    bool same = everyone->size == comm->size + (comm_is_inter(comm) ? comm->remote_size : 0);
    for (int rank = 0; same && rank < everyone->size; rank++)
        same = has_member(comm, group_peer_index(everyone->group, rank));
    return same;
}

static bool is_connected(int peer_index)
{
    const struct connection *connection;
    LIST_FOREACH (connection, &connections, link) {
        if (has_member(connection->everyone, peer_index))
            return true;
    }
    return false;
}

/* A peer that is owed a packet keeps its endpoint awake, since it may be gone by then. */
static void let_peers_rest(const struct group *group)
{
    for (int rank = 0; rank < group->size; rank++) {
        struct peer *peer = peer_at(group_peer_index(group, rank));
        peer->has_parted = peer->index >= job.size && !is_connected(peer->index);
        if (peer->has_parted && peer->endpoint && peer->endpoint->transport->rest &&
            !peer->answers_awaited && !peer->throttled)
            peer->endpoint->transport->rest(peer->endpoint);
    }
}

int comm_disconnect(struct comm **comm)
{
    if ((*comm)->object.predefined)
        return comm_free(comm); /* which refuses */
    /* A library's callback may free its own copy of the communicator. */
    TRY(attributes_delete_all(&(*comm)->object));
    send_buffer_release(&(*comm)->send_buffer);
    uint64_t made_before = connections_made;
    int is_needed = is_still_needed(*comm);
    TRY(vote(*comm, &is_needed));
    struct connection *next;
    for (struct connection *each = LIST_FIRST(&connections); each && !is_needed; each = next) {
        next = LIST_NEXT(each, link);
        if (each->serial < made_before && has_same_members(each->everyone, *comm))
            drop(each);
    }
    let_peers_rest((*comm)->remote);
    review_crowding();
    return comm_free(comm);
}
