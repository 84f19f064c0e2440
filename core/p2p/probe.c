/* Probes, matched probes and their receives. */
#include "core/p2p/probe.h"

#include "core/p2p/operation.h"

/* What a probe of MPI_PROC_NULL finds. Only its handle is ever read. */
static struct object no_process_object;
#define NO_PROCESS ((struct message *)&no_process_object)

void probes_set_up(void)
{
    object_predefine(&no_process_object, OBJECT_MESSAGE, HANDLE_BITS(MPI_MESSAGE_NO_PROC));
}

static void describe_probe(const void *wanted, FILE *line)
{
    envelope_describe(*(const struct envelope *)wanted, line);
}

struct message *probe_await(struct envelope wanted)
{
    struct waiter waiter = {.describe = describe_probe, .subject = &wanted};
    struct message *message = unexpected_find(wanted);
    if (message)
        return message;
    pacing_hold_back();
    unexpected_watchers++;
    while (!message) {
        if (progress_wait(&waiter))
            message = unexpected_find(wanted);
    }
    unexpected_watchers--;
    return message;
}

static struct message *look(int source, int tag, const struct comm *comm, bool blocks,
                            MPI_Status *status)
{
    if (source == MPI_PROC_NULL) {
        status_fill(status, &OUTCOME_NO_PROCESS);
        return NO_PROCESS;
    }
    struct envelope wanted = {comm->context, source, tag};
    struct message *message = blocks ? probe_await(wanted) : unexpected_find(wanted);
    if (!message) {
        progress_test();
        message = unexpected_find(wanted);
    }
    if (message)
        status_fill(status, &(struct outcome){.source = message->envelope.source,
                                              .tag = message->envelope.tag,
                                              .bytes = message->length});
    return message;
}

int probe_wait(int source, int tag, struct comm *comm, MPI_Status *status)
{
    look(source, tag, comm, true, status);
    return MPI_SUCCESS;
}

int probe_test(int source, int tag, struct comm *comm, int *flag, MPI_Status *status)
{
    *flag = look(source, tag, comm, false, status) != NULL;
    return MPI_SUCCESS;
}

static struct message *claim(struct message *message, struct comm *comm)
{
    if (message && message != NO_PROCESS) {
        unexpected_remove(message);
        message->handle = handle_create(OBJECT_MESSAGE, message);
        message->owner = &comm->object;
        object_retain(message->owner);
    }
    return message;
}

int probe_wait_matched(int source, int tag, struct comm *comm, struct message **message,
                       MPI_Status *status)
{
    *message = claim(look(source, tag, comm, true, status), comm);
    return MPI_SUCCESS;
}

int probe_test_matched(int source, int tag, struct comm *comm, int *flag, struct message **message,
                       MPI_Status *status)
{
    *message = claim(look(source, tag, comm, false, status), comm);
    *flag = *message != NULL;
    return MPI_SUCCESS;
}

int probe_start_receive(void *buf, int64_t count, struct datatype *type, struct message **claimed,
                        struct request **request)
{
    struct message *message = *claimed;
    *claimed = NULL;
    if (message == NO_PROCESS) {
        *request = request_create(NULL, NULL, NULL);
        operation_skip(*request);
        return MPI_SUCCESS;
    }
    *request = request_take(message->owner);
    object_release(message->owner);
    handle_destroy(OBJECT_MESSAGE, message->handle);
    (*request)->match.envelope = message->envelope;
    payload_set(*request, (struct buffer){buf, count, type});
    receive_message(*request, message);
    return MPI_SUCCESS;
}

int probe_receive(void *buf, int64_t count, struct datatype *type, struct message **message,
                  MPI_Status *status)
{
    struct request *request;
    probe_start_receive(buf, count, type, message, &request);
    return request_conclude(request, status);
}
