/* Sets up point-to-point communication, and takes it down. */
#include "core/p2p/buffered.h"
#include "core/p2p/multicast.h"
#include "core/p2p/p2p.h"
#include "core/p2p/probe.h"
#include "core/p2p/rendezvous.h"

void p2p_set_up(void)
{
    requests_set_up();
    eager_set_up();
    flow_set_up();
    multicast_set_up();
    rendezvous_set_up();
    probes_set_up();
}

void p2p_drain(void)
{
    send_buffer_release(&world_send_buffer);
    requests_await_abandoned();
}

void p2p_tear_down(void)
{
    posted_clear();
    unexpected_clear();
    requests_tear_down();
}
