/* Receives that wait for a message. Most messages match the oldest one, so receives start in a
 * plain list, and move to a hash table only when a message passes them over. Each moves at most
 * once, which keeps matching constant in time. */
#pragma once

#include "core/p2p/match_table.h"
#include "core/p2p/request.h"

extern HIDDEN struct posted {
    struct match_entry recent; /* heads the list; all in the table are older */
    struct match_table table;
} posted;

ALWAYS_INLINE void posted_add(struct request *request)
{
    request->stage = STAGE_POSTED;
    match_ring_append(&posted.recent, &request->match);
}

ALWAYS_INLINE bool posted_is_empty(void)
{
    return posted.recent.next == &posted.recent && !posted.table.rings;
}

/* The oldest receive, if it asks for exactly this envelope. match_ring_remove takes it. */
ALWAYS_INLINE struct request *posted_first(const struct envelope *envelope)
{
    struct match_entry *first = posted.recent.next;
    if (unlikely(posted.table.rings || !envelope_equal(&first->envelope, envelope)))
        return NULL;
    return CONTAINER_OF(first, struct request, match);
}

ALWAYS_INLINE bool posted_is_first(const struct request *request, const struct envelope *envelope)
{
    return posted.recent.next == &request->match && !posted.table.rings &&
           envelope_equal(&request->match.envelope, envelope);
}

/* Takes the oldest receive that matches, or returns NULL. */
struct request *posted_take(const struct envelope *envelope);

void posted_remove(struct request *request);
void posted_clear(void);
