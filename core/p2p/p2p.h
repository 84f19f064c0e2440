/* The bodies of MPI's sends and receives. Receives are inline, so that a small message goes from
 * its transport to the boundary in one function; bindings/short_way.h does that for sends. */
#pragma once

#include "core/p2p/direct.h"
#include "core/p2p/operation.h"

struct info;

/* A ready send is a standard one: the receive being posted would save nothing. */
enum send_mode {
    SEND_STANDARD,
    SEND_SYNCHRONOUS,
    SEND_BUFFERED
};

void p2p_set_up(void);

/* Blocks until buffered and freed sends have left. */
void p2p_drain(void);

void p2p_tear_down(void);

ALWAYS_INLINE struct envelope envelope_to_send(const struct comm *comm, int tag)
{
    return (struct envelope){comm->context, comm->rank, tag};
}

/* A standard send with no request, if the message can leave at once in one packet. */
ALWAYS_INLINE bool p2p_try_send(struct buffer buffer, int dest, int tag, const struct comm *comm)
{
    return likely(buffer.type->plain && dest >= 0) &&
           eager_try_send(comm_peer(comm, dest), envelope_to_send(comm, tag), buffer.base,
                          buffer_bytes(buffer));
}

/* Starts a send in any mode, to any destination. */
int p2p_start_send(struct request *request, enum send_mode mode, struct buffer buffer, int dest,
                   int tag, struct comm *comm);

ALWAYS_INLINE void p2p_start_receive(struct request *request, struct buffer buffer, int source,
                                     int tag, const struct comm *comm)
{
    if (unlikely(source == MPI_PROC_NULL))
        operation_skip(request);
    else
        receive_start(request, (struct envelope){comm->context, source, tag}, buffer);
}

/* With no `request`, it blocks. */
int p2p_isend(enum send_mode mode, const void *buf, int64_t count, struct datatype *type, int dest,
              int tag, struct comm *comm, struct request **request);

ALWAYS_INLINE int p2p_send(enum send_mode mode, const void *buf, int64_t count,
                           struct datatype *type, int dest, int tag, struct comm *comm)
{
    return p2p_isend(mode, buf, count, type, dest, tag, comm, NULL);
}

ALWAYS_INLINE int p2p_irecv(void *buf, int64_t count, struct datatype *type, int source, int tag,
                            struct comm *comm, struct request **request)
{
    *request = request_take(&comm->object);
    p2p_start_receive(*request, (struct buffer){buf, count, type}, source, tag, comm);
    return MPI_SUCCESS;
}

ALWAYS_INLINE int p2p_recv_posted(void *buf, int64_t count, struct datatype *type, int source,
                                  int tag, struct comm *comm, MPI_Status *status)
{
    struct request *request;
    p2p_irecv(buf, count, type, source, tag, comm, &request);
    return request_conclude(request, status);
}

ALWAYS_INLINE int p2p_recv(void *buf, int64_t count, struct datatype *type, int source, int tag,
                           struct comm *comm, MPI_Status *status)
{
    struct direct found;
    if (unlikely(source < 0 || !type->plain ||
                 !direct_find(comm_peer(comm, source),
                              (struct envelope){comm->context, source, tag}, count * type->size,
                              &found)))
        return p2p_recv_posted(buf, count, type, source, tag, comm, status);
    memory_copy(buf, direct_data(&found), found.bytes);
    status_fill(status, &(struct outcome){
                            .source = source, .tag = found.envelope->tag, .bytes = found.bytes});
    direct_take(&found);
    return MPI_SUCCESS;
}

int p2p_send_init(enum send_mode mode, const void *buf, int64_t count, struct datatype *type,
                  int dest, int tag, struct comm *comm, struct request **request);
int p2p_recv_init(void *buf, int64_t count, struct datatype *type, int source, int tag,
                  struct comm *comm, struct request **request);

int p2p_sendrecv(const void *sendbuf, int64_t sendcount, struct datatype *sendtype, int dest,
                 int sendtag, void *recvbuf, int64_t recvcount, struct datatype *recvtype,
                 int source, int recvtag, struct comm *comm, MPI_Status *status);
int p2p_sendrecv_replace(void *buf, int64_t count, struct datatype *type, int dest, int sendtag,
                         int source, int recvtag, struct comm *comm, MPI_Status *status);
int p2p_isendrecv(const void *sendbuf, int64_t sendcount, struct datatype *sendtype, int dest,
                  int sendtag, void *recvbuf, int64_t recvcount, struct datatype *recvtype,
                  int source, int recvtag, struct comm *comm, struct request **request);
int p2p_isendrecv_replace(void *buf, int64_t count, struct datatype *type, int dest, int sendtag,
                          int source, int recvtag, struct comm *comm, struct request **request);
