/* Each partition of the sender travels as one message, with its number as the tag, in a context of
 * its own. The sender announces that context once, at initialisation, which is what pairs the two
 * requests in the order that the standard asks for. */
#include "core/p2p/partitioned.h"

#include "core/p2p/operation.h"

#include <inttypes.h>

struct announcement {
    uint64_t context;
    int64_t part_count;
    int64_t part_bytes;
};

struct part {
    struct request request;
    bool started;
};

struct channel {
    struct request *whole;
    struct buffer buffer; /* all partitions */
    int partitions;       /* as this side cuts them */
    struct peer *peer;    /* NULL for MPI_PROC_NULL */
    int source;
    int tag;
    struct announcement announced;
    struct request announcer; /* receives `announced` */
    struct task poster;       /* posts the receives, if the announcement came after the start */
    struct part *parts;       /* as the sender cuts them */
    int64_t unfinished;
};

static void finish_part(struct request *whole)
{
    struct channel *channel = whole->context;
    if (--channel->unfinished == 0)
        request_complete(whole);
}

static void part_complete(struct request *part)
{
    finish_part(part->context);
}

static struct envelope envelope_of_part(const struct channel *channel, int64_t part)
{
    return (struct envelope){channel->announced.context, 0, (int)part};
}

static int start_send(struct request *request)
{
    struct channel *channel = request->context;
    for (int i = 0; i < channel->partitions; i++)
        channel->parts[i].started = false;
    channel->unfinished = channel->partitions + 1;
    finish_part(request);
    return MPI_SUCCESS;
}

/* The sender's partitions need not end where the receiver's elements do. */
static void unpack_part(struct request *part, int64_t offset, const void *data, int64_t bytes)
{
    const struct channel *channel = ((struct request *)part->context)->context;
    offset += ((struct part *)part - channel->parts) * channel->announced.part_bytes;
    datatype_unpack(channel->buffer.type, channel->buffer.base, offset, data, bytes);
}

static bool post_receives(struct task *task)
{
    struct channel *channel = CONTAINER_OF(task, struct channel, poster);
    const struct announcement *announced = &channel->announced;
    struct request *whole = channel->whole;
    int64_t capacity = buffer_bytes(channel->buffer);
    void *start = NULL;
    bool is_contiguous = buffer_is_contiguous(channel->buffer, &start);
    if (!channel->parts)
        channel->parts = memory_zeroed(announced->part_count, sizeof *channel->parts);

    whole->capacity = capacity;
    whole->length = announced->part_count * announced->part_bytes;
    whole->outcome = (struct outcome){channel->source, channel->tag, min64(whole->length, capacity),
                                      whole->length > capacity ? MPI_ERR_TRUNCATE : 0, false};
    channel->unfinished = announced->part_count + 1;
    for (int64_t i = 0; i < announced->part_count; i++) {
        struct request *part = &channel->parts[i].request;
        int64_t offset = min64(i * announced->part_bytes, capacity);
        int64_t bytes = min64(announced->part_bytes, capacity - offset);
        request_init_part(part, whole, part_complete);
        part->sink = is_contiguous ? NULL : unpack_part;
        receive_start(part, envelope_of_part(channel, i),
                      buffer_of_bytes(start ? (char *)start + offset : NULL, bytes));
    }
    finish_part(whole);
    return true;
}

static void announcement_arrived(struct request *announcer)
{
    struct channel *channel = CONTAINER_OF(announcer, struct channel, announcer);
    if (channel->whole->state == REQUEST_ACTIVE)
        progress_defer(&channel->poster);
}

static int start_receive(struct request *request)
{
    struct channel *channel = request->context;
    if (!channel->peer)
        operation_skip(request);
    else if (request_is_done(&channel->announcer))
        post_receives(&channel->poster);
    return MPI_SUCCESS;
}

static int destroy(struct request *request)
{
    struct channel *channel = request->context;
    operation_cancel(&channel->announcer);
    request_await(&channel->announcer);
    object_release(&channel->buffer.type->object);
    free(channel->parts);
    free(channel);
    return MPI_SUCCESS;
}

static void describe(const struct request *request, FILE *line)
{
    const struct channel *channel = request->context;
    fprintf(line, "a partitioned transfer with rank %d, tag %d", channel->source, channel->tag);
}

static const struct request_class send_class = {
    .start = start_send, .destroy = destroy, .describe = describe, .unabandonable = true};
static const struct request_class receive_class = {
    .start = start_receive, .destroy = destroy, .describe = describe, .unabandonable = true};

static int free_announcement(struct request *request)
{
    free(request->context);
    return MPI_SUCCESS;
}

/* The announcement outlives the request if it has to, so that freeing that is local. */
static void announce(struct channel *channel, struct envelope envelope)
{
    static const struct request_class announcement_class = {.destroy = free_announcement};
    void *copy = memory_duplicate(&channel->announced, sizeof channel->announced);
    struct request *request = request_create(&announcement_class, NULL, copy);
    send_start(request, channel->peer, envelope, buffer_of_bytes(copy, sizeof channel->announced),
               false);
    request_abandon(request);
}

