/* The adapter: it sends what was posted, serves what arrives, and gives up on silent peers. The
 * wire loses nothing, so a request that hardware would have to repeat waits at its target. */
#include "tests/standin/standin.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum {
    NAP_NANOSECONDS = 200 * 1000,
    CHECK_NANOSECONDS = 100 * 1000 * 1000,
    MOST_GARBAGE = 256,
};

static char fragment[FRAGMENT_BYTES];
static STAILQ_HEAD(, message) refused = STAILQ_HEAD_INITIALIZER(refused);
static atomic_bool polled;
static bool moved;
static bool blocked;

static int64_t now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &time);
    return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static bool transmit(const struct message *message)
{
    bool sent = wire_send(message, fragment);
    moved |= sent;
    blocked |= !sent;
    return sent;
}

/* Fragments go from the end backwards, unless order was promised. The last byte of a write goes
 * alone, so that whoever polls it without that promise finds the rest missing. */
static void choose_fragment(struct message *message, uint32_t total, uint32_t done)
{
    bool is_write = message->kind == MESSAGE_WRITE;
    bool forwards = is_write && options.in_order;
    uint32_t left = total - done;
    uint32_t bytes = left < FRAGMENT_BYTES ? left : FRAGMENT_BYTES;
    if (is_write && bytes > 1 && (forwards ? bytes == left : !done))
        bytes = forwards ? bytes - 1 : 1;
    message->offset = forwards ? done : left - bytes;
    message->bytes = bytes;
    message->last = bytes == left;
}

/* The requester. */

static bool load_fragment(const struct queue_pair *qp, const struct request *request,
                          struct message *message)
{
    choose_fragment(message, request->range.length, request->moved);
    if (request->verbs.send_flags & IBV_SEND_INLINE)
        memcpy(fragment, request->inline_data + message->offset, message->bytes);
    else if (memory_allows(qp->verbs.pd, request->range, 0))
        memory_read(request->range, message->offset, fragment, message->bytes);
    else
        return false;
    return true;
}

static void send_datagram(struct queue_pair *qp, const struct request *request,
                          struct message message)
{
    message.kind = MESSAGE_DATAGRAM;
    message.to_lid = request->datagram_lid;
    message.to_qp = request->verbs.wr.ud.remote_qpn;
    message.psn = request->verbs.wr.ud.remote_qkey;
    require(load_fragment(qp, request, &message), "a datagram lies in registered memory");
    for (int copies = strikes("loss") ? 0 : 1 + strikes("duplicate"); copies > 0; copies--)
        transmit(&message);
    if (strikes("garbage")) {
        message.bytes = random_number() % 2 ? message.bytes : random_number() % MOST_GARBAGE;
        for (uint32_t i = 0; i < message.bytes; i++)
            fragment[i] = (char)(random_number() % 3);
        transmit(&message);
    }
    qp->issued++;
    queue_pair_finish(qp, IBV_WC_SUCCESS);
}

static bool issue_fragment(struct queue_pair *qp)
{
    static const enum message_kind kinds[] = {[IBV_WR_SEND] = MESSAGE_SEND,
                                              [IBV_WR_RDMA_WRITE] = MESSAGE_WRITE,
                                              [IBV_WR_RDMA_READ] = MESSAGE_READ};
    struct request *request = &qp->requests[qp->issued % qp->depth];
    const struct ibv_send_wr *verbs = &request->verbs;
    struct message message = {
        .kind = kinds[verbs->opcode],
        .from_lid = lid_of(qp->verbs.context),
        .to_lid = qp->attributes.ah_attr.dlid,
        .from_qp = qp->verbs.qp_num,
        .to_qp = qp->attributes.dest_qp_num,
        .psn = qp->attributes.sq_psn,
        .mtu = qp->attributes.path_mtu,
        .reads = qp->attributes.max_rd_atomic,
        .last = true,
        .solicited = verbs->send_flags & IBV_SEND_SOLICITED,
        .remote = {verbs->wr.rdma.remote_addr, request->range.length, verbs->wr.rdma.rkey},
    };
    if (qp->verbs.qp_type == IBV_QPT_UD && strikes("delay")) {
        blocked = true;
        return false;
    }
    if (qp->verbs.qp_type == IBV_QPT_UD) {
        send_datagram(qp, request, message);
        return true;
    }
    bool is_read = message.kind == MESSAGE_READ;
    if (!is_read && !load_fragment(qp, request, &message)) {
        if (qp->finished == qp->issued)
            queue_pair_finish(qp, IBV_WC_LOC_PROT_ERR);
        return false;
    }
    if ((is_read && qp->reads == message.reads) || !transmit(&message))
        return false;
    request->moved += message.bytes;
    qp->issued += message.last;
    qp->reads += is_read;
    return true;
}

