/* Waiting for and testing users' requests, one or many at a time. */
#include "core/p2p/completion.h"

#include "core/p2p/direct.h"
#include "core/p2p/operation.h"

/* The request behind a handle that has been checked. NULL if it is null or inactive. */
ALWAYS_INLINE struct request *active_request(MPI_Request handle)
{
    struct request *request = handle_find(OBJECT_REQUEST, HANDLE_BITS(handle));
    return request && request->state != REQUEST_INACTIVE ? request : NULL;
}

ALWAYS_INLINE int check_handle(MPI_Request handle)
{
    if (likely(handle == MPI_REQUEST_NULL || handle_find(OBJECT_REQUEST, HANDLE_BITS(handle))))
        return MPI_SUCCESS;
    return handle_error(OBJECT_REQUEST, HANDLE_BITS(handle), "request");
}

static int check_statuses(int count, const MPI_Status *statuses)
{
    if (count > 0 && !statuses && statuses != MPI_STATUSES_IGNORE)
        return error_raise(MPI_ERR_ARG, "array_of_statuses is a null pointer");
    return MPI_SUCCESS;
}

static MPI_Status *status_at(MPI_Status *statuses, int index)
{
    return statuses == MPI_STATUSES_IGNORE ? MPI_STATUS_IGNORE : statuses + index;
}

static void report_nothing(MPI_Status *status)
{
    status_fill(status, &OUTCOME_EMPTY);
    if (status != MPI_STATUS_IGNORE)
        status->MPI_ERROR = MPI_SUCCESS;
}

static int conclude_classed(enum completion_mode mode, struct request *request, MPI_Request *handle,
                            MPI_Status *status)
{
    const struct request_class *class = request->class;
    int error =
        class->conclude ? class->conclude(request, status) : request_report(request, status);
    if (error)
        request_blame(request);
    if (mode == COMPLETION_PEEK)
        return error;
    if (class->start) {
        request->state = REQUEST_INACTIVE;
        return error;
    }
    *handle = MPI_REQUEST_NULL;
    int destroy_error = request_destroy(request);
    return error ? error : destroy_error;
}

/* Reports a finished request and, unless peeking, frees it or makes it inactive. */
ALWAYS_INLINE int conclude(enum completion_mode mode, struct request *request,
                           const MPI_Request *held, MPI_Status *status)
{
    MPI_Request *handle = (MPI_Request *)held; /* constant only when peeking */
    if (request->class)
        return conclude_classed(mode, request, handle, status);
    int error = request_report(request, status);
    if (mode != COMPLETION_PEEK) {
        *handle = MPI_REQUEST_NULL;
        if (request != &request_finished)
            request_give_back(request);
    }
    return error;
}

int completion_one(enum completion_mode mode, MPI_Request *handle, int *flag, MPI_Status *status)
{
    TRY(check_handle(*handle));
    struct request *request = active_request(*handle);
    if (request && mode == COMPLETION_WAIT)
        request_await(request);
    else if (request && !request_is_done(request))
        progress_test();
    bool is_done = !request || request_is_done(request);
    if (flag)
        *flag = is_done;
    if (!request)
        report_nothing(status);
    return request && is_done ? conclude(mode, request, handle, status) : MPI_SUCCESS;
}

/* The error fields of statuses are written only if one of the requests failed. */
static NOINLINE int note_error(int error, int so_far, MPI_Status *statuses, int position, int index)
{
    if (statuses != MPI_STATUSES_IGNORE) {
        for (int i = 0; !so_far && i < position; i++)
            statuses[i].MPI_ERROR = MPI_SUCCESS;
        statuses[position].MPI_ERROR = error;
    }
    if (so_far)
        return so_far;
    return error_raise(MPI_ERR_IN_STATUS, "request %d: %s", index, error_cause(error));
}

static bool all_are_done(int count, const MPI_Request *handles)
{
    /* From the back, where the unfinished ones usually are. */
    for (int i = count - 1; i >= 0; i--) {
        const struct request *request = active_request(handles[i]);
        if (request && !request_is_done(request))
            return false;
    }
    return true;
}