int partitioned_init(enum partitioned_side side, const void *buf, int partitions, int64_t count,
                     struct datatype *type, int rank, int tag, struct comm *comm,
                     UNUSED struct info *info, struct request **request)
{
    int64_t total;
    if (__builtin_mul_overflow(count, partitions, &total) || count < 0)
        return error_raise(MPI_ERR_COUNT, "count is %" PRId64 ", for %d partitions", count,
                           partitions);
    TRY(buffer_check(buf, total, type, "buf"));

    struct channel *channel = memory_zeroed(1, sizeof *channel);
    *request = request_create(side == PARTITIONED_SEND ? &send_class : &receive_class,
                              &comm->object, channel);
    (*request)->state = REQUEST_INACTIVE;
    object_retain(&type->object);
    channel->whole = *request;
    channel->buffer = (struct buffer){(void *)buf, total, type};
    channel->partitions = partitions;
    channel->peer = rank == MPI_PROC_NULL ? NULL : comm_peer(comm, rank);
    channel->source = rank;
    channel->tag = tag;
    channel->announcer.state = REQUEST_COMPLETE;
    channel->poster.run = post_receives;

    uint64_t context = comm->context + CONTEXT_PARTITIONED;
    if (side == PARTITIONED_SEND) {
        channel->announced = (struct announcement){context_mint(), partitions, count * type->size};
        channel->parts = memory_zeroed(partitions, sizeof *channel->parts);
        if (channel->peer)
            announce(channel, (struct envelope){context, comm->rank, tag});
    } else if (channel->peer) {
        channel->announcer.on_complete = announcement_arrived;
        receive_start(&channel->announcer, (struct envelope){context, rank, tag},
                      buffer_of_bytes(&channel->announced, sizeof channel->announced));
    }
    return MPI_SUCCESS;
}

static int check_partition(const struct request *request, const struct request_class *class,
                           int partition)
{
    const struct channel *channel = request->context;
    int error = MPI_SUCCESS;
    if (request->class != class)
        error = error_raise(MPI_ERR_REQUEST, "this is no partitioned %s request",
                            class == &send_class ? "send" : "receive");
    else if (partition < 0 || partition >= channel->partitions)
        error = error_raise(MPI_ERR_ARG, "partition is %d, but there are %d", partition,
                            channel->partitions);
    else if (class == &send_class && request->state == REQUEST_INACTIVE)
        error = error_raise(MPI_ERR_REQUEST, "the request has not been started");
    else if (class == &send_class && channel->parts[partition].started)
        error = error_raise(MPI_ERR_ARG, "partition %d is ready already", partition);
    if (error)
        request_blame(request);
    return error;
}

int partitioned_ready(int partition, struct request *request)
{
    TRY(check_partition(request, &send_class, partition));
    struct channel *channel = request->context;
    struct part *part = &channel->parts[partition];
    struct buffer data = channel->buffer;
    data.count /= channel->partitions;
    data.base = (void *)((uintptr_t)data.base + partition * data.count * data.type->extent);
    part->started = true;
    request_init_part(&part->request, request, part_complete);
    if (channel->peer)
        send_start(&part->request, channel->peer, envelope_of_part(channel, partition), data,
                   false);
    else
        operation_skip(&part->request);
    return MPI_SUCCESS;
}

int partitioned_ready_range(int low, int high, struct request *request)
{
    for (int partition = low; partition <= high; partition++)
        TRY(check_partition(request, &send_class, partition));
    for (int partition = low; partition <= high; partition++)
        TRY(partitioned_ready(partition, request));
    return MPI_SUCCESS;
}

int partitioned_ready_list(int length, const int *partitions, struct request *request)
{
    for (int i = 0; i < length; i++)
        TRY(check_partition(request, &send_class, partitions[i]));
    for (int i = 0; i < length; i++)
        TRY(partitioned_ready(partitions[i], request));
    return MPI_SUCCESS;
}

static bool has_arrived(const struct channel *channel, int partition)
{
    if (request_is_done(channel->whole))
        return true;
    if (!request_is_done(&channel->announcer) || channel->poster.queued)
        return false;
    int64_t bytes = buffer_bytes(channel->buffer) / channel->partitions;
    int64_t part_bytes = max64(channel->announced.part_bytes, 1);
    if (bytes == 0) {
        /* Empty partitions arrive too, each with its share of the sender's. */
        bytes = channel->announced.part_count;
        part_bytes = channel->partitions;
    }
    int64_t end = ((partition + 1) * bytes + part_bytes - 1) / part_bytes;
    for (int64_t i = partition * bytes / part_bytes; i < min64(end, channel->announced.part_count);
         i++) {
        if (!request_is_done(&channel->parts[i].request))
            return false;
    }
    return true;
}

int partitioned_arrived(MPI_Request handle, int partition, int *flag)
{
    if (handle == MPI_REQUEST_NULL) {
        *flag = true;
        return MPI_SUCCESS;
    }
    const struct request *request = handle_find(OBJECT_REQUEST, HANDLE_BITS(handle));
    if (!request)
        return handle_error(OBJECT_REQUEST, HANDLE_BITS(handle), "request");
    TRY(check_partition(request, &receive_class, partition));
    if (!has_arrived(request->context, partition))
        progress_test();
    *flag = has_arrived(request->context, partition);
    return MPI_SUCCESS;
}
