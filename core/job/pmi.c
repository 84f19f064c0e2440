/* The PMI-1 client, for our mpiexec, MPICH's Hydra, Flux and `srun --mpi=pmi2`. Slurm takes each
 * request in one read of at most 1024 bytes, so a request is one write and is never pipelined. */
#include "core/base/helper.h"
#include "core/base/log.h"
#include "core/base/memory.h"
#include "core/job/launcher.h"
#include "core/job/pmi_line.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    REQUEST_MAX = 64 + PMI_NAME_MAX + PMI_KEY_MAX + 2 * LAUNCHER_VALUE_BYTES, /* that of a put */
    REPLY_MAX = 64 << 20 /* a process mapping can take some bytes for each rank */
};

static struct watch connection = {.fd = -1};
static atomic_bool finished;
static bool is_ours;
static char store[PMI_NAME_MAX + 1];
static char *reply;
static size_t reply_capacity;

static void read_reply(void)
{
    size_t length = 0;
    while (length == 0 || reply[length - 1] != '\n') {
        if (length == REPLY_MAX)
            log_fatal("the launcher sent a line of more than %d bytes", REPLY_MAX);
        if (length == reply_capacity) {
            reply_capacity = length ? 2 * length : 2048;
            reply = memory_resize(reply, reply_capacity, 1);
        }
        ssize_t got = read(connection.fd, reply + length, reply_capacity - length);
        if (got > 0)
            length += (size_t)got;
        else if (got < 0 && errno == EAGAIN)
            poll(&(struct pollfd){.fd = connection.fd, .events = POLLIN}, 1, -1);
        else if (got == 0 || errno != EINTR)
            log_fatal("the launcher has gone");
    }
    reply[length - 1] = '\0';
}

/* Sends a request and leaves the answer in `reply`. Returns whether the launcher agreed. */
static PRINTF(1, 2) bool ask(const char *format, ...)
{
    char line[REQUEST_MAX];
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    if (TEMP_FAILURE_RETRY(send(connection.fd, line, (size_t)length, MSG_NOSIGNAL)) != length)
        log_fatal("cannot reach the launcher on descriptor %d (PMI_FD): %m; a wrapper around the "
                  "program must leave it open",
                  connection.fd);
    read_reply();
    return pmi_number(reply, "rc", 0) == 0;
}

static void require(bool agreed, const char *what)
{
    if (!agreed)
        log_fatal("the launcher refused %s: \"%.200s\"", what, reply);
}

static const char *look_up(const char *key)
{
    return ask("cmd=get kvsname=%s key=%s\n", store, key) ? pmi_find(reply, "value") : NULL;
}

static int environment_number(const char *name, int low, int high)
{
    const char *text = getenv(name);
    char *end = NULL;
    long value = text ? strtol(text, &end, 10) : 0;
    if (end == text || *end || value < low || value > high)
        log_fatal("the launcher set %s to \"%.40s\"; expected a number from %d to %d", name,
                  text ? text : "", low, high);
    return (int)value;
}

/* A rank behind a wrapper script would otherwise outlive a launcher that was killed. */
static void launcher_hung_up(UNUSED struct watch *watch, UNUSED uint32_t events)
{
    if (!finished)
        log_fatal("the launcher has gone");
}

static void take_welcome(void)
{
    struct pmi_welcome welcome;
    const char *text = look_up(PMI_OWN_WELCOME);
    if (!text || pmi_decode(text, &welcome, sizeof welcome) != sizeof welcome)
        log_fatal("mpiexec belongs to another version of Tern than this library");
    job.id = welcome.id;
    memcpy(job.secret, welcome.secret, sizeof job.secret);
    job.crowded = welcome.crowded;
    if (welcome.host[0])
        snprintf(job.host, sizeof job.host, "%.255s", welcome.host);
}

static bool start(void)
{
    connection.fd = environment_number("PMI_FD", 0, INT_MAX);
    job.size = environment_number("PMI_SIZE", 1, INT_MAX);
    job.rank = environment_number("PMI_RANK", 0, job.size - 1);
    /* A program that this one starts is not this rank. */
    fcntl(connection.fd, F_SETFD, FD_CLOEXEC);
    unsetenv("PMI_FD");

    require(ask("cmd=init pmi_version=1 pmi_subversion=1\n"), "PMI-1");
    require(ask("cmd=get_my_kvsname\n") && pmi_text(reply, "kvsname", store, sizeof store),
            "to name the job");
    if (ask("cmd=get_appnum\n"))
        job.appnum = pmi_number(reply, "appnum", -1);
    if (ask("cmd=get_universe_size\n"))
        job.universe_size = pmi_number(reply, "size", -1);
    connection.ready = launcher_hung_up;
    helper_watch(&connection, EPOLLRDHUP | EPOLLONESHOT);

    is_ours = strncmp(store, PMI_OWN_PREFIX, strlen(PMI_OWN_PREFIX)) == 0;
    if (is_ours)
        take_welcome();
    return is_ours;
}

static char *mapping(void)
{
    /* For this distribution, Slurm 22.05 says that every rank has a node to itself. */
    const char *distribution = getenv("SLURM_DISTRIBUTION");
    if (!is_ours && distribution && strstr(distribution, "arbitrary"))
        return NULL;
    const char *text = look_up(is_ours ? PMI_OWN_MAPPING : "PMI_process_mapping");
    return text ? memory_string(text) : NULL;
}

static void put(const char *key, const void *value, size_t bytes)
{
    char text[2 * LAUNCHER_VALUE_BYTES + 1];
    pmi_encode(value, bytes, text);
    require(ask("cmd=put kvsname=%s key=%s-%d value=%s\n", store, key, job.rank, text), "a value");
}

static void fence(void)
{
    require(ask("cmd=barrier_in\n"), "a barrier");
}

static size_t get(int rank, const char *key, void *value, size_t capacity)
{
    char name[PMI_KEY_MAX];
    snprintf(name, sizeof name, "%s-%d", key, rank);
    const char *text = look_up(name);
    if (!text)
        log_fatal("the launcher has no %s of rank %d: \"%.200s\"", key, rank, reply);
    return pmi_decode(text, value, capacity);
}

static void finish(void)
{
    finished = true;
    ask("cmd=finalize\n");
    free(reply);
    reply = NULL;
    reply_capacity = 0;
}

static void abort_job(int status)
{
    char line[48];
    int length = snprintf(line, sizeof line, "cmd=abort exitcode=%d\n", status);
    finished = true;
    send(connection.fd, line, (size_t)length, MSG_NOSIGNAL);
}

const struct launcher pmi_launcher = {start, mapping, put, fence, get, finish, abort_job};
