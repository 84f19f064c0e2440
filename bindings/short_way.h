/* The commonest small-message cases, tried ahead of the boundary's general way.
 *
 * Each function takes the MPI function's own arguments. It either does the whole call and returns
 * true, or changes nothing, and the general way then also reports any error. None waits, allocates
 * or releases the lock midway, which keeps them short. */
#pragma once

#include "core/p2p/p2p.h"

/* Takes the lock by its bias. Giving up leaves that half done, which lock_acquire completes. */
ALWAYS_INLINE struct comm *short_enter(MPI_Comm comm)
{
    return likely(lock_try_bias()) ? handle_find(OBJECT_COMM, HANDLE_BITS(comm)) : NULL;
}

ALWAYS_INLINE bool short_leave(void)
{
    lock_release_bias();
    return true;
}

ALWAYS_INLINE bool short_measure(const void *buf, int64_t count, MPI_Datatype datatype,
                                 int64_t *bytes)
{
    const struct datatype *type = datatype_of(datatype);
    return likely(type && type->plain && count >= 0 &&
                  !__builtin_mul_overflow(count, type->size, bytes) &&
                  (buffer_is_address(buf) || count == 0));
}

ALWAYS_INLINE bool short_send(const void *buf, int64_t count, MPI_Datatype datatype, int dest,
                              int tag, MPI_Comm handle)
{
    int64_t bytes;
    const struct comm *comm = short_enter(handle);
    if (unlikely(!comm || (unsigned)dest >= (unsigned)comm->remote_size || tag < 0))
        return false;
    struct peer *peer = peers.slots[group_peer_index(comm->remote, dest)];
    return likely(peer && short_measure(buf, count, datatype, &bytes) &&
                  eager_try_send(peer, envelope_to_send(comm, tag), buf, bytes)) &&
           short_leave();
}

ALWAYS_INLINE bool short_isend(const void *buf, int64_t count, MPI_Datatype datatype, int dest,
                               int tag, MPI_Comm comm, MPI_Request *request)
{
    if (unlikely(!request || !short_send(buf, count, datatype, dest, tag, comm)))
        return false;
    *request = HANDLE_AS(MPI_Request, request_finished.handle);
    return true;
}

ALWAYS_INLINE bool short_irecv(void *buf, int64_t count, MPI_Datatype datatype, int source, int tag,
                               MPI_Comm handle, MPI_Request *result)
{
    int64_t bytes;
    struct comm *comm = short_enter(handle);
    if (unlikely(!comm || (unsigned)source >= (unsigned)comm->remote_size || tag < 0 || !result ||
                 !short_measure(buf, count, datatype, &bytes) || !request_pool ||
                 !TAILQ_EMPTY(&unexpected_messages)))
        return false;
    struct request *request = request_take(&comm->object);
    *result = HANDLE_AS(MPI_Request, request->handle);
    request->match.envelope = (struct envelope){comm->context, source, tag};
    payload_set_plain(request, buf, bytes);
    posted_add(request);
    return short_leave();
}

ALWAYS_INLINE bool short_finish(struct request *request)
{
    if (!request_is_done(request)) {
        pacing_hold_back();
        if (direct_fill(request))
            return true;
        progress_poll_transports();
    }
    return request_is_done(request) && !request->outcome.error;
}

/* For a plain send or receive that is done, or that one poll finishes. */
ALWAYS_INLINE bool short_wait(MPI_Request *handle, MPI_Status *status)
{
    if (unlikely(!handle || (!status && status != MPI_STATUS_IGNORE) || !lock_try_bias()))
        return false;
    struct request *request = handle_find(OBJECT_REQUEST, HANDLE_BITS(*handle));
    if (unlikely(!request || request->class || !short_finish(request)))
        return false;
    *handle = MPI_REQUEST_NULL;
    status_fill(status, &request->outcome);
    if (request != &request_finished)
        request_give_back(request);
    return short_leave();
}
