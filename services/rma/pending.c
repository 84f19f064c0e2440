/* Keeps unfinished operations in the order of their start, so that a flush waits only for those
 * before it however many other threads add. */
#include "services/rma/pending.h"

#include "core/base/memory.h"
#include "services/rma/packets.h"

static int raise_refusal(int rank)
{
    return error_raise(MPI_ERR_RMA_RANGE,
                       "an operation went to memory that rank %d has not attached to the window",
                       rank);
}

static int conclude_request(struct request *request, MPI_Status *status)
{
    status_fill(status, &OUTCOME_EMPTY);
    if (!request->outcome.error)
        return MPI_SUCCESS;
    request_blame(request);
    return raise_refusal(request->outcome.source);
}

static void describe_request(const struct request *request, FILE *line)
{
    fprintf(line, "a one-sided operation on rank %d", request->outcome.source);
}

static const struct request_class one_sided = {.conclude = conclude_request,
                                               .describe = describe_request};

struct pending *pending_begin(struct window *window, struct target *target, struct buffer result,
                              int64_t bytes, struct request **request)
{
    struct pending *pending = memory_allocate(sizeof *pending);
    *pending = (struct pending){.number = ++window->operations,
                                .window = window,
                                .target = target,
                                .result = result,
                                .bytes = bytes};
    TAILQ_INSERT_TAIL(&window->pending, pending, window_link);
    TAILQ_INSERT_TAIL(&target->pending, pending, target_link);
    object_retain(&window->object);
    if (result.type)
        object_retain(&result.type->object);
    if (request) {
        *request = pending->request = request_create(&one_sided, &window->object, NULL);
        pending->request->outcome.source = target->rank;
    }
    return pending;
}

void pending_end(struct pending *pending)
{
    struct window *window = pending->window;
    TAILQ_REMOVE(&window->pending, pending, window_link);
    TAILQ_REMOVE(&pending->target->pending, pending, target_link);
    if (pending->request) {
        pending->request->outcome.error = pending->refused ? MPI_ERR_RMA_RANGE : MPI_SUCCESS;
        request_complete(pending->request);
    } else if (pending->refused) {
        window->refused_by = pending->target;
    }
    if (pending->result.type)
        object_release(&pending->result.type->object);
    free(pending);
    object_release(&window->object);
    progress_notify();
}

void pending_await(struct window *window, struct target *target)
{
    const struct pending_list *list = target ? &target->pending : &window->pending;
    if (TAILQ_EMPTY(list))
        return;
    uint64_t last = window->operations;
    struct window_wait wait = {.window = window, .what = "an answer"};
    for (const struct pending *first; (first = TAILQ_FIRST(list)) && first->number <= last;) {
        wait.target = first->target;
        window_wait_step(&wait);
    }
    window_wait_end(&wait);
}

int pending_report(struct window *window)
{
    const struct target *target = window->refused_by;
    window->refused_by = NULL;
    return target ? raise_refusal(target->rank) : MPI_SUCCESS;
}

static void describe_wait(const void *subject, FILE *line)
{
    const struct window_wait *wait = subject;
    const char *name = wait->window->object.name;
    fprintf(line, "%s", wait->what);
    if (wait->target)
        fprintf(line, " from rank %d", wait->target->rank);
    fprintf(line, " in %s", name && name[0] ? name : "a window");
}

/* A store to a shared word wakes nobody. So after its first, short sleep a waiter asks for a packet
 * as well, and its caller looks again before the next. */
void window_wait_step(struct window_wait *wait)
{
    wait->waiter.describe = describe_wait;
    wait->waiter.subject = wait;
    progress_wait(&wait->waiter);
    if (wait->waiter.timeout && !wait->sleeps) {
        wait->sleeps = true;
        atomic_fetch_add(&wait->window->control->sleepers, 1);
    }
}

void window_wait_end(struct window_wait *wait)
{
    if (wait->sleeps)
        atomic_fetch_sub(&wait->window->control->sleepers, 1);
}

void window_wake(struct window *window, struct target *neighbour)
{
    if (neighbour->control == window->control)
        progress_notify();
    else if (atomic_load(&neighbour->control->sleepers))
        packets_notify(window, neighbour, NOTICE_WAKE);
}
