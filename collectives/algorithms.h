/* The collectives as steps within a team, for those that are built from others. Each chooses its
 * algorithm. Its last sends and receives may still be under way, so wait before relying on them. */
#pragma once

#include "collectives/schedule.h"

void barrier_steps(struct coll *coll, const struct team *team);

/* Even with no data, no member finishes before the root has begun. Barriers rely on that. */
void bcast_steps(struct coll *coll, const struct team *team, struct buffer data, int root);

/* `out` matters at the root only, and may be `in`. */
void reduce_steps(struct coll *coll, const struct team *team, void *out, const void *in,
                  int64_t count, int root);

/* On an intercommunicator: gives this side's member 0 the reduction of the other side's vectors. */
void reduce_across_steps(struct coll *coll, void *out, const void *in, int64_t count);

void allreduce_steps(struct coll *coll, const struct team *team, void *out, const void *in,
                     int64_t count);

/* `blocks` matters at the root only. Listed blocks must be listed on every member, as `is_listed`
 * says, and the empty ones then do not travel. */
void scatter_steps(struct coll *coll, const struct team *team, const struct blocks *blocks,
                   struct buffer own, int root, bool is_listed);

/* Sends every other member its block, and receives its block from each, `window` at a time. */
void exchange_steps(struct coll *coll, const struct team *team, const struct blocks *sent,
                    const struct blocks *received, int window);

enum {
    EXCHANGE_WINDOW = 32
};
