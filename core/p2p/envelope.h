/* What a message is matched by. */
#pragma once

#include <stdint.h>

struct envelope {
    uint64_t context;
    int32_t source; /* the sender's rank in its own group of the communicator */
    int32_t tag;
};

/* A place in a match table (match_table.h). Entries with equal envelopes form a ring, oldest first.
 */
struct match_entry {
    struct match_entry *next;
    struct match_entry *previous;
    struct match_entry *chain; /* of the oldest only: the next ring in its bucket */
    struct envelope envelope;
};
