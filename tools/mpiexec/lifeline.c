/* Keeps in touch with the spawning process. */
#include "tools/mpiexec/lifeline.h"

#include "core/job/family.h"
#include "tools/mpiexec/loop.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

static int lifeline = -1;
static bool may_be_orphaned;
static int standard_error = -1;
static void (*on_orphaned)(void);

bool lifeline_take(void)
{
    if (fcntl(LIFELINE_FD, F_SETFD, FD_CLOEXEC) != 0)
        return false;
    lifeline = LIFELINE_FD;
    may_be_orphaned = true;
    syscall(SYS_close_range, LIFELINE_FD + 1, UINT_MAX, 0);
    standard_error = dup(STDERR_FILENO);
    dup2(lifeline, STDERR_FILENO);
    return true;
}

void lifeline_restore_errors(void)
{
    if (standard_error >= 0)
        dup2(standard_error, STDERR_FILENO);
    descriptor_close(&standard_error);
}

static void hear_parent(UNUSED void *context)
{
    char farewell;
    may_be_orphaned = false;
    if (read(lifeline, &farewell, 1) != 1)
        on_orphaned();
}

void lifeline_watch(void (*orphaned)(void))
{
    on_orphaned = orphaned;
    if (may_be_orphaned)
        loop_want(&lifeline, POLLIN, hear_parent, NULL);
}

bool lifeline_explain(const char *text, size_t bytes)
{
    return may_be_orphaned && send(lifeline, text, bytes, MSG_NOSIGNAL) >= 0 &&
           send(lifeline, "\n", 1, MSG_NOSIGNAL) >= 0;
}

void lifeline_report(int status, bool was_ended)
{
    struct spawn_verdict verdict = {.status = (uint8_t)status, .was_ended = was_ended};
    if (lifeline >= 0)
        send(lifeline, &verdict, sizeof verdict, MSG_NOSIGNAL);
}
