/* Runs a command in which some system calls fail with EPERM, as under a container's profile.
 *
 *   deny CALL[=FIRST_ARGUMENT]... -- COMMAND [ARGUMENT]...
 */
#include <err.h>
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static const struct {
    const char *name;
    unsigned number;
} calls[] = {
    {"clone", SYS_clone},
    {"clone3", SYS_clone3},
    {"epoll_create1", SYS_epoll_create1},
    {"epoll_ctl", SYS_epoll_ctl},
    {"getrandom", SYS_getrandom},
    {"listen", SYS_listen},
    {"membarrier", SYS_membarrier},
    {"pipe2", SYS_pipe2},
    {"ppoll", SYS_ppoll},
    {"process_vm_readv", SYS_process_vm_readv},
    {"process_vm_writev", SYS_process_vm_writev},
    {"sched_getaffinity", SYS_sched_getaffinity},
    {"signalfd4", SYS_signalfd4},
    {"socket", SYS_socket},
    {"socketpair", SYS_socketpair},
    {"timerfd_create", SYS_timerfd_create},
    {"userfaultfd", SYS_userfaultfd},
};

static unsigned number_of(const char *name)
{
    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++) {
        if (strcmp(name, calls[i].name) == 0)
            return calls[i].number;
    }
    errx(2, "%s is not in the table of calls", name);
}

static void deny(char *argument)
{
    unsigned number = number_of(strsep(&argument, "="));
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, argument ? strtoul(argument, NULL, 0) : 0, 0,
                 argument ? 1 : 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {sizeof steps / sizeof *steps, steps};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) != 0)
        err(2, "seccomp");
}

int main(int argc, char **argv)
{
    int next = 1;
    while (next < argc && strcmp(argv[next], "--") != 0)
        deny(argv[next++]);
    if (++next >= argc)
        errx(2, "no command after --");
    execvp(argv[next], argv + next);
    err(2, "%s", argv[next]);
}
