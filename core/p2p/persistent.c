/* Persistent sends and receives: a request that remembers its arguments. */
#include "core/p2p/p2p.h"

struct arguments {
    struct buffer buffer;
    enum send_mode mode;
    int rank;
    int tag;
};

static int start_send(struct request *request)
{
    const struct arguments *saved = request->context;
    struct comm *comm = (struct comm *)request->owner;
    if (saved->mode == SEND_STANDARD &&
        p2p_try_send(saved->buffer, saved->rank, saved->tag, comm)) {
        request->outcome = OUTCOME_EMPTY;
        request->state = REQUEST_COMPLETE;
        return MPI_SUCCESS;
    }
    return p2p_start_send(request, saved->mode, saved->buffer, saved->rank, saved->tag, comm);
}

static int start_receive(struct request *request)
{
    const struct arguments *saved = request->context;
    p2p_start_receive(request, saved->buffer, saved->rank, saved->tag,
                      (struct comm *)request->owner);
    return MPI_SUCCESS;
}

static int destroy(struct request *request)
{
    struct arguments *saved = request->context;
    object_release(&saved->buffer.type->object);
    free(saved);
    return MPI_SUCCESS;
}

static const struct request_class persistent_send = {.start = start_send, .destroy = destroy};
static const struct request_class persistent_receive = {.start = start_receive, .destroy = destroy};

static int create(const struct request_class *class, struct arguments saved, struct comm *comm,
                  struct request **request)
{
    object_retain(&saved.buffer.type->object);
    *request = request_create(class, &comm->object, memory_duplicate(&saved, sizeof saved));
    (*request)->state = REQUEST_INACTIVE;
    return MPI_SUCCESS;
}

int p2p_send_init(enum send_mode mode, const void *buf, int64_t count, struct datatype *type,
                  int dest, int tag, struct comm *comm, struct request **request)
{
    struct arguments saved = {{(void *)buf, count, type}, mode, dest, tag};
    return create(&persistent_send, saved, comm, request);
}

int p2p_recv_init(void *buf, int64_t count, struct datatype *type, int source, int tag,
                  struct comm *comm, struct request **request)
{
    struct arguments saved = {{buf, count, type}, .rank = source, .tag = tag};
    return create(&persistent_receive, saved, comm, request);
}
