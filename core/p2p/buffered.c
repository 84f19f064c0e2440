/* Buffered sends. Only payloads go in the user's buffer, so MPI_BSEND_OVERHEAD is to spare. */
#include "core/p2p/buffered.h"

#include "core/p2p/p2p.h"

#include <inttypes.h>

/* One message that has not left yet. */
struct block {
    TAILQ_ENTRY(block) link;
    struct send_buffer *buffer;
    uint64_t number;
    char *data;
    int64_t bytes;
};

struct flush {
    LIST_ENTRY(flush) link;
    struct request *request;
    uint64_t before; /* it waits for the blocks with a lower number */
    int64_t remaining;
};

struct send_buffer {
    char *memory; /* or MPI_BUFFER_AUTOMATIC */
    int64_t size;
    TAILQ_HEAD(block_list, block) blocks; /* by address */
    struct block *newest;
    int64_t block_count;
    uint64_t next_number;
    LIST_HEAD(, flush) flushes;
};

struct send_buffer *world_send_buffer;

static bool is_automatic(const struct send_buffer *buffer)
{
    return buffer->memory == MPI_BUFFER_AUTOMATIC;
}

/* Takes the gap after `previous`, or at the start if that is NULL, provided that the block fits. */
static bool place_after(struct send_buffer *buffer, struct block *previous, struct block *block)
{
    struct block *next = previous ? TAILQ_NEXT(previous, link) : TAILQ_FIRST(&buffer->blocks);
    char *start = previous ? previous->data + previous->bytes : buffer->memory;
    char *end = next ? next->data : buffer->memory + buffer->size;
    if (end - start < block->bytes)
        return false;
    block->data = start;
    if (previous)
        TAILQ_INSERT_AFTER(&buffer->blocks, previous, block, link);
    else
        TAILQ_INSERT_HEAD(&buffer->blocks, block, link);
    return true;
}

/* The standard's model is a circular queue, so try where that would put it before the rest. */
static bool place(struct send_buffer *buffer, struct block *block)
{
    if (is_automatic(buffer)) {
        block->data = malloc(max64(block->bytes, 1));
        if (block->data)
            TAILQ_INSERT_TAIL(&buffer->blocks, block, link);
        return block->data != NULL;
    }
    if (place_after(buffer, buffer->newest, block) || place_after(buffer, NULL, block))
        return true;
    struct block *previous;
    TAILQ_FOREACH (previous, &buffer->blocks, link) {
        if (place_after(buffer, previous, block))
            return true;
    }
    return false;
}

static int release_block(struct request *request)
{
    struct block *block = request->context;
    struct send_buffer *buffer = block->buffer;
    if (buffer->newest == block)
        buffer->newest = TAILQ_PREV(block, block_list, link);
    TAILQ_REMOVE(&buffer->blocks, block, link);
    buffer->block_count--;
    struct flush *next;
    for (struct flush *flush = LIST_FIRST(&buffer->flushes); flush; flush = next) {
        next = LIST_NEXT(flush, link);
        if (block->number < flush->before && --flush->remaining == 0) {
            LIST_REMOVE(flush, link);
            request_complete(flush->request);
            free(flush);
        }
    }
    if (is_automatic(buffer))
        free(block->data);
    free(block);
    return MPI_SUCCESS;
}

static struct send_buffer *buffer_of(const struct comm *comm)
{
    if (comm->send_buffer)
        return comm->send_buffer;
    if (comm->fallback_send_buffer && *comm->fallback_send_buffer)
        return *comm->fallback_send_buffer;
    return world_send_buffer;
}

