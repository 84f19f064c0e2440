/* Starts and cancels one send or receive, choosing its protocol. Whatever is built on messages
 * starts here. These may complete the request before they return, and must not be called from a
 * packet handler or an `on_complete`. */
#pragma once

#include "core/p2p/eager.h"
#include "core/p2p/posted.h"

ALWAYS_INLINE struct peer *comm_peer(const struct comm *comm, int rank)
{
    return peer_at(group_peer_index(comm->remote, rank));
}

/* Counts for the profile, by powers of 16 bytes. Messages that take a short way are missing. */
enum {
    SIZE_CLASSES = 7
};
extern HIDDEN uint64_t sends_by_size[SIZE_CLASSES];

static inline void sends_count(int64_t bytes)
{
    sends_by_size[min64((63 - __builtin_clzll(bytes | 1)) / 4, SIZE_CLASSES - 1)]++;
}

void send_start(struct request *request, struct peer *peer, struct envelope envelope,
                struct buffer buffer, bool synchronous);

/* Receives a message that is no longer in the unexpected queue, and frees it. */
void receive_message(struct request *request, struct message *message);

void receive_match_or_post(struct request *request);

ALWAYS_INLINE void receive_start(struct request *request, struct envelope wanted,
                                 struct buffer buffer)
{
    request->match.envelope = wanted;
    payload_set(request, buffer);
    if (likely(TAILQ_EMPTY(&unexpected_messages)))
        posted_add(request);
    else
        receive_match_or_post(request);
}

/* Completes a request whose peer is MPI_PROC_NULL. */
void operation_skip(struct request *request);

/* Cancels the operation if it has not been matched. It completes in any case. */
void operation_cancel(struct request *request);
