/* The life of a proxy. */
#include "tools/mpiexec/proxy.h"

#include "tools/mpiexec/control.h"
#include "tools/mpiexec/guard.h"
#include "tools/mpiexec/loop.h"
#include "tools/mpiexec/plan.h"
#include "tools/mpiexec/pmi_server.h"
#include "tools/mpiexec/ranks.h"
#include "tools/mpiexec/tree.h"

#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static struct link parent;
static int own_host = -1; /* until the plan arrives */
static bool is_ending;
static int job_status = -1; /* until every host has finished */

void proxy_send(const struct message *message)
{
    link_send(&parent, message);
}

static void end_ranks(int signal)
{
    if (!is_ending)
        ranks_end(signal);
    is_ending = true;
}

static void receive(UNUSED struct link *link, const struct message *message)
{
    if (!message) {
        tree_hang_up();
        end_ranks(SIGTERM);
    } else if (message->type == MESSAGE_PLAN) {
        own_host = message->subject;
        plan_unpack(message->data, message->bytes);
        tree_set_up(own_host, proxy_send);
        ranks_start(own_host);
    } else if (message->type == MESSAGE_INPUT) {
        ranks_take_input(message->data, message->bytes);
    } else {
        tree_broadcast(message);
        if (message->type == MESSAGE_RELEASE)
            pmi_server_release(message->data, message->bytes);
        else if (message->type == MESSAGE_SIGNAL)
            ranks_signal(message->value);
        else if (message->type == MESSAGE_QUESTION)
            control_ask(message);
        else if (message->type == MESSAGE_END)
            end_ranks(message->value);
        else if (message->type == MESSAGE_OVER)
            job_status = message->value;
    }
}

static void handle_signal(int signal)
{
    if (signal == SIGCHLD) {
        int status;
        for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
            ranks_reaped(pid, status);
            tree_reaped(pid);
        }
    } else if (signal == SIGTERM || signal == SIGINT || signal == SIGHUP) {
        if (own_host < 0)
            _exit(1);
        message_report(proxy_send, 128 + signal, "the proxy on %s got signal %d (%s)",
                       plan.hosts[own_host].name, signal, strsignal(signal));
        end_ranks(signal);
    }
}

static void take_turn(void)
{
    bool takes_output = parent.held.length < BACKLOG_BYTES;
    ranks_watch(takes_output);
    control_watch();
    tree_watch(takes_output);
    link_watch(&parent, false);
    loop_turn();
}

static void flush_to_parent(void)
{
    while (parent.held.length || parent.out.length) {
        link_watch(&parent, false);
        loop_turn();
    }
}

void proxy_run(void)
{
    loop_set_up(handle_signal);
    guard_start();
    link_open(&parent, STDIN_FILENO, STDOUT_FILENO, receive);
    while ((own_host < 0 && !is_ending) || !ranks_are_finished())
        take_turn();
    proxy_send(&(struct message){.type = MESSAGE_FINISHED});
    /* What a rank has detached may live on, but only if the whole job goes well. */
    while (!tree_is_finished() || (guard_has_wards() && !is_ending && job_status < 0))
        take_turn();
    if (is_ending || job_status > 0)
        guard_sweep();
    flush_to_parent();
    proxy_send(&(struct message){.type = MESSAGE_DONE});
    flush_to_parent();
    _exit(0);
}
