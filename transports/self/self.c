/* The transport from a process to itself: a queue of packets, emptied by a task. */
#include "core/base/memory.h"
#include "transports/transports.h"

/* With this much queued, senders wait, so that the receiving side can throttle them. */
enum {
    MAX_PACKET = 64 * 1024,
    MOST_QUEUED = 1024 * 1024
};

struct packet {
    STAILQ_ENTRY(packet) link;
    unsigned kind;
    uint32_t bytes;
    char data[];
};

static STAILQ_HEAD(, packet) queue = STAILQ_HEAD_INITIALIZER(queue);
static size_t bytes_queued;
static struct packet *reserved;
static struct endpoint own_endpoint;

static bool deliver_queued(UNUSED struct task *task)
{
    struct packet *packet;
    while ((packet = STAILQ_FIRST(&queue))) {
        STAILQ_REMOVE_HEAD(&queue, link);
        bytes_queued -= sizeof *packet + packet->bytes;
        packet_deliver(own_endpoint.peer, packet->kind, packet->data, packet->bytes);
        free(packet);
    }
    return true;
}

static struct task deliverer = {.run = deliver_queued};

static void *reserve(UNUSED struct endpoint *endpoint, size_t bytes)
{
    if (bytes_queued > MOST_QUEUED)
        return NULL;
    reserved = memory_allocate(sizeof *reserved + bytes);
    return reserved->data;
}

static void commit(UNUSED struct endpoint *endpoint, unsigned kind, size_t bytes)
{
    reserved->kind = kind;
    reserved->bytes = bytes;
    STAILQ_INSERT_TAIL(&queue, reserved, link);
    bytes_queued += sizeof *reserved + bytes;
    progress_defer(&deliverer);
    progress_notify();
}

static struct endpoint *connect_self(UNUSED struct peer *peer, UNUSED const void *address,
                                     UNUSED size_t address_bytes)
{
    own_endpoint = (struct endpoint){.reserve = reserve,
                                     .commit = commit,
                                     .transport = &self_transport,
                                     .max_packet = MAX_PACKET};
    return &own_endpoint;
}

/* Queued packets keep the helper ticking by themselves. */
static void nudge(UNUSED struct endpoint *endpoint)
{
}

static struct region *region_acquire(void *address, UNUSED size_t bytes, UNUSED unsigned access,
                                     struct region_key *key)
{
    *key = (struct region_key){0};
    return address;
}

static void region_release(UNUSED struct region *region)
{
}

static void read_self(UNUSED struct endpoint *endpoint, struct transfer *transfer)
{
    memmove(transfer->local, (void *)(uintptr_t)transfer->remote, transfer->bytes);
    transfer->done(transfer);
}

static bool prefers_read(UNUSED struct endpoint *endpoint, UNUSED size_t bytes)
{
    return true;
}

const struct transport self_transport = {
    .name = "self",
    .connect = connect_self,
    .nudge = nudge,
    .region_acquire = region_acquire,
    .region_release = region_release,
    .read = read_self,
    .prefers_read = prefers_read,
};
