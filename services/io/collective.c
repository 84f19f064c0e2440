/* Collective reads and writes in two phases (del Rosario, Bordawekar and Choudhary). In each round
 * every aggregator holds one window of the file. A rank sends it the layout of its share of that
 * window, as a datatype, so the data goes straight to its place. Rounds skip what nobody accesses.
 *
 * An access is a chain of steps. Each starts messages and names the step that follows once they are
 * done, so blocking and nonblocking calls are the same code. A file's accesses run in turn. */
#include "collectives/collectives.h"
#include "core/base/memory.h"
#include "core/datatype/serialize.h"
#include "core/p2p/operation.h"
#include "services/io/transfer.h"
#include "services/io/window.h"

enum {
    LONG_RUN_BYTES = 64 << 10, /* runs of this length go to the file as fast on their own */
    WINDOW_ALIGNMENT = 4096,
};

/* What the ranks learn first, each as the maximum over all of them. */
enum finding {
    FINDING_MINUS_START,
    FINDING_END,
    FINDING_WANTED,
    FINDING_REFUSED,
    FINDINGS,
};

/* What each rank tells each other one in a round. */
struct notice {
    int64_t layout_bytes; /* 0 if it has nothing in the other's window */
    int64_t next_offset;  /* its first after this round, or INT64_MAX */
};

/* One rank's part of one window, as either side sees it. */
struct share {
    struct request layout_message;
    struct request data_message;
    void *layout_block;
    struct datatype *layout; /* at the aggregator */
    int64_t start;           /* at the other rank: which bytes of its buffer's stream */
    int64_t bytes;
};

struct aggregation {
    TAILQ_ENTRY(aggregation) link;
    struct file_transfer transfer;
    struct request *request;
    void (*next_step)(struct aggregation *access); /* NULL while a step runs */
    int messages_pending;
    struct request *collective;
    int error;
    char *cause;
    int worst_error;
    int64_t findings[FINDINGS];

    int aggregator_count;
    int own_window; /* which of a round's windows this rank holds, or -1 */
    int64_t window_bytes;
    struct file_window window;
    int64_t round_offset;
    int64_t moved;            /* bytes of the stream that are in rounds so far */
    struct notice *notices;   /* one to each rank, and then one from each */
    struct share *own_shares; /* by window */
    struct share *guests;     /* by rank */
    char *packed;             /* the round's data: in the buffer itself, or else in `stage` */
    char *stage;
};

static TAILQ_HEAD(, aggregation) accesses = TAILQ_HEAD_INITIALIZER(accesses);

static bool advance_accesses(struct task *task);
static struct task advancing = {.run = advance_accesses, .calls_user = true};

static void wake(UNUSED struct request *request)
{
    progress_defer(&advancing);
}

static void count_message(struct request *message)
{
    struct aggregation *access = message->context;
    if (--access->messages_pending == 0)
        wake(message);
}

static struct comm *comm_of(const struct aggregation *access)
{
    return access->transfer.file->aggregation_comm;
}

static void start_message(struct aggregation *access, struct request *message, bool sending,
                          int rank, int tag, struct buffer buffer)
{
    const struct comm *comm = comm_of(access);
    request_init(message, NULL);
    message->on_complete = count_message;
    message->context = access;
    access->messages_pending++;
    if (sending)
        send_start(message, comm_peer(comm, rank),
                   (struct envelope){comm->context, comm->rank, tag}, buffer, false);
    else
        receive_start(message, (struct envelope){comm->context, rank, tag}, buffer);
}

static void start_maximum(struct aggregation *access, void *values, int count,
                          struct datatype *type)
{
    coll_allreduce(MPI_IN_PLACE, values, count, type, op_of(MPI_MAX), comm_of(access),
                   COLL_NONBLOCKING(&access->collective));
}

/* A rank that fails stays in step with the others, which hear of it at the end. */
static void note_error(struct aggregation *access, int error)
{
    if (error && !access->error) {
        access->error = error;
        access->cause = memory_string(error_cause(error));
    }
}

static int aggregator_rank(const struct aggregation *access, int window)
{
    return (int)((int64_t)window * comm_of(access)->size / access->aggregator_count);
}

static int64_t window_offset(const struct aggregation *access, int window)
{
    int64_t offset;
    bool overflows =
        __builtin_add_overflow(access->round_offset, window * access->window_bytes, &offset);
    return overflows ? INT64_MAX : offset;
}

