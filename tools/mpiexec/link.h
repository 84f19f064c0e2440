/* Messages between mpiexec and its proxies. A link is a proxy's standard input and output, carried
 * by ssh or srun, so mpiexec listens on no port. */
#pragma once

#include "tools/mpiexec/buffer.h"

enum message_type {
    /* Towards the proxies. The last five are passed on to all of them. */
    MESSAGE_PLAN,     /* subject: the host; data: the plan */
    MESSAGE_ROOM,     /* value: for this many more bytes of output; the link takes it itself */
    MESSAGE_INPUT,    /* data: for rank 0's standard input, or none at its end */
    MESSAGE_RELEASE,  /* data: what all ranks put before the barrier */
    MESSAGE_SIGNAL,   /* value: the signal for all ranks */
    MESSAGE_END,      /* value: likewise, but SIGKILL follows */
    MESSAGE_OVER,     /* every host has finished; value: the job's exit status */
    MESSAGE_QUESTION, /* what is each rank doing? subject: the round; value: text is wanted */

    /* Towards the root. All but the last are passed on. */
    MESSAGE_OUTPUT,      /* subject: the rank; value: 1 or 2; data: bytes, or none at the end */
    MESSAGE_INPUT_TAKEN, /* rank 0 can take more input */
    MESSAGE_JOINED,      /* one of a host's ranks has started MPI */
    MESSAGE_BARRIER,     /* all of a host's ranks wait; data: what they put */
    MESSAGE_ABORT,       /* subject: the rank; value: the job's exit status */
    MESSAGE_EXIT,        /* subject: the rank; value: from waitpid; data: a struct rank_exit */
    MESSAGE_FINISHED,    /* all of a host's ranks have exited, and their streams are closed */
    MESSAGE_STALLED,     /* all of a host's ranks have been waiting for a while */
    MESSAGE_ANSWER,      /* subject: the rank; data: a struct rank_state and its text */
    MESSAGE_NOTE,        /* data: a line for the user */
    MESSAGE_FAILURE,     /* likewise, and the job ends; value: its exit status */
    MESSAGE_DONE         /* the sender and all below it have finished */
};

struct message {
    enum message_type type;
    int subject;
    int value;
    uint32_t bytes;
    const char *data;
};

enum rank_stage {
    RANK_STARTED,
    RANK_JOINED,
    RANK_FINALIZED
};

struct rank_exit {
    uint8_t stage;
    uint8_t was_told; /* it died of a signal that its proxy sent to end the job */
};

enum {
    /* With this much waiting to be written, a process stops reading what would add to it. */
    BACKLOG_BYTES = 1 << 20
};

struct link {
    int in_fd; /* -1 once the link is closed */
    int out_fd;
    bool greeted;
    struct buffer in;
    struct buffer out;
    /* Output waits here until the other end has room, so news of a death never queues behind it. */
    struct buffer held;
    int64_t room;  /* bytes of output that may still be sent */
    int64_t taken; /* bytes of output received, for which no room was given back yet */
    /* Gets each message, whose data lasts for the call, and then NULL if the other end closes. */
    void (*receive)(struct link *link, const struct message *message);
};

/* Takes over two distinct descriptors. */
void link_open(struct link *link, int in_fd, int out_fd,
               void (*receive)(struct link *link, const struct message *message));
void link_close(struct link *link);

/* Queues a message, unless the link is closed. */
void link_send(struct link *link, const struct message *message);

/* Says what the link wants of the loop's next turn. */
void link_watch(struct link *link, bool takes_output);

/* Passes a formatted line to `send` as a MESSAGE_NOTE, or with a status as a MESSAGE_FAILURE. */
void message_report(void (*send)(const struct message *message), int status, const char *format,
                    ...) PRINTF(3, 4);
