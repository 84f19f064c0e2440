/* The peer table, and each peer's queues of what could not be sent at once. */
#include "core/p2p/peer.h"

#include "core/base/memory.h"

struct peer_table peers;
packet_handler *packet_handlers[PACKET_KINDS];

static LIST_HEAD(, peer) awaited_peers;

void peers_set_up(void (*connect)(struct peer *peer))
{
    peers = (struct peer_table){
        .slots = memory_zeroed(job.size, sizeof(void *)), .count = job.size, .connect = connect};
    LIST_INIT(&awaited_peers);
}

void peers_tear_down(void)
{
    for (int index = 0; index < peers.count; index++) {
        if (peers.slots[index])
            free(peers.slots[index]->card);
        free(peers.slots[index]);
    }
    free(peers.slots);
    peers = (struct peer_table){0};
}

static bool send_queued(struct task *task);

static struct peer *add_peer(int index, struct process_id id)
{
    struct peer *peer = memory_zeroed(1, sizeof *peer);
    peer->id = id;
    peer->index = index;
    TAILQ_INIT(&peer->backlog);
    TAILQ_INIT(&peer->streams);
    peer->sender.run = send_queued;
    peers.slots[index] = peer;
    return peer;
}

struct peer *peer_create(int index)
{
    return add_peer(index, peer_id_at(index));
}

struct peer *peer_by_id(struct process_id id)
{
    if (id.job == job.id)
        return id.rank >= 0 && id.rank < job.size ? peer_at(id.rank) : NULL;
    /* The newest first: those of earlier jobs have often left. */
    for (int index = peers.count - 1; index >= job.size; index--) {
        struct peer *peer = peers.slots[index];
        if (peer->id.job == id.job && peer->id.rank == id.rank)
            return peer;
    }
    peers.slots = memory_resize(peers.slots, peers.count + 1, sizeof(void *));
    return add_peer(peers.count++, id);
}

struct process_id peer_id_at(int index)
{
    return index < job.size ? (struct process_id){.job = job.id, .rank = index}
                            : peers.slots[index]->id;
}

struct process_id peer_own_id(void)
{
    return peer_id_at(job.rank);
}

const char *peer_which_job(const struct peer *peer)
{
    return peer->id.job == job.id ? "" : " of another job";
}

const char *peer_name(const struct peer *peer)
{
    static char name[128];
    const char *where = peer_which_job(peer);
    if (peer->host[0])
        snprintf(name, sizeof name, "rank %d%s (%s)", peer->id.rank, where, peer->host);
    else
        snprintf(name, sizeof name, "rank %d%s", peer->id.rank, where);
    return name;
}

void peer_attach(struct peer *peer, struct endpoint *endpoint)
{
    endpoint->peer = peer;
    peer->endpoint = endpoint;
}

void peer_await_answer(struct peer *peer)
{
    if (peer->answers_awaited++ == 0)
        LIST_INSERT_HEAD(&awaited_peers, peer, awaited_link);
}

void peer_answered(struct peer *peer)
{
    if (--peer->answers_awaited == 0)
        LIST_REMOVE(peer, awaited_link);
}

/* After a nudge the peer handles all that we have sent, so another helps only if we sent more. */
void peers_nudge_awaited(void)
{
    struct peer *peer;
    LIST_FOREACH (peer, &awaited_peers, awaited_link) {
        if (peer->endpoint && peer->nudged_at != peer->packets_sent + 1) {
            peer->nudged_at = peer->packets_sent + 1;
            peer->endpoint->transport->nudge(peer->endpoint);
        }
    }
}

static bool has_queued(const struct peer *peer)
{
    return !TAILQ_EMPTY(&peer->backlog) || !TAILQ_EMPTY(&peer->streams);
}

/* Returns whether the queue is now empty. */
static bool push_queue(struct peer *peer, struct outgoing_queue *queue)
{
    struct outgoing *first;
    while ((first = TAILQ_FIRST(queue))) {
        if (!first->push(first, peer))
            return false;
        TAILQ_REMOVE(queue, first, link);
        first->sent(first);
    }
    return true;
}

static bool send_queued(struct task *task)
{
    struct peer *peer = CONTAINER_OF(task, struct peer, sender);
    uint64_t before = peer->packets_sent;
    if (push_queue(peer, &peer->backlog))
        push_queue(peer, &peer->streams);
    if (has_queued(peer)) {
        progress_defer(task);
    } else {
        peer->is_sending = false;
        peer_answered(peer);
    }
    return peer->packets_sent != before;
}

static void queue_for_later(struct peer *peer, struct outgoing_queue *queue,
                            struct outgoing *outgoing)
{
    TAILQ_INSERT_TAIL(queue, outgoing, link);
    if (queue == &peer->backlog)
        peer->allowance = 0;
    if (!peer->is_sending) {
        peer->is_sending = true;
        peer_await_answer(peer); /* namely room */
        progress_defer(&peer->sender);
    }
}

void peer_enqueue(struct peer *peer, struct outgoing_queue *queue, struct outgoing *outgoing)
{
    peer_endpoint(peer);
    if (TAILQ_EMPTY(&peer->backlog) && TAILQ_EMPTY(queue) && outgoing->push(outgoing, peer))
        outgoing->sent(outgoing);
    else
        queue_for_later(peer, queue, outgoing);
}

void peer_dequeue(struct peer *peer, struct outgoing *outgoing)
{
    TAILQ_REMOVE(&peer->backlog, outgoing, link);
}

struct saved_packet {
    struct outgoing outgoing;
    enum packet_kind kind;
    size_t bytes;
    char data[];
};

static bool try_send(struct peer *peer, enum packet_kind kind, const void *packet, size_t bytes)
{
    void *room = packet_reserve(peer, bytes);
    if (!room)
        return false;
    memory_copy(room, packet, bytes);
    packet_commit(peer, kind, bytes);
    return true;
}

static bool push_saved(struct outgoing *outgoing, struct peer *peer)
{
    struct saved_packet *saved = CONTAINER_OF(outgoing, struct saved_packet, outgoing);
    return try_send(peer, saved->kind, saved->data, saved->bytes);
}

static void free_saved(struct outgoing *outgoing)
{
    free(CONTAINER_OF(outgoing, struct saved_packet, outgoing));
}

void packet_send(struct peer *peer, enum packet_kind kind, const void *packet, size_t bytes)
{
    peer_endpoint(peer);
    if (TAILQ_EMPTY(&peer->backlog) && try_send(peer, kind, packet, bytes))
        return;
    struct saved_packet *saved = memory_allocate(sizeof *saved + bytes);
    *saved = (struct saved_packet){{.push = push_saved, .sent = free_saved}, kind, bytes};
    memory_copy(saved->data, packet, bytes);
    queue_for_later(peer, &peer->backlog, &saved->outgoing);
}
