/* Starts transfers. Small ones go through memory that stays registered, since a copy costs less
 * than a look into the registration cache. */
#include "services/rma/rdma.h"

#include "services/rma/attached.h"
#include "services/rma/packets.h"
#include "services/rma/pending.h"

enum {
    STAGE_BYTES = 4096,
    STAGES = 128,
    DYNAMIC_FROM_BYTES = 64 * 1024, /* worth a round trip for the key */
};

struct stage {
    _Alignas(CACHE_LINE) char data[STAGE_BYTES];
    SLIST_ENTRY(stage) link;
    struct staging *staging;
};

static struct staging {
    const struct transport *transport;
    struct stage *stages;
    struct region *region; /* NULL if it could not be registered */
    SLIST_HEAD(, stage) free;
} stagings[PROGRESS_MAX_TRANSPORTS];

static struct staging *staging_for(const struct transport *transport)
{
    struct staging *staging = stagings;
    while (staging->transport && staging->transport != transport)
        staging++;
    if (staging->transport)
        return staging;
    struct region_key key;
    size_t bytes = STAGES * sizeof(struct stage);
    staging->transport = transport;
    staging->stages = aligned_alloc(CACHE_LINE, bytes);
    if (staging->stages)
        staging->region =
            transport->region_acquire(staging->stages, bytes, REGION_SOURCE | REGION_SINK, &key);
    for (int i = 0; staging->region && i < STAGES; i++) {
        staging->stages[i].staging = staging;
        SLIST_INSERT_HEAD(&staging->free, &staging->stages[i], link);
    }
    return staging;
}

void rdma_tear_down(void)
{
    for (struct staging *staging = stagings; staging->transport; staging++) {
        if (staging->region)
            staging->transport->region_release(staging->region);
        free(staging->stages);
        *staging = (struct staging){0};
    }
}

struct remote_memory rdma_register(struct window *window, const struct transport *transport,
                                   uint64_t offset, uint64_t bytes)
{
    bool is_dynamic = window->flavor == MPI_WIN_FLAVOR_DYNAMIC;
    struct exposure *exposure = is_dynamic ? attached_at(window, offset) : &window->exposure;
    if (!transport->region_acquire || !exposure || (is_dynamic && bytes > exposure->end - offset))
        return (struct remote_memory){0};
    struct registration *entry = exposure->registrations;
    while (entry->transport && entry->transport != transport)
        entry++;
    if (!entry->transport) {
        entry->transport = transport;
        entry->region =
            transport->region_acquire((void *)exposure->start, exposure->end - exposure->start,
                                      REGION_READ | REGION_WRITE, &entry->key);
    }
    return (struct remote_memory){entry->region != NULL, window->exposure.start, entry->key};
}

void rdma_withdraw(struct exposure *exposure)
{
    for (struct registration *entry = exposure->registrations; entry->transport; entry++) {
        if (entry->region)
            entry->transport->region_release(entry->region);
        *entry = (struct registration){0};
    }
}

static void on_done(struct transfer *transfer)
{
    struct pending *pending = CONTAINER_OF(transfer, struct pending, transfer);
    struct stage *stage = pending->stage;
    if (stage && pending->result.type)
        datatype_unpack(pending->result.type, pending->result.base, 0, stage->data, pending->bytes);
    if (stage)
        SLIST_INSERT_HEAD(&stage->staging->free, stage, link);
    else
        window_peer(pending->window, pending->target)
            ->endpoint->transport->region_release(transfer->region);
    pending_end(pending);
}

static struct stage *take_stage(struct window *window, struct staging *staging)
{
    if (SLIST_EMPTY(&staging->free)) {
        struct window_wait wait = {.window = window, .what = "earlier transfers"};
        while (SLIST_EMPTY(&staging->free))
            window_wait_step(&wait);
        window_wait_end(&wait);
    }
    struct stage *stage = SLIST_FIRST(&staging->free);
    SLIST_REMOVE_HEAD(&staging->free, link);
    return stage;
}

/* A dynamic window's memory may be detached at any time, so its keys are never kept. */
static struct remote_memory find_remote(struct window *window, struct target *target,
                                        uint64_t offset, int64_t bytes)
{
    bool is_dynamic = window->flavor == MPI_WIN_FLAVOR_DYNAMIC;
    struct remote_memory remote = target->remote;
    if (target->knows_remote || (is_dynamic && bytes < DYNAMIC_FROM_BYTES))
        return remote;
    packets_ask_for_key(window, target, offset, bytes, &remote);
    pending_await(window, target);
    if (!is_dynamic) {
        target->remote = remote;
        target->knows_remote = true;
    }
    return remote;
}

bool rdma_try(struct window *window, struct target *target, const struct access *access,
              struct request **request)
{
    bool writes = access->kind == ACCESS_PUT;
    if (!writes && access->kind != ACCESS_GET)
        return false;
    struct peer *peer = window_peer(window, target);
    const struct transport *transport = peer_endpoint(peer)->transport;
    void *offset;
    if (target->control || !transport->region_acquire ||
        !buffer_is_contiguous(access->target, &offset))
        return false;
    struct remote_memory remote = find_remote(window, target, (uintptr_t)offset, access->bytes);
    if (!remote.is_reachable)
        return false;

    struct buffer local = writes ? access->origin : access->result;
    struct transfer transfer = {.remote = remote.base + (uintptr_t)offset,
                                .key = remote.key,
                                .bytes = access->bytes,
                                .done = on_done};
    struct stage *stage = NULL;
    struct region_key key;
    if (access->bytes <= STAGE_BYTES && (transfer.region = staging_for(transport)->region)) {
        stage = take_stage(window, staging_for(transport));
        transfer.local = stage->data;
        if (writes)
            datatype_pack(local.type, local.base, 0, stage->data, access->bytes);
    } else if (access->bytes > STAGE_BYTES && buffer_is_contiguous(local, &transfer.local)) {
        transfer.region = transport->region_acquire(transfer.local, access->bytes,
                                                    writes ? REGION_SOURCE : REGION_SINK, &key);
    }
    if (!transfer.region)
        return false;

    struct pending *pending = pending_begin(window, target, access->result, access->bytes,
                                            stage && writes ? NULL : request);
    pending->transfer = transfer;
    pending->stage = stage;
    peer->bytes_offered += access->bytes;
    (writes ? transport->write : transport->read)(peer->endpoint, &pending->transfer);
    return true;
}