static void start_giving_up(struct queue_pair *qp)
{
    if (!qp->gives_up_at)
        qp->gives_up_at =
            now() + (qp->attributes.retry_cnt + 1) * (4096LL << qp->attributes.timeout);
}

static void take_answer(struct queue_pair *qp, const struct message *answer)
{
    if (answer->kind == MESSAGE_LOST)
        start_giving_up(qp);
    if (qp->gives_up_at)
        return;
    struct ibv_sge range = qp->requests[qp->finished % qp->depth].range;
    if (answer->bytes &&
        (!memory_allows(qp->verbs.pd, range, IBV_ACCESS_LOCAL_WRITE) || strikes("local_key"))) {
        queue_pair_finish(qp, IBV_WC_LOC_PROT_ERR);
        return;
    }
    if (answer->bytes && strikes("remote_key")) {
        queue_pair_finish(qp, IBV_WC_REM_ACCESS_ERR);
        return;
    }
    memory_write(range, answer->offset, answer->data, answer->bytes);
    if (answer->last)
        queue_pair_finish(qp, answer->status);
}

static void check_for_silence(struct queue_pair *qp)
{
    if (qp->finished == qp->posted || qp->verbs.qp_type != IBV_QPT_RC)
        return;
    if (!wire_reaches(qp->attributes.ah_attr.dlid))
        start_giving_up(qp);
    if (qp->gives_up_at && now() > qp->gives_up_at)
        queue_pair_finish(qp, IBV_WC_RETRY_EXC_ERR);
}

/* The responder. */

static struct message answer_to(const struct message *request, enum message_kind kind)
{
    return (struct message){.kind = kind,
                            .from_lid = request->to_lid,
                            .to_lid = request->from_lid,
                            .from_qp = request->to_qp,
                            .to_qp = request->from_qp,
                            .psn = request->psn,
                            .last = true};
}

void engine_refuse_arrived(struct queue_pair *qp)
{
    STAILQ_CONCAT(&refused, &qp->arrived);
    wire_wake();
}

static void complete_receive(struct queue_pair *qp, const struct message *message, uint32_t bytes,
                             enum ibv_wc_status status)
{
    struct ibv_wc completion = {.wr_id = qp->receive.id,
                                .status = status,
                                .opcode = IBV_WC_RECV,
                                .byte_len = bytes,
                                .qp_num = qp->verbs.qp_num,
                                .src_qp = message->from_qp,
                                .slid = message->from_lid};
    completion_add(qp->verbs.recv_cq, completion, NULL, message->solicited);
    qp->is_receiving = false;
}

static void take_datagram(struct queue_pair *qp, const struct message *message)
{
    if (qp->verbs.qp_type != IBV_QPT_UD || qp->verbs.state != IBV_QPS_RTS ||
        qp->attributes.qkey != message->psn || !queue_pair_take_receive(qp))
        return;
    require(memory_allows(qp->verbs.pd, qp->receive.range, IBV_ACCESS_LOCAL_WRITE),
            "a receive lies in writable registered memory");
    uint32_t bytes = sizeof(struct ibv_grh) + message->bytes;
    bool fits = bytes <= qp->receive.range.length;
    if (fits)
        memory_write(qp->receive.range, sizeof(struct ibv_grh), message->data, message->bytes);
    complete_receive(qp, message, bytes, fits ? IBV_WC_SUCCESS : IBV_WC_LOC_LEN_ERR);
    if (!fits)
        queue_pair_fail(qp);
}

/* These three return whether the message is done with. */

static bool serve_send(struct queue_pair *qp, const struct message *message)
{
    if (!qp->is_receiving && !queue_pair_take_receive(qp))
        return false;
    qp->is_receiving = true;
    require(memory_allows(qp->verbs.pd, qp->receive.range, IBV_ACCESS_LOCAL_WRITE),
            "a receive lies in writable registered memory");
    require(message->remote.length <= qp->receive.range.length, "a send fits its receive");
    struct message answer = answer_to(message, MESSAGE_ANSWER);
    if (message->last && !transmit(&answer))
        return false;
    memory_write(qp->receive.range, message->offset, message->data, message->bytes);
    if (message->last)
        complete_receive(qp, message, message->remote.length, IBV_WC_SUCCESS);
    return true;
}

static bool serve_read(struct queue_pair *qp, const struct message *message)
{
    require(message->reads <= qp->attributes.max_dest_rd_atomic,
            "a requester keeps within the responder's limit on reads");
    struct message answer = answer_to(message, MESSAGE_ANSWER);
    do {
        choose_fragment(&answer, message->remote.length, qp->served);
        memory_read(message->remote, answer.offset, fragment, answer.bytes);
        if (!transmit(&answer))
            return false;
        qp->served += answer.bytes;
    } while (!answer.last);
    qp->served = 0;
    return true;
}