static void finish(struct aggregation *access)
{
    if (access->worst_error && !access->error)
        note_error(access, file_failed_elsewhere(access->transfer.file, access->worst_error));
    TAILQ_REMOVE(&accesses, access, link);
    file_window_free(&access->window);
    free(access->notices);
    free(access->own_shares);
    free(access->guests);
    object_release(&access->transfer.buffer.type->object);
    struct request *request = access->request;
    request->outcome.error = access->error;
    request->outcome.bytes = access->worst_error ? 0 : access->moved;
    request->context = access->cause;
    free(access);
    request_complete(request);
}

static void share_errors(struct aggregation *access)
{
    access->worst_error = access->error;
    start_maximum(access, &access->worst_error, 1, datatype_int);
    access->next_step = finish;
}

static void begin_round(struct aggregation *access);

static void end_round(struct aggregation *access)
{
    const struct file_transfer *transfer = &access->transfer;
    int size = comm_of(access)->size;
    int64_t start = access->own_shares[0].start;
    if (access->stage && !transfer->writing)
        datatype_unpack(transfer->buffer.type, transfer->buffer.base, start, access->stage,
                        access->moved - start);
    free(access->stage);
    access->stage = NULL;
    for (int window = 0; window < access->aggregator_count; window++)
        free(access->own_shares[window].layout_block);
    if (access->own_window >= 0 && transfer->writing)
        note_error(access, file_window_write(&access->window, &transfer->file->storage,
                                             window_offset(access, access->own_window)));
    int64_t next_offset = INT64_MAX;
    for (int rank = 0; rank < size; rank++)
        next_offset = min64(next_offset, access->notices[size + rank].next_offset);
    access->round_offset = next_offset - next_offset % WINDOW_ALIGNMENT;
    access->next_step = next_offset == INT64_MAX ? share_errors : begin_round;
}

/* The aggregator's side of the data. */
static void serve_guests(struct aggregation *access)
{
    bool writing = access->transfer.writing;
    int size = comm_of(access)->size;
    for (struct share *guest = access->guests; guest < access->guests + size; guest++) {
        if (!guest->layout_block)
            continue;
        guest->layout = datatype_deserialize(guest->layout_block);
        free(guest->layout_block);
        guest->layout_block = NULL;
        file_window_claim(&access->window, guest->layout, writing);
    }
    if (!writing)
        note_error(access, file_window_read(&access->window, &access->transfer.file->storage,
                                            window_offset(access, access->own_window)));
    for (struct share *guest = access->guests; guest < access->guests + size; guest++) {
        if (!guest->layout)
            continue;
        start_message(access, &guest->data_message, !writing, (int)(guest - access->guests),
                      TAG_WINDOW_DATA, (struct buffer){access->window.data, 1, guest->layout});
        object_release(&guest->layout->object);
        guest->layout = NULL;
    }
}

static void exchange_data(struct aggregation *access)
{
    bool writing = access->transfer.writing;
    if (access->own_window >= 0 && writing)
        serve_guests(access);
    for (int window = 0; window < access->aggregator_count; window++) {
        struct share *share = &access->own_shares[window];
        if (share->bytes > 0)
            start_message(access, &share->data_message, writing, aggregator_rank(access, window),
                          TAG_WINDOW_DATA,
                          buffer_of_bytes(access->packed + share->start - access->own_shares->start,
                                          share->bytes));
    }
    if (access->own_window >= 0 && !writing)
        serve_guests(access);
    access->next_step = end_round;
}

static void exchange_layouts(struct aggregation *access)
{
    int size = comm_of(access)->size;
    for (int rank = 0; rank < size; rank++) {
        int64_t bytes = access->notices[size + rank].layout_bytes;
        if (bytes == 0)
            continue;
        struct share *guest = &access->guests[rank];
        guest->layout_block = memory_allocate(bytes);
        start_message(access, &guest->layout_message, false, rank, TAG_WINDOW_LAYOUT,
                      buffer_of_bytes(guest->layout_block, bytes));
    }
    for (int window = 0; window < access->aggregator_count; window++) {
        struct share *share = &access->own_shares[window];
        int rank = aggregator_rank(access, window);
        if (share->bytes > 0)
            start_message(access, &share->layout_message, true, rank, TAG_WINDOW_LAYOUT,
                          buffer_of_bytes(share->layout_block, access->notices[rank].layout_bytes));
    }
    access->next_step = exchange_data;
}

