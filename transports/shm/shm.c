/* The shared-memory transport: makes this process's inbox, and maps those of its neighbours. */
#include "core/base/log.h"
#include "core/base/memory.h"
#include "core/base/settings.h"
#include "transports/shm/inbox.h"
#include "transports/shm/segment.h"
#include "transports/transports.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    PACKETS_TO_BE_BUSY = 32, /* where there are more neighbours than private rings */
    MIN_PART = 8192,
};

struct inbox *own_inbox;

static struct segment_offer *offer;
static SLIST_HEAD(, neighbour) neighbours;

static uint32_t slots_withheld(void)
{
    return RING_SLOTS - (uint32_t)settings.shm_slots;
}

static int open_inbox(UNUSED void *address, char *why, size_t why_capacity)
{
    settings_require_range(&settings.shm_slots, 1, RING_SLOTS);
    own_inbox = segment_create(SEGMENT_INBOX, sizeof *own_inbox, &offer);
    if (!own_inbox) {
        snprintf(why, why_capacity, "cannot create shared memory: %m");
        return -1;
    }
    own_inbox->common_writer.slots_withheld = slots_withheld();
    doorbell_place(&own_inbox->doorbell);
    peers.own_bulletin = &own_inbox->bulletin;
    return 0; /* a process's id is its address */
}

static void close_inbox(void)
{
    while (!SLIST_EMPTY(&neighbours)) {
        struct neighbour *neighbour = SLIST_FIRST(&neighbours);
        SLIST_REMOVE_HEAD(&neighbours, link);
        if (neighbour->inbox)
            munmap(neighbour->inbox, sizeof *own_inbox);
        free(neighbour);
    }
    doorbell_place(NULL);
    segment_withdraw(offer);
    munmap(own_inbox, sizeof *own_inbox);
    reading_tear_down();
}

static struct inbox *map_inbox(const struct peer *peer)
{
    size_t bytes;
    struct inbox *target = segment_map(peer->id, SEGMENT_INBOX, &bytes);
    if (!target) {
        int error = errno;
        /* If the peer has died, the launcher is about to say how, which is the better message. */
        if (error == ECONNREFUSED || error == ECONNRESET)
            sleep(2);
        log_fatal("cannot map the shared memory of %s: %s", peer_name(peer), strerror(error));
    }
    if (bytes != sizeof *target)
        log_fatal("%s runs another version of Tern", peer_name(peer));
    return target;
}

static struct endpoint *connect_neighbour(struct peer *peer, UNUSED const void *address,
                                          UNUSED size_t address_bytes)
{
    struct neighbour *neighbour = memory_allocate(sizeof *neighbour);
    *neighbour = (struct neighbour){
        .endpoint = {.transport = &shm_transport,
                     .max_packet = MAX_PACKET,
                     .min_part = MIN_PART,
                     .is_local = true},
        .writer.position = {.slots_withheld = slots_withheld(),
                            .stays_compact = job.local_size > 2},
        .inbox = map_inbox(peer),
        .packets_until_busy = job.local_size > PRIVATE_RINGS ? PACKETS_TO_BE_BUSY : 2,
    };
    writing_begin(neighbour);
    if (peer->id.job == job.id)
        neighbour->endpoint.bulletin = &neighbour->inbox->bulletin;
    SLIST_INSERT_HEAD(&neighbours, neighbour, link);
    return &neighbour->endpoint;
}

static void *reserve_after_rest(struct endpoint *endpoint, size_t bytes)
{
    struct neighbour *neighbour = (struct neighbour *)endpoint;
    neighbour->inbox = map_inbox(endpoint->peer);
    writing_begin(neighbour);
    return endpoint->reserve(endpoint, bytes);
}

/* A mapping would keep the inbox of a process that has exited in memory. */
static void rest(struct endpoint *endpoint)
{
    struct neighbour *neighbour = (struct neighbour *)endpoint;
    if (neighbour->inbox)
        munmap(neighbour->inbox, sizeof *own_inbox);
    neighbour->inbox = NULL;
    endpoint->writer = NULL;
    endpoint->reserve = reserve_after_rest;
}

static void nudge(struct endpoint *endpoint)
{
    segment_knock(endpoint->peer->id);
}

const struct transport shm_transport = {
    .name = "shm",
    .open = open_inbox,
    .close = close_inbox,
    .connect = connect_neighbour,
    .rest = rest,
    .poll = reading_poll,
    .nudge = nudge,
};