static bool serve(struct queue_pair *qp, const struct message *message)
{
    require(message->mtu == qp->attributes.path_mtu, "both ends use one path MTU");
    if (message->kind == MESSAGE_SEND)
        return serve_send(qp, message);
    struct message answer = answer_to(message, MESSAGE_ANSWER);
    unsigned access =
        message->kind == MESSAGE_READ ? IBV_ACCESS_REMOTE_READ : IBV_ACCESS_REMOTE_WRITE;
    if (!(qp->attributes.qp_access_flags & access) ||
        !memory_allows(qp->verbs.pd, message->remote, access)) {
        answer.status = IBV_WC_REM_ACCESS_ERR;
        if (!transmit(&answer))
            return false;
        queue_pair_fail(qp);
        return true;
    }
    if (message->kind == MESSAGE_READ)
        return serve_read(qp, message);
    memory_write(message->remote, message->offset, message->data, message->bytes - qp->served);
    bool done = !message->last || transmit(&answer);
    qp->served = done ? 0 : message->bytes;
    return done;
}

static bool is_from_partner(const struct queue_pair *qp, const struct message *message,
                            uint32_t psn)
{
    return qp->verbs.state != IBV_QPS_ERR && qp->attributes.ah_attr.dlid == message->from_lid &&
           qp->attributes.dest_qp_num == message->from_qp && psn == message->psn;
}

static void serve_arrived(struct queue_pair *qp)
{
    struct message *message;
    bool pauses = false; /* within a write, so that a poll can see it half placed */
    while (!pauses && qp->verbs.state >= IBV_QPS_RTR && (message = STAILQ_FIRST(&qp->arrived))) {
        bool expected = is_from_partner(qp, message, qp->attributes.rq_psn);
        if (expected && !serve(qp, message))
            return;
        moved = true;
        pauses = message->kind == MESSAGE_WRITE && !message->last;
        STAILQ_REMOVE_HEAD(&qp->arrived, link);
        if (expected)
            free(message);
        else
            STAILQ_INSERT_TAIL(&refused, message, link);
    }
}

static void take_arrival(struct message *message)
{
    struct queue_pair *qp = queue_pair_find(message->to_lid, message->to_qp);
    moved = true;
    if (message->kind <= MESSAGE_READ && qp && qp->verbs.qp_type == IBV_QPT_RC) {
        STAILQ_INSERT_TAIL(&qp->arrived, message, link);
    } else if (message->kind <= MESSAGE_READ) {
        STAILQ_INSERT_TAIL(&refused, message, link);
    } else {
        if (qp && message->kind == MESSAGE_DATAGRAM)
            take_datagram(qp, message);
        else if (qp && is_from_partner(qp, message, qp->attributes.sq_psn))
            take_answer(qp, message);
        free(message);
    }
}

static void step(void)
{
    static int64_t next_check;
    bool checks = now() > next_check;
    if (checks)
        next_check = now() + CHECK_NANOSECONDS / 2;
    moved = blocked = false;
    struct message *message;
    while ((message = wire_receive()))
        take_arrival(message);
    struct queue_pair *qp;
    LIST_FOREACH (qp, &queue_pairs, link) {
        serve_arrived(qp);
        while (qp->issued != qp->posted && issue_fragment(qp))
            continue;
        if (checks)
            check_for_silence(qp);
    }
    while ((message = STAILQ_FIRST(&refused))) {
        struct message lost = answer_to(message, MESSAGE_LOST);
        if (!transmit(&lost) && wire_reaches(lost.to_lid))
            break;
        STAILQ_REMOVE_HEAD(&refused, link);
        free(message);
    }
}

void engine_poll(void)
{
    atomic_store_explicit(&polled, true, memory_order_relaxed);
    step();
}

/* Returns how long the engine may sleep. */
static long step_alone(void)
{
    LOCKED;
    wire_prepare_to_sleep();
    step();
    return moved ? 0 : blocked ? NAP_NANOSECONDS : CHECK_NANOSECONDS;
}

static pthread_t thread;
static pid_t owner; /* a forked child has no engine */
static atomic_bool stopping;

static void *run(void *unused)
{
    pthread_setname_np(pthread_self(), "tern-helper"); /* so that it counts as no caller of MPI */
    while (!stopping) {
        while (!stopping && atomic_exchange(&polled, false))
            nanosleep(&(struct timespec){.tv_nsec = NAP_NANOSECONDS}, NULL);
        long rest = step_alone();
        if (rest && !stopping)
            wire_sleep(rest);
    }
    return unused;
}

void engine_start(void)
{
    sigset_t all;
    sigset_t previous;
    owner = getpid();
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    require(pthread_create(&thread, NULL, run, NULL) == 0, "the engine's thread starts");
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
}

/* Valgrind counts the storage of a thread that runs at exit as possibly lost. */
__attribute__((destructor)) static void engine_stop(void)
{
    if (getpid() != owner)
        return;
    stopping = true;
    wire_wake();
    pthread_join(thread, NULL);
}
