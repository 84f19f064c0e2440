/* MPI's sends in all their modes. Long, synchronous and buffered ones need a request, as do any
 * that find no room. */
#include "core/p2p/p2p.h"

#include "core/p2p/buffered.h"

int p2p_start_send(struct request *request, enum send_mode mode, struct buffer buffer, int dest,
                   int tag, struct comm *comm)
{
    if (dest == MPI_PROC_NULL) {
        operation_skip(request);
    } else if (mode == SEND_BUFFERED) {
        TRY(buffered_send(buffer, dest, tag, comm));
        request->outcome = OUTCOME_EMPTY;
        request_complete(request);
    } else {
        send_start(request, comm_peer(comm, dest), envelope_to_send(comm, tag), buffer,
                   mode == SEND_SYNCHRONOUS);
    }
    return MPI_SUCCESS;
}

int p2p_isend(enum send_mode mode, const void *buf, int64_t count, struct datatype *type, int dest,
              int tag, struct comm *comm, struct request **result)
{
    struct buffer buffer = {(void *)buf, count, type};
    if (mode == SEND_STANDARD && p2p_try_send(buffer, dest, tag, comm)) {
        if (result)
            *result = &request_finished;
        return MPI_SUCCESS;
    }
    struct request *request = request_take(&comm->object);
    int error = p2p_start_send(request, mode, buffer, dest, tag, comm);
    if (!error && result) {
        *result = request;
        return MPI_SUCCESS;
    }
    if (!error)
        request_await(request);
    request_give_back(request);
    return error;
}
