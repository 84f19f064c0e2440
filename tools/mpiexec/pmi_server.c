/* Answers the PMI-1 requests of a host's ranks. */
#include "tools/mpiexec/pmi_server.h"

#include "core/base/memory.h"
#include "core/job/mapping.h"
#include "core/job/pmi_line.h"
#include "tools/mpiexec/loop.h"
#include "tools/mpiexec/plan.h"
#include "tools/mpiexec/proxy.h"
#include "tools/mpiexec/text.h"

#include <inttypes.h>
#include <search.h>
#include <stdarg.h>
#include <stdio.h>

enum {
    MAX_REQUEST = 4096
};

struct pmi_client {
    int rank;
    int fd;
    enum rank_stage stage;
    struct buffer in;
    struct buffer out;
};

static struct pmi_client *clients;
static int client_count;
static int expected_clients;
static int waiting_clients;
static bool any_joined;
static void *store;             /* a search tree of keys, each followed by its value */
static struct buffer new_pairs; /* put here since the last barrier */

static int compare_keys(const void *left, const void *right)
{
    return strcmp(left, right);
}

static void store_put(const char *key, const char *value)
{
    char *pair = memory_allocate(strlen(key) + strlen(value) + 2);
    memcpy(stpcpy(pair, key) + 1, value, strlen(value) + 1);
    char **slot = memory_require(tsearch(pair, &store, compare_keys));
    if (*slot != pair)
        free(*slot);
    *slot = pair;
}

void pmi_server_set_up(int host, int local_size, bool crowded)
{
    clients = memory_zeroed((size_t)local_size, sizeof *clients);
    expected_clients = local_size;

    char *mapping = mapping_format(plan.host_of, plan.size);
    store_put(PMI_OWN_MAPPING, mapping);
    if (strlen(mapping) < PMI_VALUE_MAX)
        store_put("PMI_process_mapping", mapping);
    free(mapping);

    struct pmi_welcome welcome;
    memset(&welcome, 0, sizeof welcome); /* the padding is sent too */
    welcome.id = plan.id;
    welcome.crowded = crowded;
    memcpy(welcome.secret, plan.secret, sizeof welcome.secret);
    if (plan.launcher == LAUNCHER_LOCAL)
        snprintf(welcome.host, sizeof welcome.host, "%s", plan.hosts[host].name);
    char text[2 * sizeof welcome + 1];
    pmi_encode(&welcome, sizeof welcome, text);
    store_put(PMI_OWN_WELCOME, text);
}

struct pmi_client *pmi_server_add(int rank, int fd)
{
    descriptor_unblock(fd);
    clients[client_count] = (struct pmi_client){.rank = rank, .fd = fd};
    return &clients[client_count++];
}

static void write_replies(void *context)
{
    struct pmi_client *client = context;
    if (!buffer_write(&client->out, client->fd, SIZE_MAX))
        buffer_free(&client->out);
}

static PRINTF(2, 3) void reply(struct pmi_client *client, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *line = text_format_list(format, arguments);
    va_end(arguments);
    buffer_append_text(&client->out, line);
    free(line);
    write_replies(client);
}

static void serve_init(struct pmi_client *client, const char *line)
{
    /* PMI-2's clients ask in the same way, and are told which version there is. */
    bool agreed = pmi_number(line, "pmi_version", 0) == 1;
    reply(client, "cmd=response_to_init pmi_version=1 pmi_subversion=1 rc=%d\n", agreed ? 0 : -1);
    client->stage = RANK_JOINED;
    if (!any_joined)
        proxy_send(&(struct message){.type = MESSAGE_JOINED});
    any_joined = true;
}

static void serve_put(struct pmi_client *client, const char *line)
{
    char key[PMI_KEY_MAX + 1];
    char value[PMI_VALUE_MAX + 1];
    if (!pmi_text(line, "key", key, sizeof key) || !pmi_text(line, "value", value, sizeof value)) {
        reply(client, "cmd=put_result rc=-1 msg=key_or_value_missing_or_too_long\n");
        return;
    }
    buffer_append(&new_pairs, key, strlen(key) + 1);
    buffer_append(&new_pairs, value, strlen(value) + 1);
    reply(client, "cmd=put_result rc=0 msg=success\n");
}

