/* A send and a receive as one operation. */
#include "core/p2p/p2p.h"

#include <inttypes.h>

int p2p_sendrecv(const void *sendbuf, int64_t sendcount, struct datatype *sendtype, int dest,
                 int sendtag, void *recvbuf, int64_t recvcount, struct datatype *recvtype,
                 int source, int recvtag, struct comm *comm, MPI_Status *status)
{
    if (p2p_try_send((struct buffer){(void *)sendbuf, sendcount, sendtype}, dest, sendtag, comm))
        return p2p_recv(recvbuf, recvcount, recvtype, source, recvtag, comm, status);
    struct request *receive;
    p2p_irecv(recvbuf, recvcount, recvtype, source, recvtag, comm, &receive);
    p2p_send(SEND_STANDARD, sendbuf, sendcount, sendtype, dest, sendtag, comm);
    return request_conclude(receive, status);
}

/* The receive may overwrite the buffer before the send has read it. */
static int pack_copy(const void *buf, int64_t count, struct datatype *type, struct buffer *copy)
{
    int64_t bytes = count * type->size;
    *copy = buffer_of_bytes(malloc(max64(bytes, 1)), bytes);
    if (!copy->base)
        return error_raise(MPI_ERR_NO_MEM, "no memory for a copy of %" PRId64 " bytes", bytes);
    datatype_pack(type, buf, 0, copy->base, bytes);
    return MPI_SUCCESS;
}

int p2p_sendrecv_replace(void *buf, int64_t count, struct datatype *type, int dest, int sendtag,
                         int source, int recvtag, struct comm *comm, MPI_Status *status)
{
    if (p2p_try_send((struct buffer){buf, count, type}, dest, sendtag, comm))
        return p2p_recv(buf, count, type, source, recvtag, comm, status);
    struct buffer copy;
    TRY(pack_copy(buf, count, type, &copy));
    int error = p2p_sendrecv(copy.base, copy.count, copy.type, dest, sendtag, buf, count, type,
                             source, recvtag, comm, status);
    free(copy.base);
    return error;
}

struct pair {
    struct request send;
    struct request receive;
    int unfinished;
    void *copy;
};

static void half_complete(struct request *half)
{
    struct request *whole = half->context;
    struct pair *pair = whole->context;
    if (--pair->unfinished == 0)
        request_complete(whole);
}

/* The status tells only of the receive, so a send that is cancelled alone would be lost unseen. */
static int cancel_pair(struct request *request)
{
    struct pair *pair = request->context;
    operation_cancel(&pair->receive);
    if (request_is_done(&pair->receive) && pair->receive.outcome.cancelled)
        operation_cancel(&pair->send);
    return MPI_SUCCESS;
}

static int conclude_pair(struct request *request, MPI_Status *status)
{
    return request_report(&((struct pair *)request->context)->receive, status);
}

static int destroy_pair(struct request *request)
{
    struct pair *pair = request->context;
    free(pair->copy);
    free(pair);
    return MPI_SUCCESS;
}

static void describe_pair(const struct request *request, FILE *line)
{
    const struct pair *pair = request->context;
    request_describe(request_is_done(&pair->receive) ? &pair->send : &pair->receive, line);
}

static const struct request_class pair_class = {.cancel = cancel_pair,
                                                .conclude = conclude_pair,
                                                .destroy = destroy_pair,
                                                .describe = describe_pair};

int p2p_isendrecv(const void *sendbuf, int64_t sendcount, struct datatype *sendtype, int dest,
                  int sendtag, void *recvbuf, int64_t recvcount, struct datatype *recvtype,
                  int source, int recvtag, struct comm *comm, struct request **request)
{
    struct pair *pair = memory_allocate(sizeof *pair);
    *request = request_create(&pair_class, &comm->object, pair);
    (*request)->stage = STAGE_SENDING; /* so that MPI_Finalize waits for it, if it is freed */
    pair->unfinished = 2;
    pair->copy = NULL;
    request_init_part(&pair->send, *request, half_complete);
    request_init_part(&pair->receive, *request, half_complete);
    p2p_start_receive(&pair->receive, (struct buffer){recvbuf, recvcount, recvtype}, source,
                      recvtag, comm);
    return p2p_start_send(&pair->send, SEND_STANDARD,
                          (struct buffer){(void *)sendbuf, sendcount, sendtype}, dest, sendtag,
                          comm);
}

int p2p_isendrecv_replace(void *buf, int64_t count, struct datatype *type, int dest, int sendtag,
                          int source, int recvtag, struct comm *comm, struct request **request)
{
    struct buffer copy;
    TRY(pack_copy(buf, count, type, &copy));
    p2p_isendrecv(copy.base, copy.count, copy.type, dest, sendtag, buf, count, type, source,
                  recvtag, comm, request);
    ((struct pair *)(*request)->context)->copy = copy.base;
    return MPI_SUCCESS;
}
