/* Sends the control packets that are due, and works through the list of chores. */
#include "transports/verbs/chores.h"

#include "transports/verbs/closing.h"
#include "transports/verbs/packets.h"
#include "transports/verbs/transfers.h"

void chores_add(struct connection *connection)
{
    if (!connection->has_chores)
        TAILQ_INSERT_TAIL(&connections.chores, connection, chore_link);
    connection->has_chores = true;
    progress_expect_work();
}

static void send_due_controls(struct connection *connection)
{
    unsigned *due = &connection->link.controls;
    while (*due && packets_send_control(connection, __builtin_ctz(*due)))
        *due &= *due - 1;
}

void chores_send_control(struct connection *connection, enum control control)
{
    if (connection->link.close_sent)
        return;
    connection->link.controls |= 1U << control;
    send_due_controls(connection);
    if (connection->link.controls)
        chores_add(connection);
}

/* Returns whether any are left. */
static bool do_chores(struct connection *connection)
{
    send_due_controls(connection);
    if (connection->link.controls)
        return true;
    if (connection->state == CONNECTION_CLOSING)
        closing_continue(connection);
    if (connection->state == CONNECTION_OPEN)
        return !transfers_post(connection);
    return connection->state == CONNECTION_CLOSING;
}

void chores_do(void)
{
    struct connection *next;
    for (struct connection *at = TAILQ_FIRST(&connections.chores); at; at = next) {
        bool left = do_chores(at);
        next = TAILQ_NEXT(at, chore_link);
        if (!left) {
            at->has_chores = false;
            TAILQ_REMOVE(&connections.chores, at, chore_link);
        }
    }
}
