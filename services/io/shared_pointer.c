/* Rank 0's counter, and the messages that reach it. */
#include "services/io/shared_pointer.h"

#include "collectives/collectives.h"
#include "core/base/memory.h"
#include "core/p2p/exchange.h"
#include "core/p2p/operation.h"

struct pointer_keeper {
    struct comm *comm;
    int64_t position;
    struct request question;
    int64_t change;
    struct task answering;
};

struct answer {
    struct request message;
    int64_t position;
};

static int64_t advance(struct pointer_keeper *keeper, int64_t bytes)
{
    int64_t old = keeper->position;
    keeper->position += min64(bytes, INT64_MAX - old);
    return old;
}

static void defer_answer(struct request *question)
{
    progress_defer(&CONTAINER_OF(question, struct pointer_keeper, question)->answering);
}

static void await_question(struct pointer_keeper *keeper)
{
    request_init(&keeper->question, NULL);
    keeper->question.on_complete = defer_answer;
    receive_start(&keeper->question,
                  (struct envelope){keeper->comm->context, MPI_ANY_SOURCE, TAG_POINTER_CHANGE},
                  (struct buffer){&keeper->change, 1, datatype_int64});
}

static void free_answer(struct request *message)
{
    free(CONTAINER_OF(message, struct answer, message));
}

static bool answer_question(struct task *task)
{
    struct pointer_keeper *keeper = CONTAINER_OF(task, struct pointer_keeper, answering);
    struct answer *answer = memory_allocate(sizeof *answer);
    answer->position = advance(keeper, keeper->change);
    request_init(&answer->message, NULL);
    answer->message.on_complete = free_answer;
    send_start(&answer->message, comm_peer(keeper->comm, keeper->question.outcome.source),
               (struct envelope){keeper->comm->context, 0, TAG_POINTER_VALUE},
               (struct buffer){&answer->position, 1, datatype_int64}, false);
    await_question(keeper);
    return true;
}

void shared_pointer_set_up(struct file *file)
{
    if (file->comm->rank != 0)
        return;
    file->keeper = memory_zeroed(1, sizeof *file->keeper);
    file->keeper->comm = file->comm;
    file->keeper->answering.run = answer_question;
    await_question(file->keeper);
}

void shared_pointer_stop(struct file *file)
{
    struct pointer_keeper *keeper = file->keeper;
    if (!keeper)
        return;
    keeper->question.on_complete = NULL;
    if (!request_is_done(&keeper->question))
        operation_cancel(&keeper->question);
    progress_cancel(&keeper->answering);
    free(keeper);
    file->keeper = NULL;
}

int64_t shared_pointer_take(struct file *file, int64_t bytes)
{
    if (file->keeper)
        return advance(file->keeper, bytes);
    const struct comm *comm = file->comm;
    int64_t position;
    struct request answer;
    request_init(&answer, NULL);
    receive_start(&answer, (struct envelope){comm->context, 0, TAG_POINTER_VALUE},
                  (struct buffer){&position, 1, datatype_int64});
    peer_await_answer(comm_peer(comm, 0));
    exchange_send(group_peer_index(comm->group, 0),
                  (struct envelope){comm->context, comm->rank, TAG_POINTER_CHANGE},
                  (struct buffer){&bytes, 1, datatype_int64});
    request_await(&answer);
    peer_answered(comm_peer(comm, 0));
    return position;
}

/* The last rank has the total only when every rank is past its earlier accesses. */
int shared_pointer_take_ordered(struct file *file, int64_t bytes, int64_t *position)
{
    struct comm *comm = file->comm;
    int64_t end;
    TRY(coll_scan(&bytes, &end, 1, datatype_int64, op_of(MPI_SUM), comm, COLL_BLOCKING));
    int64_t base = comm->rank == comm->size - 1 ? shared_pointer_take(file, end) : 0;
    TRY(coll_bcast(&base, 1, datatype_int64, comm->size - 1, comm, COLL_BLOCKING));
    *position = base + min64(end - bytes, INT64_MAX - base);
    return MPI_SUCCESS;
}

void shared_pointer_set(struct file *file, int64_t position)
{
    if (file->keeper)
        file->keeper->position = position;
}
