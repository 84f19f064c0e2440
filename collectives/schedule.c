/* Carries out the steps that move data. */
#include "collectives/schedule.h"

#include "core/p2p/direct.h"
#include "core/p2p/multicast.h"

#include <inttypes.h>

struct coll_part {
    struct request request;
    LIST_ENTRY(coll_part) link;
    const struct team *team;
    int rank;
    bool is_receive;
    const void *left; /* the operands of a receive that reduces */
    const void *right;
};

struct scratch_block {
    struct scratch_block *next;
    _Alignas(16) char bytes[];
};

static LIST_HEAD(, coll_part) free_parts;

static void note_mismatch(struct coll *coll, int rank, int64_t sent, int64_t expected)
{
    if (coll->error)
        return;
    coll->error = MPI_ERR_TRUNCATE;
    coll->mismatch.rank = rank;
    coll->mismatch.sent = sent;
    coll->mismatch.expected = expected;
}

int coll_raise(const struct coll *coll)
{
    return error_raise(coll->error,
                       "the ranks disagree on the size: rank %d sent %" PRId64
                       " bytes where %" PRId64 " were expected",
                       coll->mismatch.rank, coll->mismatch.sent, coll->mismatch.expected);
}

int coll_refuse_root(const struct comm *comm, int root)
{
    return error_raise(MPI_ERR_ROOT, "root is %d; the ranks run from 0 to %d", root,
                       comm->remote_size - 1);
}

/* The other end's rank in the communicator. */
static int rank_of(const struct coll *coll, const struct coll_part *part)
{
    if (part->team->level == TEAM_REMOTE)
        return part->rank;
    return group_rank_of(coll->team->group, group_peer_index(part->team->group, part->rank));
}

static void finish_part(struct request *request)
{
    struct coll_part *part = (struct coll_part *)request;
    struct coll *coll = request->context;
    if (unlikely(request->outcome.error || request->outcome.bytes != request->capacity) &&
        part->is_receive)
        note_mismatch(coll, rank_of(coll, part),
                      request->outcome.error ? request->length : request->outcome.bytes,
                      request->capacity);
    LIST_REMOVE(part, link);
    LIST_INSERT_HEAD(&free_parts, part, link);
    if (coll->is_parked && LIST_EMPTY(&coll->parts))
        coll_resume(coll);
}

static NOINLINE void add_free_part(void)
{
    struct coll_part *part = memory_allocate(sizeof *part);
    request_init(&part->request, NULL);
    part->request.on_complete = finish_part;
    LIST_INSERT_HEAD(&free_parts, part, link);
}

void coll_tear_down(void)
{
    for (struct coll_part *part = LIST_FIRST(&free_parts), *next; part; part = next) {
        next = LIST_NEXT(part, link);
        free(part);
    }
    LIST_INIT(&free_parts);
    recordings_tear_down();
}

ALWAYS_INLINE struct coll_part *begin_part(struct coll *coll, const struct team *team, int rank,
                                           bool is_receive)
{
    if (unlikely(LIST_EMPTY(&free_parts)))
        add_free_part();
    struct coll_part *part = LIST_FIRST(&free_parts);
    LIST_REMOVE(part, link);
    LIST_INSERT_HEAD(&coll->parts, part, link);
    part->request.context = coll;
    part->request.sink = NULL;
    part->team = team;
    part->rank = rank;
    part->is_receive = is_receive;
    return part;
}

void coll_send_slowly(struct coll *coll, const struct team *team, int rank, const void *base,
                      int64_t count, struct datatype *type)
{
    struct buffer data = {(void *)base, count, type};
    if (coll->is_recording) {
        coll_record(coll, &(struct step){STEP_SEND, rank, team, .buffer = data});
        return;
    }
    struct coll_part *part = begin_part(coll, team, rank, false);
    send_start(&part->request, team_peer(team, rank), coll_envelope(coll, team, team->rank), data,
               false);
}

void coll_send_to_all(struct coll *coll, const struct team *team, const struct buffer *data)
{
    if (unlikely(coll->is_recording)) {
        coll_record(coll, &(struct step){STEP_SEND_TO_ALL, .team = team, .buffer = *data});
        return;
    }
    int notice = team->size > 2 && team_is_local(team) ? multicast_post(*data) : NO_NOTICE;
    for (int distance = 1; distance < team->size; distance++) {
        int rank = team_rank_at(team, -distance);
        if (notice == NO_NOTICE ||
            !multicast_try_send(team_peer(team, rank), coll_envelope(coll, team, team->rank),
                                notice, buffer_bytes(*data)))
            coll_send(coll, team, rank, *data);
    }
}