static void serve_get(struct pmi_client *client, const char *line)
{
    char key[PMI_KEY_MAX + 1];
    char **pair = pmi_text(line, "key", key, sizeof key) ? tfind(key, &store, compare_keys) : NULL;
    if (pair)
        reply(client, "cmd=get_result rc=0 msg=success value=%s\n", *pair + strlen(key) + 1);
    else
        reply(client, "cmd=get_result rc=-1 msg=key_not_found value=unknown\n");
}

static void serve_barrier(void)
{
    if (++waiting_clients < expected_clients)
        return;
    proxy_send(&(struct message){
        .type = MESSAGE_BARRIER, .bytes = (uint32_t)new_pairs.length, .data = new_pairs.data});
    buffer_free(&new_pairs);
    waiting_clients = 0;
}

void pmi_server_release(const char *data, size_t bytes)
{
    for (const char *key = data; key < data + bytes;) {
        const char *value = key + strlen(key) + 1;
        store_put(key, value);
        key = value + strlen(value) + 1;
    }
    for (int i = 0; i < client_count; i++)
        reply(&clients[i], "cmd=barrier_out\n");
}

static void refuse(struct pmi_client *client, const char *line)
{
    message_report(proxy_send, 1, "rank %d sent a PMI request that is not supported: \"%.60s\"",
                   client->rank, line);
    descriptor_close(&client->fd);
}

static void serve(struct pmi_client *client, const char *line)
{
    char command[32] = "";
    pmi_text(line, "cmd", command, sizeof command);
    if (strcmp(command, "get") == 0) {
        serve_get(client, line);
    } else if (strcmp(command, "put") == 0) {
        serve_put(client, line);
    } else if (strcmp(command, "barrier_in") == 0) {
        serve_barrier();
    } else if (strcmp(command, "init") == 0) {
        serve_init(client, line);
    } else if (strcmp(command, "get_maxes") == 0 && plan.drops_in) {
        /* MPICH and its kin always ask this, and Tern never does. */
        message_report(proxy_send, 126,
                       "--drop-in cannot run rank %d on Tern: its program has an MPI library of "
                       "its own, perhaps linked in statically",
                       client->rank);
    } else if (strcmp(command, "get_maxes") == 0) {
        reply(client, "cmd=maxes rc=0 kvsname_max=%d keylen_max=%d vallen_max=%d\n", PMI_NAME_MAX,
              PMI_KEY_MAX, PMI_VALUE_MAX);
    } else if (strcmp(command, "get_my_kvsname") == 0) {
        reply(client, "cmd=my_kvsname rc=0 kvsname=" PMI_OWN_PREFIX "%" PRIx64 "\n", plan.id);
    } else if (strcmp(command, "get_appnum") == 0) {
        reply(client, "cmd=appnum rc=0 appnum=%d\n", plan_program_of(client->rank));
    } else if (strcmp(command, "get_universe_size") == 0) {
        reply(client, "cmd=universe_size rc=0 size=%d\n", plan.universe_size);
    } else if (strcmp(command, "finalize") == 0) {
        client->stage = RANK_FINALIZED;
        reply(client, "cmd=finalize_ack rc=0\n");
    } else if (strcmp(command, "abort") == 0) {
        proxy_send(&(struct message){.type = MESSAGE_ABORT,
                                     .subject = client->rank,
                                     .value = pmi_number(line, "exitcode", 1)});
    } else if (strncmp(line, PMI_CANNOT_START, strlen(PMI_CANNOT_START)) == 0) {
        message_report(proxy_send, 127, "%s", line + strlen(PMI_CANNOT_START));
    } else {
        refuse(client, line);
    }
}

static void read_requests(void *context)
{
    struct pmi_client *client = context;
    struct buffer *in = &client->in;
    if (buffer_read(in, client->fd) == 0)
        descriptor_close(&client->fd);
    for (char *end; client->fd >= 0 && in->length && (end = memchr(in->data, '\n', in->length));) {
        *end = '\0';
        serve(client, in->data);
        buffer_consume(in, (size_t)(end - in->data) + 1);
    }
    if (client->fd >= 0 && in->length > MAX_REQUEST)
        refuse(client, in->data);
}

void pmi_server_watch(struct pmi_client *client)
{
    if (client->out.length)
        loop_want(&client->fd, POLLOUT, write_replies, client);
    else
        loop_want(&client->fd, POLLIN, read_requests, client);
}

enum rank_stage pmi_server_remove(struct pmi_client *client)
{
    if (client->fd >= 0)
        read_requests(client);
    descriptor_close(&client->fd);
    return client->stage;
}
