/* Blocking messages among processes that have no communicator of their own yet. */
#pragma once

#include "core/objects/comm.h"

/* Keeps apart exchanges that share a context and a tag. */
enum channel_purpose {
    CHANNEL_GROUP,   /* the members of a new communicator */
    CHANNEL_LEADERS, /* the two leaders of a new intercommunicator */
    CHANNEL_SIDE,    /* one side of it */
};

struct channel {
    uint64_t context;
    int tag;
    enum channel_purpose purpose;
};

/* Bytes from malloc. */
struct block {
    void *data;
    int64_t bytes;
};

static inline struct channel channel_in(const struct comm *comm, int tag,
                                        enum channel_purpose purpose)
{
    return (struct channel){comm->context + CONTEXT_CONSTRUCTION, tag, purpose};
}

/* The channel of a string tag, which is checked. */
int channel_named(const char *stringtag, enum channel_purpose purpose, struct channel *channel);

/* Sends a block to a peer that does the same, and returns the peer's. */
struct block channel_swap(struct channel channel, int peer_index, struct block block);

/* Gives the root's block to the other members, who pass an empty one. */
void channel_broadcast(struct channel channel, const struct group *group, int root,
                       struct block *block);

/* Gives the root all members' blocks, joined in no set order. The others are left with none. */
void channel_gather(struct channel channel, const struct group *group, int root,
                    struct block *block);

/* The same on every machine. */
uint64_t hash_text(const char *text);
