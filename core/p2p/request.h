/* Requests: the state of one operation in flight. The library's own live wherever their owner
 * likes; those that users hold come from a pool and have a handle. Guarded by the library lock. */
#pragma once

#include "core/datatype/datatype.h"
#include "core/objects/comm.h"
#include "core/p2p/envelope.h"
#include "core/p2p/peer.h"

/* What an MPI_Status will say. */
struct outcome {
    int source;
    int tag;
    int64_t bytes;
    int error;
    bool cancelled;
};

/* What sets a kind of request apart. Every member is optional. */
struct request_class {
    int (*start)(struct request *request); /* persistent requests, and only they, have it */
    int (*cancel)(struct request *request);
    /* Runs each time a caller is told of completion, and may change the outcome. It returns the
     * error to raise, after recording its cause. `status` may be MPI_STATUS_IGNORE. */
    int (*conclude)(struct request *request, MPI_Status *status);
    /* Runs once, when the request is both complete and freed. */
    int (*destroy)(struct request *request);
    void (*describe)(const struct request *request, FILE *line);
    bool external;      /* it can complete by something outside the job */
    bool unabandonable; /* MPI_Request_free refuses it while it is active */
};

enum request_state {
    REQUEST_ACTIVE,
    REQUEST_COMPLETE,
    REQUEST_INACTIVE
};

/* Takes part of a payload in place of a copy. Parts come in order, and all but the last are
 * multiples of 64 bytes. */
typedef void request_sink(struct request *request, int64_t offset, const void *data, int64_t bytes);

struct request {
    uint32_t handle;
    enum request_state state;
    const struct request_class *class;
    struct object *owner; /* whose error handler applies; retained by a request with a handle */
    /* Runs at completion, perhaps inside a poll or on the helper. It may free the request. */
    void (*on_complete)(struct request *request);
    void *context; /* for `class` and `on_complete` */
    struct outcome outcome;

    /* The rest belongs to point-to-point operations. */
    void *base;
    int64_t capacity;      /* bytes to send, or room to receive */
    struct datatype *type; /* retained while active; NULL if the data is one run at `base` */
    request_sink *sink;
    union {
        struct match_entry match; /* of a receive, until it is matched */
        struct request *next;     /* in the pool, or among a peer's incoming streams */
    };
    struct envelope envelope;
    struct peer *peer;
    int64_t moved;  /* bytes so far */
    int64_t length; /* bytes that the sender has, and then bytes that will travel */
    uint64_t remote_token;
    struct outgoing outgoing;
    struct transfer transfer;
};

/* An active request with a handle and an empty outcome. `owner` may be NULL. */
struct request *request_create(const struct request_class *class, struct object *owner,
                               void *context);

/* Returns a request to the pool, after its class's `destroy`, whose result it passes on. */
int request_destroy(struct request *request);

/* A shared request that is already complete, for operations that finish as they start. */
extern HIDDEN struct request request_finished;

ALWAYS_INLINE bool request_is_done(const struct request *request)
{
    return request->state != REQUEST_ACTIVE;
}

ALWAYS_INLINE void request_complete(struct request *request)
{
    request->state = REQUEST_COMPLETE;
    if (request->on_complete)
        request->on_complete(request);
    progress_notify();
}

void request_describe(const void *request, FILE *line);

/* Blocks until the request is done. */
ALWAYS_INLINE void request_await(struct request *request)
{
    if (request_is_done(request))
        return;
    struct waiter waiter = {.describe = request_describe, .subject = request};
    waiter.external = request->class && request->class->external;
    do
        progress_wait(&waiter);
    while (!request_is_done(request));
}

void requests_start(void);
void requests_finish(void);