int buffered_send(struct buffer data, int dest, int tag, struct comm *comm)
{
    static const struct request_class block_class = {.destroy = release_block};
    struct send_buffer *buffer = buffer_of(comm);
    int64_t bytes = buffer_bytes(data);
    if (!buffer)
        return error_raise(MPI_ERR_BUFFER, "no buffer is attached; call MPI_Buffer_attach");
    if ((is_automatic(buffer) || bytes <= buffer->size) && p2p_try_send(data, dest, tag, comm))
        return MPI_SUCCESS;

    struct block *block = memory_allocate(sizeof *block);
    *block = (struct block){.buffer = buffer, .bytes = bytes};
    while (!place(buffer, block)) {
        if (progress_poll())
            continue;
        free(block);
        return error_raise(MPI_ERR_BUFFER,
                           "no room for %" PRId64 " bytes in the attached buffer of %" PRId64
                           ", which holds %" PRId64 " unsent messages",
                           bytes, buffer->size, buffer->block_count);
    }
    block->number = buffer->next_number++;
    buffer->newest = block;
    buffer->block_count++;
    datatype_pack(data.type, data.base, 0, block->data, bytes);

    struct request *request = request_create(&block_class, &comm->object, block);
    p2p_start_send(request, SEND_STANDARD, buffer_of_bytes(block->data, bytes), dest, tag, comm);
    return request_abandon(request);
}

int send_buffer_attach(struct send_buffer **slot, void *memory, int64_t size)
{
    if (*slot)
        return error_raise(MPI_ERR_BUFFER, "a buffer is attached already; detach it first");
    if (memory == MPI_BUFFER_AUTOMATIC)
        size = 0;
    if (size < 0)
        return error_raise(MPI_ERR_ARG, "size is %" PRId64 "; it must not be negative", size);
    if (size > 0 && !memory)
        return error_raise(MPI_ERR_BUFFER, "buffer is a null pointer");
    *slot = memory_zeroed(1, sizeof **slot);
    (*slot)->memory = memory;
    (*slot)->size = size;
    TAILQ_INIT(&(*slot)->blocks);
    return MPI_SUCCESS;
}

static void describe_flush(UNUSED const struct request *request, FILE *line)
{
    fprintf(line, "buffered sends to be received");
}

int send_buffer_start_flush(struct send_buffer **slot, struct object *owner,
                            struct request **request)
{
    static const struct request_class flush_class = {.describe = describe_flush};
    struct send_buffer *buffer = *slot;
    if (!buffer || buffer->block_count == 0) {
        *request = &request_finished;
        return MPI_SUCCESS;
    }
    *request = request_create(&flush_class, owner, NULL);
    struct flush *flush = memory_allocate(sizeof *flush);
    *flush = (struct flush){
        .request = *request, .before = buffer->next_number, .remaining = buffer->block_count};
    LIST_INSERT_HEAD(&buffer->flushes, flush, link);
    return MPI_SUCCESS;
}

int send_buffer_flush(struct send_buffer **slot)
{
    struct request *request;
    send_buffer_start_flush(slot, NULL, &request);
    request_await(request);
    return request_abandon(request);
}

void send_buffer_release(struct send_buffer **slot)
{
    struct send_buffer *buffer = *slot;
    *slot = NULL;
    send_buffer_flush(&buffer);
    free(buffer);
}

int send_buffer_detach(struct send_buffer **slot, void **memory, int64_t *size)
{
    *memory = *slot ? (*slot)->memory : NULL;
    *size = *slot ? (*slot)->size : 0;
    send_buffer_release(slot);
    return MPI_SUCCESS;
}

int world_attach_buffer(void *memory, int64_t size)
{
    return send_buffer_attach(&world_send_buffer, memory, size);
}

int world_detach_buffer(void **memory, int64_t *size)
{
    return send_buffer_detach(&world_send_buffer, memory, size);
}

int world_flush_buffer(void)
{
    return send_buffer_flush(&world_send_buffer);
}

int world_start_buffer_flush(struct request **request)
{
    return send_buffer_start_flush(&world_send_buffer, NULL, request);
}

int comm_attach_buffer(struct comm *comm, void *memory, int64_t size)
{
    return send_buffer_attach(&comm->send_buffer, memory, size);
}

int comm_detach_buffer(struct comm *comm, void **memory, int64_t *size)
{
    return send_buffer_detach(&comm->send_buffer, memory, size);
}

int comm_flush_buffer(struct comm *comm)
{
    return send_buffer_flush(&comm->send_buffer);
}

int comm_start_buffer_flush(struct comm *comm, struct request **request)
{
    return send_buffer_start_flush(&comm->send_buffer, &comm->object, request);
}
