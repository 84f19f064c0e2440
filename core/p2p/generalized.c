/* Generalised requests. Each callback runs without the library lock. */
#include "core/p2p/generalized.h"

#include "core/base/memory.h"

struct callbacks {
    MPI_Grequest_query_function *query;
    MPI_Grequest_free_function *release;
    MPI_Grequest_cancel_function *cancel;
    void *state;
};

/* Takes the lock back, and passes on a callback's result. */
static int return_from(const char *callback, int error)
{
    lock_acquire();
    return error ? error_raise(error, "the request's %s function failed", callback) : MPI_SUCCESS;
}

static int query(struct request *request, MPI_Status *status)
{
    const struct callbacks *user = request->context;
    MPI_Status scratch = {0};
    if (status == MPI_STATUS_IGNORE)
        status = &scratch;
    status_fill(status, &OUTCOME_EMPTY);
    if (!user->query)
        return MPI_SUCCESS;
    int callers_error = status->MPI_ERROR; /* only calls that complete many may change it */
    lock_release();
    int error = user->query(user->state, status);
    status->MPI_ERROR = callers_error;
    return return_from("query", error);
}

static int release(struct request *request)
{
    struct callbacks user = *(struct callbacks *)request->context;
    free(request->context);
    if (!user.release)
        return MPI_SUCCESS;
    lock_release();
    return return_from("free", user.release(user.state));
}

static int cancel(struct request *request)
{
    const struct callbacks *user = request->context;
    bool is_complete = request_is_done(request);
    if (!user->cancel)
        return MPI_SUCCESS;
    lock_release();
    return return_from("cancel", user->cancel(user->state, is_complete));
}

static void describe(UNUSED const struct request *request, FILE *line)
{
    fprintf(line, "MPI_Grequest_complete");
}

static const struct request_class generalized_class = {.cancel = cancel,
                                                       .conclude = query,
                                                       .destroy = release,
                                                       .describe = describe,
                                                       .external = true};

int generalized_start(MPI_Grequest_query_function *query_function,
                      MPI_Grequest_free_function *free_function,
                      MPI_Grequest_cancel_function *cancel_function, void *state,
                      struct request **request)
{
    struct callbacks user = {query_function, free_function, cancel_function, state};
    *request = request_create(&generalized_class, NULL, memory_duplicate(&user, sizeof user));
    return MPI_SUCCESS;
}

int generalized_complete(struct request *request)
{
    if (request->class != &generalized_class || request_is_done(request))
        return error_raise(MPI_ERR_REQUEST, "this is no unfinished generalised request");
    bool is_freed = request->on_complete != NULL;
    request->on_complete = NULL;
    request_complete(request);
    return is_freed ? request_destroy(request) : MPI_SUCCESS;
}
