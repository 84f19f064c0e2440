/* Requests: the state of one operation in flight. The library's own live wherever their owner
 * likes; those that users hold come from a pool and have a handle. Guarded by the library lock. */
#pragma once

#include "core/datatype/datatype.h"
#include "core/objects/comm.h"
#include "core/p2p/naming.h"
#include "core/p2p/pacing.h"
#include "core/p2p/peer.h"
#include "core/p2p/status.h"

/* What an MPI_Status will say. */
struct outcome {
    int source;
    int tag;
    int64_t bytes;
    int error;
    bool cancelled;
};

struct request;

/* What sets a kind of request apart. Every member is optional. */
struct request_class {
    int (*start)(struct request *request); /* persistent requests, and only they, have it */
    int (*cancel)(struct request *request);
    /* Runs in place of request_report each time a caller is told of completion. It returns the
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

/* How far a point-to-point operation has come. */
enum request_stage {
    STAGE_NONE,
    STAGE_POSTED,    /* a receive in the list of recent ones */
    STAGE_INDEXED,   /* a receive in the match table */
    STAGE_RECEIVING, /* matched */
    STAGE_QUEUED,    /* a send that its receiver has not heard of */
    STAGE_OFFERED,   /* a rendezvous that waits for its receive */
    STAGE_SENDING,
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
    enum request_stage stage;
    bool synchronous;
    void *base;
    int64_t capacity;      /* bytes to send, or room to receive */
    struct datatype *type; /* retained while active; NULL if the data is one run at `base` */
    request_sink *sink;
    union {
        struct match_entry match; /* its envelope is a send's too */
        struct request *next;     /* in the pool, or among a peer's incoming streams */
    };
    uint64_t order; /* among the posted receives that are in the match table */
    struct peer *peer;
    int64_t length; /* of the message, or of as much as the receiver accepted */
    int64_t moved;  /* bytes so far */
    uint64_t remote_token;
    struct outgoing outgoing;
    struct transfer transfer;
};

extern HIDDEN struct request *request_pool;
void request_pool_grow(void);

/* Flips a pooled record's handle, so that it is stale while the record is free. */
#define REQUEST_FREE_BIT 0x80000000u

/* A request with a handle, for send_start or receive_start to fill in. */
ALWAYS_INLINE struct request *request_take(struct object *owner)
{
    if (unlikely(!request_pool))
        request_pool_grow();
    struct request *request = request_pool;
    request_pool = request->next;
    request->handle ^= REQUEST_FREE_BIT;
    request->owner = owner;
    object_retain(owner);
    return request;
}

/* For a request whose `class`, `on_complete` and `sink` are NULL, as the pool expects. */
ALWAYS_INLINE void request_give_back(struct request *request)
{
    request->handle ^= REQUEST_FREE_BIT;
    request->next = request_pool;
    request_pool = request;
    object_release(request->owner);
}

/* Prepares a request of the library's own, which has no handle, for send_start or receive_start. */
ALWAYS_INLINE void request_init(struct request *request, struct object *owner)
{
    request->class = NULL;
    request->owner = owner;
    request->on_complete = NULL;
    request->sink = NULL;
}

/* Likewise for one of several operations that make up `whole`, which becomes its context. */
static inline void request_init_part(struct request *part, struct request *whole,
                                     void (*on_complete)(struct request *part))
{
    request_init(part, whole->owner);
    part->on_complete = on_complete;
    part->context = whole;
}

#define OUTCOME_EMPTY ((struct outcome){.source = MPI_ANY_SOURCE, .tag = MPI_ANY_TAG})
#define OUTCOME_NO_PROCESS ((struct outcome){.source = MPI_PROC_NULL, .tag = MPI_ANY_TAG})

/* An active request with a handle and an empty outcome. `owner` may be NULL. */
struct request *request_create(const struct request_class *class, struct object *owner,
                               void *context);

/* Returns a request to the pool, after its class's `destroy`, whose result it passes on. */
int request_destroy(struct request *request);

/* Lets go of a request, which is destroyed now or when it completes. */
int request_abandon(struct request *request);

/* Blocks until every abandoned send has left. */
void requests_await_abandoned(void);

/* Sends the error that is being raised to the handler of the request's owner. */
void request_blame(const struct request *request);

/* Records the cause of a point-to-point request's error, blames its owner and returns the class. */
int request_raise(const struct request *request) COLD;

ALWAYS_INLINE void status_fill(MPI_Status *status, const struct outcome *outcome)
{
    if (status == MPI_STATUS_IGNORE)
        return;
    status->MPI_SOURCE = outcome->source;
    status->MPI_TAG = outcome->tag;
    status_set_hidden(status, outcome->bytes, outcome->cancelled);
}

/* Tells the caller how a finished point-to-point request went. */
ALWAYS_INLINE int request_report(const struct request *request, MPI_Status *status)
{
    status_fill(status, &request->outcome);
    return unlikely(request->outcome.error) ? request_raise(request) : MPI_SUCCESS;
}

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
    pacing_hold_back();
    do
        progress_wait(&waiter);
    while (!request_is_done(request));
}

/* Blocks until a plain request from the pool is done, reports on it and gives it back. */
ALWAYS_INLINE int request_conclude(struct request *request, MPI_Status *status)
{
    request_await(request);
    int error = request_report(request, status);
    request_give_back(request);
    return error;
}

void requests_set_up(void);
void requests_tear_down(void);
