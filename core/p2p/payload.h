/* Moves the data of a request to and from packets, for the eager and rendezvous protocols. */
#pragma once

#include "core/base/memory.h"
#include "core/p2p/request.h"

void payload_set_typed(struct request *request, struct buffer buffer);

ALWAYS_INLINE void payload_set_plain(struct request *request, void *base, int64_t bytes)
{
    request->state = REQUEST_ACTIVE;
    request->base = base;
    request->capacity = bytes;
    request->type = NULL;
}

ALWAYS_INLINE void payload_set(struct request *request, struct buffer buffer)
{
    payload_set_plain(request, buffer.base, buffer_bytes(buffer));
    if (unlikely(!buffer.type->plain))
        payload_set_typed(request, buffer);
}

/* Notes which message a receive has matched, and how much of it fits. */
ALWAYS_INLINE void payload_expect(struct request *request, struct envelope envelope, int64_t length)
{
    request->stage = STAGE_RECEIVING;
    request->length = length;
    request->moved = 0;
    request->outcome = (struct outcome){
        .source = envelope.source,
        .tag = envelope.tag,
        .bytes = min64(length, request->capacity),
        .error = length > request->capacity ? MPI_ERR_TRUNCATE : MPI_SUCCESS,
    };
}

/* Copies a send's next bytes out. */
void payload_take(struct request *request, void *packet, int64_t bytes);

/* Copies a receive's next bytes in, dropping what does not fit. */
void payload_put(struct request *request, const void *data, int64_t bytes);

/* Sends the rest of `length` in packets of one kind. Returns whether all is gone. */
bool payload_push(struct request *request, enum packet_kind kind);

/* Lets go of the data, and completes the request. */
void payload_finish(struct request *request);
