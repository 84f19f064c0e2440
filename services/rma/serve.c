/* Carries out what origins ask for in packets. */
#include "services/rma/serve.h"

#include "core/base/log.h"
#include "core/datatype/serialize.h"
#include "services/rma/attached.h"
#include "services/rma/epoch_lock.h"
#include "services/rma/packets.h"
#include "services/rma/rdma.h"

static void send_answer(struct peer *origin, const void *answer, size_t bytes)
{
    packet_send(origin, (enum packet_kind)PACKET_ANSWER, answer, bytes);
}

void serve_answer(struct peer *origin, uint64_t token, bool refused)
{
    struct answer_packet answer = {token, 0, refused};
    send_answer(origin, &answer, sizeof answer);
}

static struct window *find_window(const struct peer *origin, uint32_t handle)
{
    struct window *window = handle_find(OBJECT_WIN, handle);
    if (!window)
        log_fatal("%s uses a window that has been freed here", peer_name(origin));
    return window;
}

/* The result goes straight into the transport's buffer if there is room. */
static void apply_and_answer(struct window *window, struct access *access, struct peer *origin,
                             uint64_t token)
{
    size_t bytes = sizeof(struct answer_packet) + access->bytes;
    peer_endpoint(origin);
    void *room = TAILQ_EMPTY(&origin->backlog) ? packet_reserve(origin, bytes) : NULL;
    struct answer_packet *answer = room ? room : memory_allocate(bytes);
    *answer = (struct answer_packet){token, access->bytes, false};
    access->result = buffer_of_bytes(answer + 1, access->bytes);
    update_apply(window, window_self(window), access);
    if (room) {
        packet_commit(origin, (enum packet_kind)PACKET_ANSWER, bytes);
    } else {
        send_answer(origin, answer, bytes);
        free(answer);
    }
}

static void carry_out(struct peer *origin, const struct access_packet *packet, const char *data,
                      int64_t data_bytes, struct buffer layout)
{
    struct window *window = find_window(origin, packet->window);
    layout.base = (void *)((uintptr_t)window_self(window)->memory + packet->offset);
    struct access access = {
        .kind = packet->kind,
        .origin = data_bytes ? buffer_of_bytes(data, data_bytes) : (struct buffer){0},
        .target = layout,
        .bytes = packet->bytes,
        .op = handle_find(OBJECT_OP, packet->op),
        .element = handle_find(OBJECT_DATATYPE, packet->element),
    };
    bool refused =
        window->flavor == MPI_WIN_FLAVOR_DYNAMIC && !attached_holds(window, layout, access.bytes);
    if (refused && packet->token) {
        struct answer_packet answer = {packet->token, packet->bytes, true};
        send_answer(origin, &answer, sizeof answer);
    } else if (refused) {
        window->targets[packet->origin].was_refused = true;
    } else if (packet->token) {
        apply_and_answer(window, &access, origin, packet->token);
    } else {
        update_apply(window, window_self(window), &access);
    }
}

static enum read_advice on_access(struct peer *origin, const void *start, size_t bytes)
{
    const struct access_packet *packet = start;
    const char *data = (const char *)(packet + 1);
    int64_t data_bytes = (int64_t)(bytes - sizeof *packet - packet->shape_bytes);
    if (!packet->shape_bytes) {
        carry_out(origin, packet, data, data_bytes, buffer_of_bytes(NULL, packet->bytes));
        return READ_ON;
    }
    struct datatype type = {.size = packet->bytes, .shape = shape_decode(&data)};
    carry_out(origin, packet, data, data_bytes, (struct buffer){NULL, 1, &type});
    shape_release(type.shape);
    return READ_ON;
}

static void confirm_writes(struct peer *peer, struct target *origin, uint64_t token)
{
    serve_answer(peer, token, origin->was_refused);
    origin->was_refused = false;
}

static void answer_registration(struct window *window, struct peer *origin,
                                const struct notice_packet *packet)
{
    struct {
        struct answer_packet header;
        struct remote_memory remote;
    } answer = {
        {packet->token, sizeof answer.remote, false},
        rdma_register(window, peer_endpoint(origin)->transport, packet->offset, packet->bytes)};
    send_answer(origin, &answer, sizeof answer);
}

static enum read_advice on_notice(struct peer *peer, const void *start, UNUSED size_t bytes)
{
    const struct notice_packet *packet = start;
    progress_notify();
    /* Nobody waits for a wake-up to arrive, so it may outlast its window. */
    if (packet->notice == NOTICE_WAKE && !handle_find(OBJECT_WIN, packet->window))
        return READ_ON;
    struct window *window = find_window(peer, packet->window);
    struct target *origin = &window->targets[packet->origin];
    switch ((enum notice)packet->notice) {
    case NOTICE_WAKE:
        epoch_lock_grant_claims(window);
        break;
    case NOTICE_POST:
        origin->has_posted = true;
        break;
    case NOTICE_COMPLETE:
        atomic_fetch_add(&window->control->completions, 1);
        break;
    case NOTICE_FLUSH:
        confirm_writes(peer, origin, packet->token);
        break;
    case NOTICE_LOCK:
        epoch_lock_claim_for(window, peer, packet->token, packet->lock_mode);
        break;
    case NOTICE_UNLOCK:
        epoch_lock_release(window, window_self(window), packet->lock_mode);
        confirm_writes(peer, origin, packet->token);
        break;
    case NOTICE_REGISTER:
        answer_registration(window, peer, packet);
        break;
    }
    return READ_ON;
}

void serve_set_up(void)
{
    packet_handlers[PACKET_ACCESS] = on_access;
    packet_handlers[PACKET_NOTICE] = on_notice;
    packet_handlers[PACKET_ANSWER] = packets_on_answer;
}