/* Concludes requests from the first on, for as long as they are plain and succeed. Returns how
 * many that were. */
ALWAYS_INLINE int conclude_plain(int count, MPI_Request *handles, MPI_Status *statuses)
{
    int i = 0;
    pacing_hold_back();
    for (; i < count; i++) {
        if (HANDLE_BITS(handles[i]) == request_finished.handle) {
            status_fill(status_at(statuses, i), &request_finished.outcome);
        } else {
            struct request *request = handle_find(OBJECT_REQUEST, HANDLE_BITS(handles[i]));
            if (unlikely(!request || request->class))
                break;
            if (!request_is_done(request) && !direct_fill(request))
                request_await(request);
            if (unlikely(request->outcome.error))
                break;
            status_fill(status_at(statuses, i), &request->outcome);
            request_give_back(request);
        }
        handles[i] = MPI_REQUEST_NULL;
    }
    return i;
}

static NOINLINE int conclude_rest(enum completion_mode mode, int first, int count,
                                  const MPI_Request *handles, MPI_Status *statuses)
{
    int result = MPI_SUCCESS;
    for (int i = first; i < count; i++) {
        struct request *request = active_request(handles[i]);
        int error = MPI_SUCCESS;
        if (request) {
            request_await(request);
            error = conclude(mode, request, &handles[i], status_at(statuses, i));
        } else {
            report_nothing(status_at(statuses, i));
        }
        if (unlikely(error || result))
            result = note_error(error, result, statuses, i, i);
    }
    return result;
}

ALWAYS_INLINE int check_all(int count, const MPI_Request *handles, const MPI_Status *statuses)
{
    for (int i = 0; i < count; i++) {
        if (HANDLE_BITS(handles[i]) != request_finished.handle)
            TRY(check_handle(handles[i]));
    }
    return check_statuses(count, statuses);
}

int completion_wait_all(int count, MPI_Request *handles, MPI_Status *statuses)
{
    TRY(check_all(count, handles, statuses));
    int done = conclude_plain(count, handles, statuses);
    return done == count ? MPI_SUCCESS
                         : conclude_rest(COMPLETION_WAIT, done, count, handles, statuses);
}

int completion_all(enum completion_mode mode, int count, const MPI_Request *handles, int *flag,
                   MPI_Status *statuses)
{
    TRY(check_all(count, handles, statuses));
    if (!(*flag = all_are_done(count, handles))) {
        progress_test();
        *flag = all_are_done(count, handles);
    }
    return *flag ? conclude_rest(mode, 0, count, handles, statuses) : MPI_SUCCESS;
}

struct search {
    int count;
    const MPI_Request *handles;
    int found;                     /* a finished request's index, or MPI_UNDEFINED */
    const struct request *awaited; /* one that is not finished, if any is active */
    struct waiter waiter;
};

enum {
    SHORT_ARRAY = 64
};

/* Looks once around the array. A short one gives its first finished request, as programs expect
 * from other MPIs. A long one starts after the last hit, which takes constant time when requests
 * finish in order. */
static int look_for_finished(struct search *search)
{
    static int start;
    search->found = MPI_UNDEFINED;
    search->awaited = NULL;
    int index = search->count > SHORT_ARRAY && start < search->count ? start : 0;
    for (int seen = 0; seen < search->count; seen++) {
        TRY(check_handle(search->handles[index]));
        const struct request *request = active_request(search->handles[index]);
        if (request && request_is_done(request)) {
            search->found = index;
            start = index + 1;
            break;
        }
        if (request) {
            search->awaited = request;
            search->waiter.external |= request->class && request->class->external;
        }
        index = index + 1 < search->count ? index + 1 : 0;
    }
    return MPI_SUCCESS;
}

static void describe_search(const void *subject, FILE *line)
{
    const struct search *search = subject;
    request_describe(search->awaited, line);
    if (search->count > 1)
        fprintf(line, " (or another of %d requests)", search->count);
}

static bool is_pending(const struct search *search)
{
    return search->found == MPI_UNDEFINED && search->awaited;
}

