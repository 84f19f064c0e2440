/* Carries questions to a host's ranks, and their answers back. */
#include "tools/mpiexec/control.h"

#include "core/base/memory.h"
#include "core/job/control.h"
#include "tools/mpiexec/loop.h"
#include "tools/mpiexec/proxy.h"

#include <sys/socket.h>

struct control {
    int rank;
    int fd;
    bool has_stalled; /* since the root was last told */
};

static struct control **controls;
static int control_count;
static int stalled_count;

void control_add(int rank, int fd)
{
    controls = memory_resize(controls, control_count + 1, sizeof(void *));
    controls[control_count++] =
        memory_duplicate(&(struct control){.rank = rank, .fd = fd}, sizeof(struct control));
}

/* The root is troubled only once every rank here has been seen waiting. */
static void note_stall(struct control *control)
{
    stalled_count += !control->has_stalled;
    control->has_stalled = true;
    if (stalled_count < control_count)
        return;
    proxy_send(&(struct message){.type = MESSAGE_STALLED});
    for (int i = 0; i < control_count; i++)
        controls[i]->has_stalled = false;
    stalled_count = 0;
}

static void read_record(void *context)
{
    struct control *control = context;
    struct {
        struct rank_state state;
        char text[CONTROL_TEXT_BYTES];
    } record;
    ssize_t got = recv(control->fd, &record, sizeof record, 0);
    if (got < (ssize_t)sizeof record.state)
        descriptor_close(&control->fd);
    else if (record.state.round == ROUND_OF_STALL)
        note_stall(control);
    else
        proxy_send(&(struct message){MESSAGE_ANSWER, control->rank, 0, (uint32_t)got,
                                     (const char *)&record});
}

void control_watch(void)
{
    for (int i = 0; i < control_count; i++)
        loop_want(&controls[i]->fd, POLLIN, read_record, controls[i]);
}

void control_ask(const struct message *question)
{
    struct control_question record = {question->subject, question->value};
    for (int i = 0; i < control_count; i++)
        send(controls[i]->fd, &record, sizeof record, MSG_DONTWAIT | MSG_NOSIGNAL);
}
