/* Matches a message against the posted receives. */
#include "core/p2p/posted.h"

/* No message has the head's envelope, so posted_first need not test for an empty list. */
struct posted posted = {
    .recent = {&posted.recent, &posted.recent, .envelope = {.tag = MPI_ANY_TAG}}};

static size_t wild_indexed; /* how many receives in the table have a wildcard */
static uint64_t next_order;

static struct request *request_of(struct match_entry *entry)
{
    return CONTAINER_OF(entry, struct request, match);
}

void posted_remove(struct request *request)
{
    if (request->stage == STAGE_POSTED) {
        match_ring_remove(&request->match);
        return;
    }
    wild_indexed -= envelope_pattern(request->match.envelope) != 0;
    match_table_remove(&posted.table, &request->match);
}

static NOINLINE struct request *take_indexed_among_wild(struct envelope envelope)
{
    struct request *oldest = NULL;
    for (int pattern = 0; pattern < WILD_PATTERNS; pattern++) {
        struct match_entry *entry =
            match_table_oldest(&posted.table, envelope_widen(envelope, pattern));
        if (entry && (!oldest || request_of(entry)->order < oldest->order))
            oldest = request_of(entry);
    }
    if (oldest)
        posted_remove(oldest);
    return oldest;
}

static struct request *take_indexed(const struct envelope *envelope)
{
    if (unlikely(wild_indexed))
        return take_indexed_among_wild(*envelope);
    struct match_entry **link = match_table_link(&posted.table, envelope);
    struct match_entry *entry = *link;
    if (!entry)
        return NULL;
    match_table_unlink(&posted.table, link, entry);
    return request_of(entry);
}

/* Those that the message passes over move to the table. */
static NOINLINE struct request *take_recent(struct envelope envelope)
{
    struct match_entry *entry = posted.recent.next;
    while (entry != &posted.recent && !envelope_matches(entry->envelope, envelope)) {
        struct request *request = request_of(entry);
        entry = entry->next;
        request->stage = STAGE_INDEXED;
        request->order = next_order++;
        wild_indexed += envelope_pattern(request->match.envelope) != 0;
        match_table_add(&posted.table, &request->match);
    }
    posted.recent.next = entry;
    entry->previous = &posted.recent;
    if (entry == &posted.recent)
        return NULL;
    match_ring_remove(entry);
    return request_of(entry);
}

struct request *posted_take(const struct envelope *envelope)
{
    struct request *request = posted.table.rings ? take_indexed(envelope) : NULL;
    return request ? request : take_recent(*envelope);
}

void posted_clear(void)
{
    posted.recent.next = &posted.recent;
    posted.recent.previous = &posted.recent;
    match_table_clear(&posted.table);
    wild_indexed = 0;
}
