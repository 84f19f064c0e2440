/* Nonblocking and persistent collectives: their requests, and the steps that wait their turn. */
#include "collectives/reduction.h"

struct recording {
    struct coll coll;
    struct coll_call call;
    coll_issuer *issue;
    struct request *request;
    struct task task;
    struct step *steps;
    int step_count;
    int step_capacity;
    int next_step;
};

/* The last one to be freed, for the next call. */
static struct recording *spare;

static struct recording *recording_of(struct coll *coll)
{
    return (struct recording *)coll;
}

void coll_record(struct coll *coll, const struct step *step)
{
    struct recording *recording = recording_of(coll);
    coll->is_recording = true;
    if (recording->step_count == recording->step_capacity) {
        recording->step_capacity = 2 * recording->step_capacity + 8;
        recording->steps = memory_resize(recording->steps, recording->step_capacity, sizeof *step);
    }
    recording->steps[recording->step_count++] = *step;
}

static void play_step(struct coll *coll, const struct step *step)
{
    const struct buffer *data = &step->buffer;
    switch (step->kind) {
    case STEP_SEND:
        coll_send(coll, step->team, step->rank, *data);
        break;
    case STEP_SEND_TO_ALL:
        coll_send_to_all(coll, step->team, data);
        break;
    case STEP_RECEIVE:
        coll_receive(coll, step->team, step->rank, *data);
        break;
    case STEP_RECEIVE_REDUCE:
        coll_receive_into_kernel(coll, step->team, step->rank, data->base, step->left, step->right,
                                 data->count);
        break;
    case STEP_COPY:
        coll_copy(coll, *data, step->from);
        break;
    case STEP_COMBINE:
        coll_combine(coll, data->base, step->left, step->right, data->count);
        break;
    case STEP_CHORE:
        step->chore(coll, step->argument);
        break;
    case STEP_WAIT:
        break;
    }
}

static void complete(struct recording *recording)
{
    if (recording->coll.scratch)
        coll_free_scratch(&recording->coll);
    recording->request->outcome.error = recording->coll.error;
    request_complete(recording->request);
}

/* Plays steps up to a wait that must really wait, or to the end. */
static void play(struct recording *recording)
{
    struct coll *coll = &recording->coll;
    coll->is_recording = false;
    while (recording->next_step < recording->step_count) {
        const struct step *step = &recording->steps[recording->next_step++];
        if (step->kind == STEP_WAIT && !LIST_EMPTY(&coll->parts))
            break;
        play_step(coll, step);
    }
    if (LIST_EMPTY(&coll->parts)) {
        complete(recording);
        return;
    }
    coll->is_parked = true;
    progress_begin_operation();
}

static bool play_task(struct task *task)
{
    play(CONTAINER_OF(task, struct recording, task));
    return true;
}

/* This runs inside a poll, where no send or receive may start. */
void coll_resume(struct coll *coll)
{
    struct recording *recording = recording_of(coll);
    coll->is_parked = false;
    progress_end_operation();
    if (recording->next_step == recording->step_count)
        complete(recording);
    else
        progress_defer(&recording->task);
}

static int start(struct request *request)
{
    struct recording *recording = request->context;
    request->state = REQUEST_ACTIVE;
    recording->coll.error = MPI_SUCCESS;
    recording->coll.small_scratch_used = 0;
    recording->step_count = 0;
    recording->next_step = 0;
    recording->issue(&recording->coll, &recording->call);
    play(recording);
    return MPI_SUCCESS;
}

static int conclude(struct request *request, MPI_Status *status)
{
    const struct recording *recording = request->context;
    status_fill(status, &request->outcome);
    return request->outcome.error ? coll_raise(&recording->coll) : MPI_SUCCESS;
}

/* The user may free a call's types and operator while it is under way. */
ALWAYS_INLINE void for_each_object(const struct coll_call *call, void (*visit)(struct object *))
{
    const struct blocks *sides[] = {&call->send, &call->receive};
    for (size_t side = 0; side < ARRAY_LENGTH(sides); side++) {
        if (sides[side]->first.type)
            visit(&sides[side]->first.type->object);
        for (const struct buffer *block = sides[side]->each; block && block->type; block++)
            visit(&block->type->object);
    }
    if (call->op)
        visit(&call->op->object);
}

static void retain(struct object *object)
{
    object_retain(object);
}

static void release(struct object *object)
{
    object_release(object);
}

void recordings_tear_down(void)
{
    if (!spare)
        return;
    free(spare->steps);
    free(spare);
    spare = NULL;
}

static int destroy(struct request *request)
{
    struct recording *recording = request->context;
    for_each_object(&recording->call, release);
    coll_call_free(&recording->call);
    recordings_tear_down();
    spare = recording;
    return MPI_SUCCESS;
}

static struct recording *take_recording(void)
{
    struct recording *recording = spare;
    spare = NULL;
    if (!recording) {
        recording = memory_allocate(sizeof *recording);
        recording->steps = NULL;
        recording->step_capacity = 0;
    }
    return recording;
}

static void describe(const struct request *request, FILE *line)
{
    coll_describe(request->context, line);
}

static const struct request_class nonblocking_class = {
    .conclude = conclude, .destroy = destroy, .describe = describe, .unabandonable = true};

static const struct request_class persistent_class = {
    .start = start,
    .conclude = conclude,
    .destroy = destroy,
    .describe = describe,
    .unabandonable = true,
};

int coll_run_later(enum collective kind, coll_issuer *issue, const struct coll_call *call,
                   struct comm *comm, struct coll_form form)
{
    struct recording *recording = take_recording();
    coll_prepare(&recording->coll, form.persistent ? COLL_ANY_PERSISTENT : kind, comm, false);
    recording->call = *call;
    recording->issue = issue;
    recording->task =
        (struct task){.run = play_task, .calls_user = call->op && op_is_user(call->op)};
    for_each_object(call, retain);

    const struct request_class *class = form.persistent ? &persistent_class : &nonblocking_class;
    *form.request = recording->request = request_create(class, &comm->object, recording);
    if (!form.persistent)
        return start(recording->request);
    recording->request->state = REQUEST_INACTIVE;
    return MPI_SUCCESS;
}
