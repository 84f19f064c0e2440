/* Runs a collective algorithm, which is a plain function that issues steps.
 *
 * Steps run as they are issued. In a blocking call coll_wait blocks. In a nonblocking one, the
 * first wait that would block starts a recording instead, which the progress engine plays later. So
 * an algorithm never reads or writes data itself. A persistent call issues its steps at each start.
 *
 * Between two members, messages are received in the order in which they were sent. An error does
 * not stop the steps, so that the other members finish too. */
#pragma once

#include "collectives/blocks.h"
#include "collectives/collectives.h"
#include "collectives/selection.h"
#include "core/p2p/operation.h"

/* The checked arguments of a call. What does not matter on this rank is zero. */
struct coll_call {
    struct blocks send;
    struct blocks receive;
    struct op *op;
    const struct neighborhood *neighbors; /* the communicator keeps it */
    int root;
    bool is_in_place;
};

/* A send or receive that is under way. */
struct coll_part;

enum {
    COLL_SMALL_SCRATCH = 512
};

/* The order of the fields decides what a call leaves on the stack, which ScaLAPACK 2.2.1 reads by
 * mistake: see tests/clients/prebuilt.py. */
struct coll {
    _Alignas(16) char small_scratch[COLL_SMALL_SCRATCH];

    uint64_t context;
    int tag;
    int error;
    bool is_blocking;
    bool is_recording;
    bool is_parked; /* a recording waits for `parts` */
    const struct team *team;
    const struct team *remote; /* NULL, unless on an intercommunicator */
    LIST_HEAD(, coll_part) parts;
    struct scratch_block *scratch;
    size_t small_scratch_used;

    /* For reductions (reduction.h). */
    struct op *op;
    struct datatype *type;
    void *spare;
    int64_t spare_count;
    op_kernel *kernel; /* NULL unless the data is a plain array that one can take in any parts */

    struct {
        int rank;
        int64_t sent;
        int64_t expected;
    } mismatch; /* behind `error` */
};

typedef void coll_issuer(struct coll *coll, const struct coll_call *call);

/* Work on local data, as a step. */
typedef void coll_chore(struct coll *coll, const void *argument);

struct step {
    enum {
        STEP_SEND,
        STEP_SEND_TO_ALL,
        STEP_RECEIVE,
        STEP_RECEIVE_REDUCE,
        STEP_COPY,
        STEP_COMBINE,
        STEP_CHORE,
        STEP_WAIT
    } kind;
    int rank;
    const struct team *team;
    struct buffer buffer;
    union {
        struct buffer from;
        struct {
            const void *left;
            const void *right;
        };
        struct {
            coll_chore *chore;
            const void *argument;
        };
    };
};

/* In recording.c. */
void coll_record(struct coll *coll, const struct step *step);
void coll_resume(struct coll *coll);
void recordings_tear_down(void);
int coll_run_later(enum collective kind, coll_issuer *issue, const struct coll_call *call,
                   struct comm *comm, struct coll_form form);

void coll_send_slowly(struct coll *coll, const struct team *team, int rank, const void *base,
                      int64_t count, struct datatype *type);

ALWAYS_INLINE struct peer *team_peer(const struct team *team, int rank)
{
    return peer_at(group_peer_index(team->group, rank));
}

ALWAYS_INLINE struct envelope coll_envelope(const struct coll *coll, const struct team *team,
                                            int source)
{
    return (struct envelope){coll->context, source, coll->tag + (int)team->level};
}

ALWAYS_INLINE void coll_send(struct coll *coll, const struct team *team, int rank,
                             struct buffer data)
{
    if (unlikely(coll->is_recording || !data.type->plain ||
                 !eager_try_send(team_peer(team, rank), coll_envelope(coll, team, team->rank),
                                 data.base, buffer_bytes(data))))
        coll_send_slowly(coll, team, rank, data.base, data.count, data.type);
}

/* Sends to every other member. Inside a node, up to 64 KiB are copied only once for all. */
void coll_send_to_all(struct coll *coll, const struct team *team, const struct buffer *data);

void coll_receive_items(struct coll *coll, const struct team *team, int rank, void *base,
                        int64_t count, struct datatype *type);

/* A message of another size than the buffer's is an error. */
ALWAYS_INLINE void coll_receive(struct coll *coll, const struct team *team, int rank,
                                struct buffer data)
{
    coll_receive_items(coll, team, rank, data.base, data.count, data.type);
}

/* out = left op right with coll->kernel, as the message arrives in place of the NULL operand. */
void coll_receive_into_kernel(struct coll *coll, const struct team *team, int rank, void *out,
                              const void *left, const void *right, int64_t count);

void coll_copy_slowly(struct coll *coll, const struct buffer *to, const struct buffer *from);

