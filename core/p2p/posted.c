/* Matches a message against the posted receives. */
#include "core/p2p/posted.h"

/* No message has the head's envelope, so posted_first need not test for an empty list. */
struct posted posted = {
    .recent = {&posted.recent, &posted.recent, .envelope = {.tag = MPI_ANY_TAG}}};

static size_t indexed_by_pattern[WILD_PATTERNS];
static uint64_t next_order;

static struct request *request_of(struct match_entry *entry)
{
    return CONTAINER_OF(entry, struct request, match);
}

static void index_receive(struct request *request)
{
    request->stage = STAGE_INDEXED;
    request->order = next_order++;
    indexed_by_pattern[envelope_pattern(request->match.envelope)]++;
    match_table_add(&posted.table, &request->match);
}

void posted_remove(struct request *request)
{
    if (request->stage == STAGE_POSTED) {
        match_ring_remove(&request->match);
        return;
    }
    indexed_by_pattern[envelope_pattern(request->match.envelope)]--;
    match_table_remove(&posted.table, &request->match);
}

static struct request *oldest_indexed(struct envelope envelope)
{
    struct request *oldest = NULL;
    for (int pattern = 0; pattern < WILD_PATTERNS; pattern++) {
        if (!indexed_by_pattern[pattern])
            continue;
        struct match_entry *entry =
            match_table_oldest(&posted.table, envelope_widen(envelope, pattern));
        if (entry && (!oldest || request_of(entry)->order < oldest->order))
            oldest = request_of(entry);
    }
    return oldest;
}

struct request *posted_take(struct envelope envelope)
{
    struct request *request = posted.table.rings ? oldest_indexed(envelope) : NULL;
    if (request) {
        posted_remove(request);
        return request;
    }
    while (posted.recent.next != &posted.recent) {
        request = request_of(posted.recent.next);
        match_ring_remove(&request->match);
        if (envelope_matches(request->match.envelope, envelope))
            return request;
        index_receive(request);
    }
    return NULL;
}

void posted_clear(void)
{
    posted.recent.next = &posted.recent;
    posted.recent.previous = &posted.recent;
    match_table_clear(&posted.table);
    for (int pattern = 0; pattern < WILD_PATTERNS; pattern++)
        indexed_by_pattern[pattern] = 0;
}
