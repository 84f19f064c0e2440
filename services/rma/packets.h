/* One-sided packets, and the origin's side of them. Each packet of an operation carries its own
 * slice of the target's layout, so a target keeps no state between them. */
#pragma once

#include "services/rma/update.h"

enum {
    PACKET_ACCESS = PACKET_FIRST_RMA,
    PACKET_NOTICE,
    PACKET_ANSWER,
};

enum notice {
    NOTICE_WAKE,
    NOTICE_POST,
    NOTICE_COMPLETE,
    /* These are answered. */
    NOTICE_FLUSH,
    NOTICE_LOCK,
    NOTICE_UNLOCK,
    NOTICE_REGISTER, /* with a struct remote_memory */
};

struct notice_packet {
    uint32_t window;
    int32_t origin;
    uint64_t token; /* for the answer, or 0 if none is wanted */
    uint32_t notice;
    uint32_t lock_mode;
    uint64_t offset; /* of what is to be registered */
    uint64_t bytes;
};

/* The encoded shape follows, if the bytes are not one run, and then the origin's data. */
struct access_packet {
    uint32_t window;
    int32_t origin;
    uint64_t token;
    uint64_t offset;
    uint32_t bytes;
    uint32_t shape_bytes;
    uint32_t element; /* handles of predefined objects, which are the same everywhere */
    uint32_t op;
    uint64_t kind;
};

/* The fetched bytes follow, unless it is refused. */
struct answer_packet {
    uint64_t token;
    uint32_t bytes;
    uint32_t refused;
};

/* Blocks until the last packet has left, so the origin buffer is free on return. */
void packets_issue(struct window *window, struct target *target, const struct access *access,
                   struct request **request);

/* Sends a notice that gets no answer. It never blocks. */
void packets_notify(struct window *window, struct target *target, enum notice notice);

/* Sends one that does, and leaves it pending.
 */
void packets_ask(struct window *window, struct target *target, enum notice notice,
                 enum lock_mode mode);

/* Likewise for NOTICE_REGISTER. */
void packets_ask_for_key(struct window *window, struct target *target, uint64_t offset,
                         uint64_t bytes, struct remote_memory *remote);

/* Forgets that writes are unconfirmed, where the target will learn of them in another way. */
void packets_mark_clean(struct target *target);

packet_handler packets_on_answer;