/* Takes the next bytes of the stream that lie in a window. Returns the length of their layout. */
static int64_t cut_share(struct aggregation *access, int window)
{
    const struct file_transfer *transfer = &access->transfer;
    const struct view *view = &transfer->file->view;
    int64_t from = transfer->position + access->moved;
    int64_t to = view_position_at(view, window_offset(access, window + 1), from,
                                  transfer->position + transfer->bytes);
    struct share *share = &access->own_shares[window];
    share->start = access->moved;
    share->bytes = to - from;
    share->layout_block = NULL;
    if (from == to)
        return 0;
    access->moved += share->bytes;
    int64_t origin = window_offset(access, window);
    struct datatype layout = {
        .shape = shape_slice(view->tile->shape, view->tile->extent, from, share->bytes),
        .true_lb = view_offset_at(view, from) - origin,
        .true_extent = view_offset_at(view, to - 1) + 1 - view_offset_at(view, from),
    };
    layout.shape.offset += view->displacement - origin;
    int64_t layout_bytes;
    share->layout_block = datatype_serialize(&layout, &layout_bytes);
    shape_release(layout.shape);
    return layout_bytes;
}

static void prepare_packed(struct aggregation *access, int64_t start)
{
    struct buffer buffer = access->transfer.buffer;
    void *run;
    if (buffer_is_contiguous(buffer, &run)) {
        access->packed = (char *)((uintptr_t)run + start);
        return;
    }
    access->packed = access->stage = memory_allocate(access->moved - start);
    if (access->transfer.writing)
        datatype_pack(buffer.type, buffer.base, start, access->stage, access->moved - start);
}

static void begin_round(struct aggregation *access)
{
    const struct file_transfer *transfer = &access->transfer;
    struct comm *comm = comm_of(access);
    for (int window = 0; window < access->aggregator_count; window++)
        access->notices[aggregator_rank(access, window)].layout_bytes = cut_share(access, window);
    prepare_packed(access, access->own_shares[0].start);
    int64_t next_offset =
        access->moved < transfer->bytes
            ? view_offset_at(&transfer->file->view, transfer->position + access->moved)
            : INT64_MAX;
    for (int rank = 0; rank < comm->size; rank++)
        access->notices[rank].next_offset = next_offset;
    coll_alltoall(access->notices, sizeof(struct notice), datatype_byte,
                  access->notices + comm->size, sizeof(struct notice), datatype_byte, comm,
                  COLL_NONBLOCKING(&access->collective));
    access->next_step = exchange_layouts;
}

static void prepare_rounds(struct aggregation *access)
{
    const struct comm *comm = comm_of(access);
    int64_t start = -access->findings[FINDING_MINUS_START];
    access->round_offset = start - start % WINDOW_ALIGNMENT;
    int64_t span = access->findings[FINDING_END] - access->round_offset;
    int64_t even_part = min64(span / access->aggregator_count + 1, access->window_bytes);
    access->window_bytes = (int64_t)round_up(even_part, WINDOW_ALIGNMENT);
    access->notices = memory_zeroed(2 * (size_t)comm->size, sizeof *access->notices);
    access->own_shares = memory_zeroed(access->aggregator_count, sizeof *access->own_shares);
    for (int window = 0; window < access->aggregator_count; window++)
        if (aggregator_rank(access, window) == comm->rank)
            access->own_window = window;
    if (access->own_window >= 0) {
        access->guests = memory_zeroed(comm->size, sizeof *access->guests);
        file_window_allocate(&access->window, access->window_bytes);
    }
    access->next_step = begin_round;
}

static void choose_method(struct aggregation *access)
{
    if (access->findings[FINDING_WANTED] && !access->findings[FINDING_REFUSED]) {
        prepare_rounds(access);
        return;
    }
    note_error(access, transfer_independently(&access->transfer, &access->moved));
    /* Programs count on the data being in the file when the call returns on any rank. */
    access->next_step = share_errors;
}

/* An aggregator cannot tell each reader where the file ended, so each finds out first. */
static void stop_at_end_of_file(struct aggregation *access)
{
    struct file_transfer *transfer = &access->transfer;
    int64_t size;
    note_error(access, storage_size(&transfer->file->storage, &size));
    transfer->bytes = view_position_at(&transfer->file->view, size, transfer->position,
                                       transfer->position + transfer->bytes) -
                      transfer->position;
}

