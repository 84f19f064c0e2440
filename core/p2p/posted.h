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

/* Whether this is the oldest receive, and asks for exactly this envelope. */
ALWAYS_INLINE bool posted_is_first(const struct match_entry *entry, const struct envelope *envelope)
{
    return likely(posted.recent.next == entry && !posted.table.rings &&
                  envelope_equal(&entry->envelope, envelope));
}

/* That receive, if there is one. match_ring_remove takes it. */
ALWAYS_INLINE struct request *posted_first(const struct envelope *envelope)
{
    struct match_entry *first = posted.recent.next;
    return posted_is_first(first, envelope) ? CONTAINER_OF(first, struct request, match) : NULL;
}

/* Takes the oldest receive that matches, or returns NULL. */
struct request *posted_take(const struct envelope *envelope);

void posted_remove(struct request *request);
void posted_clear(void);
