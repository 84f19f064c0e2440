/* Keeps and finds unexpected messages. */
#include "core/p2p/unexpected.h"

#include "core/base/memory.h"
#include "core/base/settings.h"

struct message_list unexpected_messages = TAILQ_HEAD_INITIALIZER(unexpected_messages);

int unexpected_watchers;

/* For each pattern of wildcards: a table of the oldest messages, and the first that it lacks. */
static struct match_table tables[WILD_PATTERNS];
static struct message *first_unindexed[WILD_PATTERNS];

static int64_t bytes_held;
static bool any_throttled;

/* Records are kept for reuse, by powers of two. A probe makes every message unexpected, and malloc
 * would give the pages of large ones back to the kernel each time. */
enum {
    SMALLEST_CLASS = 6,
    CLASSES = 19,
    MOST_SPARE_BYTES = 4 * 1024 * 1024
};

static struct message *spares[CLASSES];
static int64_t spare_bytes;

static int size_class_of(int64_t stored)
{
    return stored <= 1 << SMALLEST_CLASS ? SMALLEST_CLASS : 64 - __builtin_clzll(stored - 1);
}

static struct message *allocate_message(int64_t stored)
{
    int power = size_class_of(stored);
    struct message *message = power < CLASSES ? spares[power] : NULL;
    if (!message)
        return memory_allocate(sizeof *message + (power < CLASSES ? 1 << power : stored));
    spares[power] = TAILQ_NEXT(message, link);
    spare_bytes -= MESSAGE_OVERHEAD + (1 << power);
    return message;
}

static void recycle_message(struct message *message)
{
    int power = size_class_of(message->stored);
    if (power >= CLASSES || spare_bytes >= MOST_SPARE_BYTES) {
        free(message);
        return;
    }
    TAILQ_NEXT(message, link) = spares[power];
    spares[power] = message;
    spare_bytes += MESSAGE_OVERHEAD + (1 << power);
}

static void set_throttle(struct peer *peer, bool throttled)
{
    if (peer->throttled == throttled)
        return;
    peer->throttled = throttled;
    packet_send(peer, PACKET_THROTTLE, &throttled, sizeof throttled);
}

struct message *unexpected_add(struct peer *peer, struct envelope envelope, int64_t length,
                               int64_t stored)
{
    struct message *message = allocate_message(stored);
    *message =
        (struct message){.envelope = envelope, .length = length, .stored = stored, .peer = peer};
    TAILQ_INSERT_TAIL(&unexpected_messages, message, link);
    for (int pattern = 0; pattern < WILD_PATTERNS; pattern++) {
        if (!first_unindexed[pattern])
            first_unindexed[pattern] = message;
    }
    bytes_held += stored + MESSAGE_OVERHEAD;
    if (unlikely(bytes_held > settings.unexpected_limit)) {
        any_throttled = true;
        set_throttle(peer, true);
    }
    return message;
}

/* The entries of a message are followed by a pointer back to it. */
struct message_index {
    struct match_entry entries[WILD_PATTERNS];
    struct message *message;
};

static void index_message(struct message *message, int pattern)
{
    if (!message->index) {
        struct message_index *index = memory_allocate(sizeof *index);
        index->message = message;
        message->index = index->entries;
        bytes_held += sizeof *index;
    }
    message->patterns |= 1 << pattern;
    message->index[pattern].envelope = envelope_widen(message->envelope, pattern);
    match_table_add(&tables[pattern], &message->index[pattern]);
}

struct message *unexpected_find(struct envelope wanted)
{
    int pattern = envelope_pattern(wanted);
    struct match_entry *entry = match_table_oldest(&tables[pattern], wanted);
    if (entry)
        return ((struct message_index *)(entry - pattern))->message;
    struct message *message = first_unindexed[pattern];
    while (message && !envelope_matches(wanted, message->envelope)) {
        index_message(message, pattern);
        message = TAILQ_NEXT(message, link);
    }
    first_unindexed[pattern] = message;
    return message;
}

void unexpected_remove(struct message *message)
{
    for (int pattern = 0; pattern < WILD_PATTERNS; pattern++) {
        if (message->patterns & 1 << pattern)
            match_table_remove(&tables[pattern], &message->index[pattern]);
        else if (first_unindexed[pattern] == message)
            first_unindexed[pattern] = TAILQ_NEXT(message, link);
    }
    TAILQ_REMOVE(&unexpected_messages, message, link);
}

void message_free(struct message *message)
{
    bytes_held -= message->stored + MESSAGE_OVERHEAD;
    if (message->index) {
        bytes_held -= sizeof(struct message_index);
        free(message->index);
    }
    recycle_message(message);
    /* Half the bound, so that senders are not switched back and forth with each message. */
    if (unlikely(any_throttled) && bytes_held <= settings.unexpected_limit / 2) {
        any_throttled = false;
        for (int index = 0; index < peers.count; index++) {
            if (peers.slots[index])
                set_throttle(peers.slots[index], false);
        }
    }
}

void unexpected_clear(void)
{
    any_throttled = false;
    struct message *next;
    for (struct message *message = TAILQ_FIRST(&unexpected_messages); message; message = next) {
        next = TAILQ_NEXT(message, link);
        unexpected_remove(message);
        message_free(message);
    }
    for (int power = SMALLEST_CLASS; power < CLASSES; power++) {
        while (spares[power])
            free(allocate_message(1 << power));
    }
    for (int pattern = 0; pattern < WILD_PATTERNS; pattern++)
        match_table_clear(&tables[pattern]);
}
