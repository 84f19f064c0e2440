/* Memory that the processes of a node share. It is a memfd, so it needs no room in /dev/shm and
 * nothing is left after a crash. Its owner's helper thread hands the descriptor to processes of the
 * same user over an abstract socket. Called under the library lock. */
#pragma once

#include "core/job/job.h"

/* A segment is named by its owner and a number. Number 0 is the transport's inbox. */
enum {
    SEGMENT_INBOX = 0
};

struct segment_offer;

/* Creates and maps zeroed memory, and offers it under a number that this process has not used.
 * Returns NULL with errno set if that fails. Release the mapping with munmap. */
void *segment_create(uint64_t number, size_t bytes, struct segment_offer **offer);

/* Ends the offer. The memory lasts as long as somebody maps it. */
void segment_withdraw(struct segment_offer *offer);

/* Maps the whole of another process's segment. Returns NULL with errno set if that fails. */
void *segment_map(struct process_id owner, uint64_t number, size_t *bytes);

/* Wakes the helper thread of a process that offers an inbox, which then sees to progress. */
void segment_knock(struct process_id owner);