static void survey(struct aggregation *access)
{
    const struct file_transfer *transfer = &access->transfer;
    const struct view *view = &transfer->file->view;
    int64_t *findings = access->findings;
    findings[FINDING_MINUS_START] = -INT64_MAX;
    findings[FINDING_REFUSED] = transfer->file->atomic || (transfer->bytes && !view->ascending) ||
                                view->representation->kind != REPRESENTATION_NATIVE;
    if (!findings[FINDING_REFUSED] && !transfer->writing && transfer->bytes > 0)
        stop_at_end_of_file(access);
    if (transfer->bytes > 0) {
        int64_t start = view_offset_at(view, transfer->position);
        int64_t end = view_offset_at(view, transfer->position + transfer->bytes - 1) + 1;
        findings[FINDING_MINUS_START] = -start;
        findings[FINDING_END] = end;
        findings[FINDING_WANTED] = comm_of(access)->size > 1 && end - start > transfer->bytes &&
                                   view_run_bytes(view) < LONG_RUN_BYTES;
    }
    start_maximum(access, findings, FINDINGS, datatype_int64);
    access->next_step = choose_method;
}

static struct aggregation *oldest_access(const struct file *file)
{
    struct aggregation *access = TAILQ_FIRST(&accesses);
    while (access && access->transfer.file != file)
        access = TAILQ_NEXT(access, link);
    return access;
}

static bool is_ready(struct aggregation *access)
{
    if (!access->next_step || access->messages_pending > 0 ||
        access != oldest_access(access->transfer.file))
        return false;
    if (access->collective && !request_is_done(access->collective)) {
        access->collective->on_complete = wake;
        return false;
    }
    return true;
}

/* A step may drop the library lock, so the list is searched afresh after each. */
static bool advance_accesses(UNUSED struct task *task)
{
    bool advanced = false;
    for (struct aggregation *access = TAILQ_FIRST(&accesses); access;) {
        if (!is_ready(access)) {
            access = TAILQ_NEXT(access, link);
            continue;
        }
        if (access->collective)
            request_abandon(access->collective);
        access->collective = NULL;
        void (*step)(struct aggregation *) = access->next_step;
        access->next_step = NULL;
        step(access);
        advanced = true;
        access = TAILQ_FIRST(&accesses);
    }
    return advanced;
}

/* A finished request's context is the cause of its error, or NULL. */
static int conclude_access(struct request *request, MPI_Status *status)
{
    status_fill(status, &request->outcome);
    if (!request->outcome.error)
        return MPI_SUCCESS;
    request_blame(request);
    return error_raise(request->outcome.error, "%s", (const char *)request->context);
}

static int destroy_access(struct request *request)
{
    free(request->context);
    return MPI_SUCCESS;
}

static void describe_access(const struct request *request, FILE *line)
{
    fprintf(line, "the other ranks, in a collective access to \"%s\"",
            ((const struct file *)request->owner)->storage.name);
}

static const struct request_class access_class = {
    .conclude = conclude_access,
    .destroy = destroy_access,
    .describe = describe_access,
};

struct request *transfer_finished(struct file *file, int64_t moved)
{
    struct request *request = request_create(&access_class, &file->object, NULL);
    request->outcome.bytes = moved;
    request_complete(request);
    return request;
}

struct request *transfer_collectively(const struct file_transfer *transfer, int error)
{
    struct file *file = transfer->file;
    struct request *request = request_create(&access_class, &file->object, NULL);
    struct aggregation *access = memory_allocate(sizeof *access);
    *access = (struct aggregation){.transfer = *transfer,
                                   .request = request,
                                   .next_step = survey,
                                   .aggregator_count = file->aggregator_count,
                                   .own_window = -1,
                                   .window_bytes = file->window_bytes};
    note_error(access, error);
    if (error)
        access->transfer.bytes = 0;
    object_retain(&transfer->buffer.type->object);
    TAILQ_INSERT_TAIL(&accesses, access, link);
    advance_accesses(&advancing);
    return request;
}

void transfers_await(const struct file *file)
{
    struct waiter waiter = {0};
    while (oldest_access(file))
        progress_wait(&waiter);
}