ALWAYS_INLINE void coll_copy(struct coll *coll, struct buffer to, struct buffer from)
{
    if (unlikely(coll->is_recording || !to.type->plain || !from.type->plain ||
                 buffer_bytes(to) != buffer_bytes(from)))
        coll_copy_slowly(coll, &(struct buffer){to.base, to.count, to.type},
                         &(struct buffer){from.base, from.count, from.type});
    else if (to.base != from.base)
        memory_copy(to.base, from.base, buffer_bytes(to));
}

/* `argument` must last as long as the collective, as scratch memory does. */
void coll_do(struct coll *coll, coll_chore *chore, const void *argument);

void coll_wait_for_parts(struct coll *coll);

/* Later steps run once all sends and receives so far are done. */
ALWAYS_INLINE void coll_wait(struct coll *coll)
{
    if (!LIST_EMPTY(&coll->parts))
        coll_wait_for_parts(coll);
}

/* Whether all steps so far are done. Nothing polls during a recording, so then they never are. */
ALWAYS_INLINE bool coll_is_idle(const struct coll *coll)
{
    return LIST_EMPTY(&coll->parts);
}

void *coll_large_scratch(struct coll *coll, size_t bytes);

/* Memory that lasts until the collective ends. It can be used at once, even while recording. */
ALWAYS_INLINE void *coll_scratch(struct coll *coll, size_t bytes)
{
    if (bytes > COLL_SMALL_SCRATCH - coll->small_scratch_used)
        return coll_large_scratch(coll, bytes);
    void *memory = coll->small_scratch + coll->small_scratch_used;
    coll->small_scratch_used += round_up(bytes, 16);
    return memory;
}

void coll_free_scratch(struct coll *coll);
void coll_describe(const void *coll, FILE *line);

/* Records the cause of coll->error, and returns it. */
int coll_raise(const struct coll *coll) COLD;

/* The kind is part of the tag, so that ranks in different collectives never take each other's
 * data. Blocking calls are numbered apart from the others: ranks then need not agree on the order
 * between the two sorts, as mpi4py's Iagree assumes. */
ALWAYS_INLINE void coll_prepare(struct coll *coll, enum collective kind, struct comm *comm,
                                bool is_blocking)
{
    const struct teams *teams = teams_of(comm);
    unsigned serial = 2 * comm->collectives_started[is_blocking]++ + is_blocking;
    unsigned tag = (serial * COLL_KINDS + kind) * TEAM_LEVELS;
    coll->context = comm->context + CONTEXT_COLLECTIVE;
    coll->tag = (int)(tag & INT32_MAX);
    coll->team = &teams->whole;
    coll->remote = comm_is_inter(comm) ? &teams->remote : NULL;
    coll->error = MPI_SUCCESS;
    coll->is_blocking = is_blocking;
    coll->is_recording = false;
    coll->is_parked = false;
    LIST_INIT(&coll->parts);
    coll->scratch = NULL;
    coll->small_scratch_used = 0;
}

ALWAYS_INLINE void coll_call_free(const struct coll_call *call)
{
    if (call->send.each)
        free(call->send.each);
    if (call->receive.each)
        free(call->receive.each);
}

/* Runs a call in any form, and takes over its lists of blocks. */
ALWAYS_INLINE int coll_run(enum collective kind, coll_issuer *issue, struct coll_call call,
                           struct comm *comm, struct coll_form form)
{
    if (form.request) {
        struct coll_call kept = call; /* only this copy needs an address */
        return coll_run_later(kind, issue, &kept, comm, form);
    }
    struct coll coll;
    coll_prepare(&coll, kind, comm, true);
    issue(&coll, &call);
    coll_wait(&coll);
    if (coll.scratch)
        coll_free_scratch(&coll);
    coll_call_free(&call);
    return unlikely(coll.error) ? coll_raise(&coll) : MPI_SUCCESS;
}

/* What this process is to a collective that has a root. */
enum role {
    ROLE_ROOT = 1,
    ROLE_MEMBER = 2, /* it has a block of its own, as the root of an intracommunicator does too */
};

int coll_refuse_root(const struct comm *comm, int root) COLD;

ALWAYS_INLINE int coll_check_root(const struct comm *comm, int root, unsigned *roles)
{
    bool is_inter = comm_is_inter(comm);
    if (likely((unsigned)root < (unsigned)comm->remote_size)) {
        *roles = !is_inter && root == comm->rank ? ROLE_ROOT | ROLE_MEMBER : ROLE_MEMBER;
        return MPI_SUCCESS;
    }
    *roles = root == MPI_ROOT ? ROLE_ROOT : 0;
    if (is_inter && (root == MPI_ROOT || root == MPI_PROC_NULL))
        return MPI_SUCCESS;
    return coll_refuse_root(comm, root);
}

/* Where MPI_IN_PLACE means nothing, buffer_check refuses it. */
ALWAYS_INLINE bool coll_is_in_place(const void *buffer, const struct comm *comm)
{
    return buffer == MPI_IN_PLACE && !comm_is_inter(comm);
}