/* A message of the wrong size is left for the posted receive to report. */
ALWAYS_INLINE bool find_directly(const struct coll *coll, const struct team *team, int rank,
                                 int64_t bytes, struct direct *found)
{
    return coll->is_blocking &&
           direct_find(team_peer(team, rank), coll_envelope(coll, team, rank), bytes, found) &&
           likely(found->bytes == bytes);
}

static NOINLINE void post_receive(struct coll *coll, const struct team *team, int rank, void *base,
                                  int64_t count, struct datatype *type)
{
    struct buffer data = {base, count, type};
    if (unlikely(coll->is_recording)) {
        coll_record(coll, &(struct step){STEP_RECEIVE, rank, team, .buffer = data});
        return;
    }
    struct coll_part *part = begin_part(coll, team, rank, true);
    receive_start(&part->request, coll_envelope(coll, team, rank), data);
}

void coll_receive_items(struct coll *coll, const struct team *team, int rank, void *base,
                        int64_t count, struct datatype *type)
{
    struct direct found;
    if (unlikely(!type->plain || !find_directly(coll, team, rank, count * type->size, &found))) {
        post_receive(coll, team, rank, base, count, type);
        return;
    }
    memory_copy(base, direct_data(&found), found.bytes);
    direct_take(&found);
}

static void reduce_arrival(struct request *request, int64_t offset, const void *data, int64_t bytes)
{
    const struct coll_part *part = (struct coll_part *)request;
    const struct coll *coll = request->context;
    const void *left = part->left ? address_at(part->left, offset) : data;
    const void *right = part->right ? address_at(part->right, offset) : data;
    coll->kernel(address_at(request->base, offset), left, right,
                 bytes >> __builtin_ctzll(coll->type->size));
}

void coll_receive_into_kernel(struct coll *coll, const struct team *team, int rank, void *out,
                              const void *left, const void *right, int64_t count)
{
    struct buffer data = {out, count, coll->type};
    struct direct found;
    if (find_directly(coll, team, rank, buffer_bytes(data), &found)) {
        const void *theirs = direct_data(&found);
        coll->kernel(out, left ? left : theirs, right ? right : theirs, count);
        direct_take(&found);
        return;
    }
    if (unlikely(coll->is_recording)) {
        coll_record(coll, &(struct step){STEP_RECEIVE_REDUCE, rank, team, data, .left = left,
                                         .right = right});
        return;
    }
    struct coll_part *part = begin_part(coll, team, rank, true);
    part->request.sink = reduce_arrival;
    part->left = left;
    part->right = right;
    receive_start(&part->request, coll_envelope(coll, team, rank), data);
}

void coll_copy_slowly(struct coll *coll, const struct buffer *to, const struct buffer *from)
{
    if (coll->is_recording) {
        coll_record(coll, &(struct step){STEP_COPY, .buffer = *to, .from = *from});
        return;
    }
    if (buffer_bytes(*to) != buffer_bytes(*from))
        note_mismatch(coll, coll->team->rank, buffer_bytes(*from), buffer_bytes(*to));
    buffer_copy(*to, *from, min64(buffer_bytes(*to), buffer_bytes(*from)));
}

void coll_do(struct coll *coll, coll_chore *chore, const void *argument)
{
    if (coll->is_recording)
        coll_record(coll, &(struct step){STEP_CHORE, .chore = chore, .argument = argument});
    else
        chore(coll, argument);
}

void coll_describe(const void *subject, FILE *line)
{
    const struct coll *coll = subject;
    const struct coll_part *part = LIST_FIRST(&coll->parts);
    if (!part)
        return;
    fprintf(line, "rank %d to %s", team_peer(part->team, part->rank)->id.rank,
            part->is_receive ? "make the same call" : "receive its part");
    if (part->request.capacity)
        fprintf(line, " (%" PRId64 " bytes)", part->request.capacity);
    context_describe(coll->context, line);
}

void coll_wait_for_parts(struct coll *coll)
{
    if (!coll->is_blocking) {
        coll_record(coll, &(struct step){.kind = STEP_WAIT});
        return;
    }
    struct waiter waiter = {.describe = coll_describe, .subject = coll};
    pacing_hold_back();
    do
        progress_wait(&waiter);
    while (!LIST_EMPTY(&coll->parts));
}

void *coll_large_scratch(struct coll *coll, size_t bytes)
{
    struct scratch_block *block = memory_allocate(sizeof *block + bytes + CACHE_LINE);
    block->next = coll->scratch;
    coll->scratch = block;
    return block->bytes + -(uintptr_t)block->bytes % CACHE_LINE;
}

void coll_free_scratch(struct coll *coll)
{
    while (coll->scratch) {
        struct scratch_block *block = coll->scratch;
        coll->scratch = block->next;
        free(block);
    }
}