static int find_finished(enum completion_mode mode, struct search *search)
{
    search->waiter = (struct waiter){.describe = describe_search, .subject = search};
    TRY(look_for_finished(search));
    if (mode != COMPLETION_WAIT && is_pending(search)) {
        progress_test();
        return look_for_finished(search);
    }
    while (is_pending(search)) {
        if (progress_wait(&search->waiter))
            TRY(look_for_finished(search));
    }
    return MPI_SUCCESS;
}

int completion_any(enum completion_mode mode, int count, const MPI_Request *handles, int *index,
                   int *flag, MPI_Status *status)
{
    struct search search = {.count = count, .handles = handles};
    TRY(find_finished(mode, &search));
    *index = search.found;
    if (flag)
        *flag = !is_pending(&search);
    if (search.found != MPI_UNDEFINED)
        return conclude(mode, active_request(handles[search.found]), &handles[search.found],
                        status);
    if (!search.awaited)
        report_nothing(status);
    return MPI_SUCCESS;
}

int completion_some(enum completion_mode mode, int count, const MPI_Request *handles,
                    int *done_count, int *indices, MPI_Status *statuses)
{
    TRY(check_all(count, handles, statuses));
    /* Those that finished earlier must not keep the rest from being polled. */
    progress_poll();
    struct search search = {.count = count, .handles = handles};
    TRY(find_finished(mode, &search));
    if (search.found == MPI_UNDEFINED) {
        *done_count = search.awaited ? 0 : MPI_UNDEFINED;
        return MPI_SUCCESS;
    }
    int result = MPI_SUCCESS;
    int done = 0;
    for (int i = 0; i < count; i++) {
        struct request *request = active_request(handles[i]);
        if (!request || !request_is_done(request))
            continue;
        int error = conclude(mode, request, &handles[i], status_at(statuses, done));
        if (unlikely(error || result))
            result = note_error(error, result, statuses, done, i);
        indices[done++] = i;
    }
    *done_count = done;
    return result;
}

static int find_request(MPI_Request handle, struct request **request)
{
    *request = handle_find(OBJECT_REQUEST, HANDLE_BITS(handle));
    if (likely(*request))
        return MPI_SUCCESS;
    handle_error(OBJECT_REQUEST, HANDLE_BITS(handle), "request");
    return MPI_ERR_REQUEST;
}

static COLD int refuse(const struct request *request, const char *why)
{
    request_blame(request);
    return error_raise(MPI_ERR_REQUEST, "%s", why);
}

static int find_startable(MPI_Request handle, struct request **request)
{
    TRY(find_request(handle, request));
    if (!(*request)->class || !(*request)->class->start)
        return refuse(*request, "the request is not a persistent one");
    if ((*request)->state != REQUEST_INACTIVE)
        return refuse(*request, "the request is active; complete it before starting it again");
    return MPI_SUCCESS;
}

int completion_start_all(int count, MPI_Request *handles)
{
    struct request *request;
    for (int i = 1; i < count; i++)
        TRY(find_startable(handles[i], &request));
    for (int i = 0; i < count; i++) {
        TRY(find_startable(handles[i], &request));
        request->state = REQUEST_ACTIVE;
        int error = request->class->start(request);
        if (unlikely(error)) {
            request->state = REQUEST_INACTIVE;
            request_blame(request);
            return error;
        }
    }
    return MPI_SUCCESS;
}

int completion_cancel(MPI_Request *handle)
{
    struct request *request;
    TRY(find_request(*handle, &request));
    if (request->state == REQUEST_INACTIVE)
        return refuse(request, "the persistent request has not been started");
    if (request->class && request->class->unabandonable)
        return refuse(request, "this kind of request cannot be cancelled");
    if (request->class && request->class->cancel)
        return request->class->cancel(request);
    operation_cancel(request);
    return MPI_SUCCESS;
}

int completion_free(MPI_Request *handle)
{
    struct request *request;
    TRY(find_request(*handle, &request));
    if (request->class && request->class->unabandonable && !request_is_done(request))
        return refuse(request,
                      "this kind of request must be completed, and not freed while active");
    *handle = MPI_REQUEST_NULL;
    return request_abandon(request);
}
