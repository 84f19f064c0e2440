/* Cuts operations into packets, and takes the answers. */
#include "services/rma/packets.h"

#include "core/datatype/serialize.h"
#include "services/rma/pending.h"

enum {
    /* A target copies the answers that find no room, so this bounds its memory for each origin. */
    MOST_AWAITED_BYTES = 256 * 1024,
    SHAPE_ROOM = 256, /* so that a full piece with a strided shape needs no halving */
};

static void send_notice(struct window *window, struct target *target, struct notice_packet packet)
{
    packet.window = target->handle;
    packet.origin = window->comm->rank;
    packet_send(window_peer(window, target), (enum packet_kind)PACKET_NOTICE, &packet,
                sizeof packet);
}

void packets_notify(struct window *window, struct target *target, enum notice notice)
{
    send_notice(window, target, (struct notice_packet){.notice = notice});
}

void packets_mark_clean(struct target *target)
{
    if (target->is_dirty)
        LIST_REMOVE(target, dirty_link);
    target->is_dirty = false;
}

static void mark_dirty(struct window *window, struct target *target)
{
    if (!target->is_dirty)
        LIST_INSERT_HEAD(&window->dirty, target, dirty_link);
    target->is_dirty = true;
}

static struct pending *expect_answer(struct window *window, struct target *target,
                                     struct buffer result, int64_t bytes, struct request **request)
{
    peer_await_answer(window_peer(window, target));
    return pending_begin(window, target, result, bytes, request);
}

void packets_ask(struct window *window, struct target *target, enum notice notice,
                 enum lock_mode mode)
{
    if (notice != NOTICE_LOCK)
        packets_mark_clean(target);
    uintptr_t token = (uintptr_t)expect_answer(window, target, (struct buffer){0}, 0, NULL);
    send_notice(window, target,
                (struct notice_packet){.token = token, .notice = notice, .lock_mode = mode});
}

void packets_ask_for_key(struct window *window, struct target *target, uint64_t offset,
                         uint64_t bytes, struct remote_memory *remote)
{
    struct buffer result = buffer_of_bytes(remote, sizeof *remote);
    struct notice_packet packet = {.notice = NOTICE_REGISTER, .offset = offset, .bytes = bytes};
    packet.token = (uintptr_t)expect_answer(window, target, result, result.count, NULL);
    target->awaited_bytes += result.count;
    send_notice(window, target, packet);
}

enum read_advice packets_on_answer(struct peer *peer, const void *packet, UNUSED size_t bytes)
{
    const struct answer_packet *answer = packet;
    struct pending *pending = (struct pending *)(uintptr_t)answer->token;
    if (answer->refused)
        pending->refused = true;
    else if (answer->bytes)
        datatype_unpack(pending->result.type, pending->result.base, pending->received, answer + 1,
                        answer->bytes);
    pending->received += answer->bytes;
    pending->target->awaited_bytes -= answer->bytes;
    if (pending->received == pending->bytes) {
        peer_answered(peer);
        pending_end(pending);
    }
    return READ_ON;
}

/* The part of the target buffer that one packet covers. */
struct piece {
    struct shape shape;
    int64_t shape_bytes;
    int64_t data_bytes;
};

static int64_t packet_bytes(struct piece piece)
{
    return (int64_t)sizeof(struct access_packet) + piece.shape_bytes + piece.data_bytes;
}

static struct piece cut(const struct access *access, int64_t done, int64_t bytes)
{
    const struct datatype *type = access->target.type;
    struct piece piece = {.shape = {type->shape.offset + done, bytes, NULL}};
    void *start;
    if (!buffer_is_contiguous(access->target, &start))
        piece.shape = shape_slice(type->shape, type->extent, done, bytes);
    if (piece.shape.layout)
        piece.shape_bytes = shape_encode(piece.shape, NULL) * (int64_t)sizeof(int64_t);
    if (access->origin.type)
        piece.data_bytes = access->kind == ACCESS_SWAP ? 2 * bytes : bytes;
    return piece;
}

/* Halves `*most` until a piece fits. It doubles again where the layout turns simpler. */
static struct piece cut_to_fit(const struct access *access, const struct peer *peer, int64_t done,
                               int64_t *most)
{
    int64_t room = peer->endpoint->max_packet;
    int64_t unit = access->element->size;
    int64_t usual =
        peer_part_bytes(peer, access->bytes, sizeof(struct access_packet) + SHAPE_ROOM, 8);
    for (;;) {
        int64_t bytes = access->bytes - done;
        if (bytes > min64(*most, usual))
            bytes = max64(min64(*most, usual) / unit, 1) * unit;
        struct piece piece = cut(access, done, bytes);
        if (packet_bytes(piece) <= room) {
            if (packet_bytes(piece) < room / 4)
                *most = 2 * bytes;
            return piece;
        }
        shape_release(piece.shape);
        *most = bytes / 2;
    }
}

static void *try_reserve(struct peer *peer, const struct target *target, bool fetches, size_t bytes)
{
    if (!TAILQ_EMPTY(&peer->backlog) || (fetches && target->awaited_bytes >= MOST_AWAITED_BYTES))
        return NULL;
    return packet_reserve(peer, bytes);
}

static void *await_room(struct window *window, struct target *target, bool fetches, size_t bytes)
{
    struct peer *peer = window_peer(window, target);
    struct window_wait wait = {.window = window, .what = "room to send", .target = target};
    void *room;
    peer_await_answer(peer);
    while (!(room = try_reserve(peer, target, fetches, bytes)))
        window_wait_step(&wait);
    peer_answered(peer);
    window_wait_end(&wait);
    return room;
}

void packets_issue(struct window *window, struct target *target, const struct access *access,
                   struct request **request)
{
    struct peer *peer = window_peer(window, target);
    peer_endpoint(peer);
    bool fetches = access->result.type;
    struct pending *pending =
        fetches ? expect_answer(window, target, access->result, access->bytes, request) : NULL;
    int64_t most = INT64_MAX;
    for (int64_t done = 0; done < access->bytes;) {
        struct piece piece = cut_to_fit(access, peer, done, &most);
        struct access_packet *packet = try_reserve(peer, target, fetches, packet_bytes(piece));
        if (!packet)
            packet = await_room(window, target, fetches, packet_bytes(piece));
        *packet = (struct access_packet){
            .window = target->handle,
            .origin = window->comm->rank,
            .token = (uintptr_t)pending,
            .offset = (uintptr_t)access->target.base + (piece.shape_bytes ? 0 : piece.shape.offset),
            .bytes = piece.shape.size,
            .shape_bytes = piece.shape_bytes,
            .element = access->element->object.handle,
            .op = access->op ? access->op->object.handle : 0,
            .kind = access->kind,
        };
        if (piece.shape_bytes)
            shape_encode(piece.shape, (int64_t *)(packet + 1));
        if (piece.data_bytes)
            datatype_pack(access->origin.type, access->origin.base, done,
                          (char *)(packet + 1) + piece.shape_bytes, piece.data_bytes);
        packet_commit(peer, (enum packet_kind)PACKET_ACCESS, packet_bytes(piece));
        done += piece.shape.size;
        target->awaited_bytes += fetches ? piece.shape.size : 0;
        shape_release(piece.shape);
    }
    if (!fetches)
        mark_dirty(window, target);
}
