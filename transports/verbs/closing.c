/* Both ends of the exchange that closes a connection. */
#include "transports/verbs/closing.h"

#include "core/base/clock.h"
#include "core/base/settings.h"
#include "transports/verbs/chores.h"
#include "transports/verbs/packets.h"

#include <unistd.h>

void closing_start(struct connection *connection)
{
    connection_set_state(connection, CONNECTION_CLOSING);
    chores_add(connection);
}

void closing_on_close(struct connection *connection)
{
    connection->link.close_received = true;
    closing_start(connection);
}

static bool is_drained(const struct link *link)
{
    for (const struct lane *lane = link->lanes; lane < link->lanes + MAX_RAILS; lane++) {
        if (lane->retired != lane->posted)
            return false;
    }
    return true;
}

/* Each end says CLOSE only after all else that it sent has been acknowledged, and destroys its
 * queue pair only after hearing CLOSE. So the one thing that a missing queue pair can fail is a
 * CLOSE that has already arrived. */
void closing_continue(struct connection *connection)
{
    struct link *link = &connection->link;
    if (link->lanes[0].signalled != link->lanes[0].posted) {
        packets_send_control(connection, CONTROL_CREDITS);
    } else if (is_drained(link) && !link->close_sent) {
        link->close_sent = packets_send_control(connection, CONTROL_CLOSE);
    } else if (is_drained(link) && link->close_received) {
        connection_release_slot(connection);
        connection_set_state(connection, CONNECTION_IDLE);
        connection_reconsider(connection);
    }
}

void closing_close_all(void)
{
    connections.finishing = true;
    int64_t deadline = clock_nanoseconds() + settings.network_timeout * SECOND;
    do {
        while (!TAILQ_EMPTY(&connections.opened))
            closing_start(TAILQ_FIRST(&connections.opened));
        if (!packets_poll() && connections.closing)
            usleep(50);
    } while ((connections.closing || !TAILQ_EMPTY(&connections.opened)) &&
             clock_nanoseconds() < deadline);
}
