/* Messages that arrived before their receive, and the bound on the memory that they take.
 * They are kept in order of arrival, and hashed only when a receive passes them over. */
#pragma once

#include "core/p2p/match_table.h"
#include "core/p2p/peer.h"

/* What a message's `data` holds. */
enum message_form {
    MESSAGE_PAYLOAD,
    MESSAGE_OFFER,   /* of a rendezvous */
    MESSAGE_POINTER, /* to a multicast's notice */
};

struct message {
    uint32_t handle; /* after a matched probe */
    uint8_t form;
    uint8_t patterns; /* a bit for each entry of `index` that is in use */
    struct envelope envelope;
    int64_t length;
    int64_t stored; /* the size of `data` */
    struct peer *peer;
    struct object *owner; /* after a matched probe: its communicator */
    TAILQ_ENTRY(message) link;
    struct match_entry *index; /* one for each pattern of wildcards, made when first needed */
    _Alignas(16) char data[];
};

TAILQ_HEAD(message_list, message);
extern HIDDEN struct message_list unexpected_messages;

/* A blocking probe looks at each message as it comes, so a poll need not read on past one. */
extern HIDDEN int unexpected_watchers;

/* What a message costs its receiver beside its payload, roughly. */
enum {
    MESSAGE_OVERHEAD = 128
};

/* Queues a message with `stored` bytes of room. Past the bound, this throttles its sender. */
struct message *unexpected_add(struct peer *peer, struct envelope envelope, int64_t length,
                               int64_t stored);

/* The oldest message that a receive with this envelope would match, or NULL. */
struct message *unexpected_find(struct envelope wanted);

void unexpected_remove(struct message *message);

/* Frees a removed message. With enough freed, this lets throttled senders go on. */
void message_free(struct message *message);

void unexpected_clear(void);
