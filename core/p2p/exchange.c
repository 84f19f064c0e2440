/* Blocking messages for the library's own protocols. */
#include "core/p2p/exchange.h"

#include "core/p2p/operation.h"
#include "core/p2p/probe.h"

void exchange_send(int peer_index, struct envelope envelope, struct buffer buffer)
{
    struct request request;
    request_init(&request, NULL);
    send_start(&request, peer_at(peer_index), envelope, buffer, false);
    request_await(&request);
}

int64_t exchange_receive(struct envelope envelope, struct buffer buffer)
{
    struct request request;
    request_init(&request, NULL);
    receive_start(&request, envelope, buffer);
    request_await(&request);
    return request.outcome.error ? request.length : request.outcome.bytes;
}

void *exchange_receive_block(struct envelope envelope, int64_t *bytes)
{
    *bytes = probe_await(envelope)->length;
    void *block = memory_allocate(*bytes);
    exchange_receive(envelope, buffer_of_bytes(block, *bytes));
    return block;
}
