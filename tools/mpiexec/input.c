/* Reads standard input no faster than rank 0 takes it. */
#include "tools/mpiexec/input.h"

#include "tools/mpiexec/loop.h"
#include "tools/mpiexec/tree.h"
#include "tools/mpiexec/verdict.h"

#include <errno.h>
#include <unistd.h>

static bool may_send_input = true;

static void send_input(UNUSED void *context)
{
    struct buffer chunk = {0};
    errno = 0;
    ssize_t got = buffer_read(&chunk, STDIN_FILENO);
    if (got < 0)
        return;
    /* nohup leaves a descriptor that cannot be read. */
    if (got == 0 && errno && errno != EBADF)
        message_report(verdict_take, 0, "cannot read standard input, which ends here: %m");
    tree_send_to_first(&(struct message){
        .type = MESSAGE_INPUT, .bytes = (uint32_t)chunk.length, .data = chunk.data});
    buffer_free(&chunk);
    may_send_input = false;
}

void input_watch(void)
{
    static const int input = STDIN_FILENO;
    if (!may_send_input)
        return;
    /* Reading the terminal from the background would stop mpiexec. */
    pid_t foreground = tcgetpgrp(input);
    if (foreground > 0 && foreground != getpgrp())
        loop_is_due(clock_nanoseconds() + SECOND / 4);
    else
        loop_want(&input, POLLIN, send_input, NULL);
}

void input_was_taken(void)
{
    may_send_input = true;
}
