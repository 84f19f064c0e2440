/* The pool of requests, and their life apart from waiting for them. */
#include "core/p2p/request.h"

#include "core/base/memory.h"
#include "core/objects/errhandler.h"

#include <inttypes.h>

enum {
    REQUESTS_PER_SLAB = 32
};

struct slab {
    struct slab *next;
    struct request requests[REQUESTS_PER_SLAB];
};

struct request *request_pool;
struct request request_finished;

static struct slab *slabs;
static int abandoned_sends;

/* Stands in where a request belongs to no object, so that the pool need not test for that. */
static struct object no_owner = {.references = 1};

void request_pool_grow(void)
{
    struct slab *slab = memory_zeroed(1, sizeof *slab);
    slab->next = slabs;
    slabs = slab;
    for (int i = REQUESTS_PER_SLAB - 1; i >= 0; i--) {
        struct request *request = &slab->requests[i];
        request->handle = handle_create(OBJECT_REQUEST, request) ^ REQUEST_FREE_BIT;
        request->next = request_pool;
        request_pool = request;
    }
}

void requests_set_up(void)
{
    request_finished = (struct request){.state = REQUEST_COMPLETE, .outcome = OUTCOME_EMPTY};
    request_finished.handle = handle_create(OBJECT_REQUEST, &request_finished);
}

void requests_tear_down(void)
{
    handle_destroy(OBJECT_REQUEST, request_finished.handle);
    while (slabs) {
        struct slab *slab = slabs;
        slabs = slab->next;
        for (int i = 0; i < REQUESTS_PER_SLAB; i++)
            handle_destroy(OBJECT_REQUEST, slab->requests[i].handle | REQUEST_FREE_BIT);
        free(slab);
    }
    request_pool = NULL;
}

struct request *request_create(const struct request_class *class, struct object *owner,
                               void *context)
{
    struct request *request = request_take(owner ? owner : &no_owner);
    request->state = REQUEST_ACTIVE;
    request->class = class;
    request->context = context;
    request->outcome = OUTCOME_EMPTY;
    request->stage = STAGE_NONE;
    return request;
}

int request_destroy(struct request *request)
{
    int error = request->class && request->class->destroy ? request->class->destroy(request) : 0;
    request_init(request, request->owner);
    request_give_back(request);
    return error;
}

static void destroy_abandoned(struct request *request)
{
    request_destroy(request);
}

static void destroy_abandoned_send(struct request *request)
{
    abandoned_sends--;
    request_destroy(request);
}

int request_abandon(struct request *request)
{
    if (request == &request_finished)
        return MPI_SUCCESS;
    if (request_is_done(request))
        return request_destroy(request);
    bool is_send = request->stage >= STAGE_QUEUED;
    abandoned_sends += is_send;
    request->on_complete = is_send ? destroy_abandoned_send : destroy_abandoned;
    return MPI_SUCCESS;
}

static void describe_abandoned(UNUSED const void *subject, FILE *line)
{
    fprintf(line, "%d buffered or freed sends that nobody has received", abandoned_sends);
}

void requests_await_abandoned(void)
{
    struct waiter waiter = {.describe = describe_abandoned};
    while (abandoned_sends)
        progress_wait(&waiter);
}

void request_blame(const struct request *request)
{
    if (request->owner && request->owner != &no_owner)
        errhandler_blame(request->owner);
}

int request_raise(const struct request *request)
{
    request_blame(request);
    return error_raise(
        request->outcome.error,
        "the message from rank %d (tag %d) has %" PRId64 " bytes, the buffer holds %" PRId64,
        request->outcome.source, request->outcome.tag, request->length, request->capacity);
}

void request_describe(const void *subject, FILE *line)
{
    const struct request *request = subject;
    if (request->class && request->class->describe) {
        request->class->describe(request, line);
    } else if (request->stage >= STAGE_QUEUED) {
        fprintf(line, "rank %d%s to receive %" PRId64 " bytes, tag %d", request->peer->id.rank,
                peer_which_job(request->peer), request->capacity, request->match.envelope.tag);
        context_describe(request->match.envelope.context, line);
    } else if (request->stage != STAGE_NONE) {
        envelope_describe(request->match.envelope, line);
        fprintf(line, ", up to %" PRId64 " bytes", request->capacity);
    }
}
