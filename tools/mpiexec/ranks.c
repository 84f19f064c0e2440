/* Starts a host's ranks and carries their standard streams. */
#include "tools/mpiexec/ranks.h"

#include "core/base/memory.h"
#include "tools/mpiexec/binding.h"
#include "tools/mpiexec/control.h"
#include "tools/mpiexec/loop.h"
#include "tools/mpiexec/plan.h"
#include "tools/mpiexec/pmi_server.h"
#include "tools/mpiexec/proxy.h"
#include "tools/mpiexec/rank_exec.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

struct stream {
    int fd;
    int rank;
    int number; /* 1 or 2 */
};

struct rank {
    int number;
    pid_t pid; /* also names its process group */
    bool has_exited;
    struct stream streams[2];
    struct pmi_client *pmi;
};

static struct rank *ranks;
static int rank_count;
static int ending_signal;
static int64_t kill_time;
static bool were_killed;

static struct {
    int fd;
    struct buffer queued;
    bool has_ended;
} input = {.fd = -1};

/* Returns false with errno set. The job then ends, so what was opened is left open. */
static bool start_rank(struct rank_exec *exec)
{
    int in[2] = {-1, -1};
    int out[2];
    int error[2];
    int pmi[2];
    int control[2];
    if ((exec->rank == 0 && pipe2(in, O_CLOEXEC) != 0) || pipe2(out, O_CLOEXEC) != 0 ||
        pipe2(error, O_CLOEXEC) != 0 ||
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pmi) != 0 ||
        socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, control) != 0)
        return false;
    exec->fds = (struct rank_fds){in[0], out[1], error[1], pmi[1], control[1]};
    pid_t pid = fork();
    if (pid < 0)
        return false;
    if (pid == 0)
        rank_exec(exec);
    setpgid(pid, pid); /* the child does so too; either may run first */
    descriptor_close(&in[0]);
    close(out[1]);
    close(error[1]);
    close(pmi[1]);
    close(control[1]);
    control_add(exec->rank, control[0]);
    descriptor_unblock(out[0]);
    descriptor_unblock(error[0]);
    if (exec->rank == 0) {
        input.fd = in[1];
        descriptor_unblock(input.fd);
    }
    ranks[rank_count++] = (struct rank){
        .number = exec->rank,
        .pid = pid,
        .streams = {{out[0], exec->rank, STDOUT_FILENO}, {error[0], exec->rank, STDERR_FILENO}},
        .pmi = pmi_server_add(exec->rank, pmi[0]),
    };
    return true;
}

void ranks_start(int host)
{
    struct rank_exec exec = {.host = &plan.hosts[host], .proxy = getpid()};
    for (int rank = 0; rank < plan.size; rank++)
        exec.local_size += plan.host_of[rank] == host;
    ranks = memory_zeroed((size_t)exec.local_size, sizeof *ranks);
    pmi_server_set_up(host, exec.local_size, binding_compute(host, exec.local_size));
    for (exec.rank = 0; exec.rank < plan.size; exec.rank++) {
        if (plan.host_of[exec.rank] != host)
            continue;
        exec.local_rank = rank_count;
        exec.cpus = binding_of(exec.rank, exec.local_rank);
        if (!start_rank(&exec)) {
            message_report(proxy_send, 1, "cannot start rank %d on %s: %m", exec.rank,
                           exec.host->name);
            return;
        }
    }
}

static void send_output(const struct stream *stream, const struct buffer *chunk)
{
    proxy_send(&(struct message){MESSAGE_OUTPUT, stream->rank, stream->number,
                                 (uint32_t)chunk->length, chunk->data});
}

static void close_stream(struct stream *stream)
{
    if (stream->fd >= 0)
        send_output(stream, &(struct buffer){0});
    descriptor_close(&stream->fd);
}

static ssize_t forward_chunk(struct stream *stream)
{
    static struct buffer chunk;
    ssize_t got = buffer_read(&chunk, stream->fd);
    if (got > 0)
        send_output(stream, &chunk);
    if (got == 0)
        close_stream(stream);
    buffer_consume(&chunk, chunk.length);
    return got;
}

static void stream_ready(void *stream)
{
    forward_chunk(stream);
}

/* Forwards what the pipe holds now, though a rank's child may go on writing. */
static void drain(struct stream *stream)
{
    int held = 0;
    if (stream->fd < 0 || ioctl(stream->fd, FIONREAD, &held) != 0)
        return;
    for (ssize_t got = 1; held >= 0 && got > 0; held -= (int)got)
        got = forward_chunk(stream);
}

static void write_input(UNUSED void *context)
{
    if (!buffer_write(&input.queued, input.fd, SIZE_MAX))
        descriptor_close(&input.fd);
    else if (input.queued.length == 0)
        proxy_send(&(struct message){.type = MESSAGE_INPUT_TAKEN});
}

void ranks_take_input(const char *data, size_t bytes)
{
    buffer_append(&input.queued, data, bytes);
    input.has_ended = bytes == 0;
}

static bool is_finished(const struct rank *rank)
{
    return rank->has_exited && rank->streams[0].fd < 0 && rank->streams[1].fd < 0;
}

/* Once the ranks are dead, a process that has left their groups must not keep the pipes open. */
static void abandon_output(struct rank *rank)
{
    for (int i = 0; i < 2; i++) {
        drain(&rank->streams[i]);
        close_stream(&rank->streams[i]);
    }
}

void ranks_watch(bool may_read_output)
{
    if (!were_killed && loop_is_due(kill_time)) {
        ranks_signal(SIGKILL);
        were_killed = true;
        for (struct rank *rank = ranks; rank < ranks + rank_count; rank++) {
            if (rank->has_exited)
                abandon_output(rank);
        }
    }
    if (input.queued.length)
        loop_want(&input.fd, POLLOUT, write_input, NULL);
    else if (input.has_ended)
        descriptor_close(&input.fd);
    for (struct rank *rank = ranks; rank < ranks + rank_count; rank++) {
        for (int i = 0; i < 2 && may_read_output; i++)
            loop_want(&rank->streams[i].fd, POLLIN, stream_ready, &rank->streams[i]);
        pmi_server_watch(rank->pmi);
    }
}

void ranks_signal(int signal)
{
    for (const struct rank *rank = ranks; rank < ranks + rank_count; rank++) {
        /* A debugger may have moved the rank out of its group. */
        if (!is_finished(rank) && kill(-rank->pid, signal) != 0 && !rank->has_exited)
            kill(rank->pid, signal);
    }
}

void ranks_end(int signal)
{
    ending_signal = signal;
    kill_time = clock_nanoseconds() + plan.grace_nanoseconds;
    ranks_signal(signal);
}

void ranks_reaped(pid_t pid, int status)
{
    struct rank *rank = ranks;
    while (rank < ranks + rank_count && (rank->pid != pid || rank->has_exited))
        rank++;
    if (rank == ranks + rank_count)
        return;
    rank->has_exited = true;
    /* Its last words come before the news of its death, unless output is backed up. */
    drain(&rank->streams[0]);
    drain(&rank->streams[1]);
    if (were_killed)
        abandon_output(rank);
    struct rank_exit report = {
        .stage = pmi_server_remove(rank->pmi),
        .was_told = were_killed || (WIFSIGNALED(status) && WTERMSIG(status) == ending_signal),
    };
    proxy_send(&(struct message){MESSAGE_EXIT, rank->number, status, sizeof report,
                                 (const char *)&report});
}

bool ranks_are_finished(void)
{
    for (int i = 0; i < rank_count; i++) {
        if (!is_finished(&ranks[i]))
            return false;
    }
    return true;
}
