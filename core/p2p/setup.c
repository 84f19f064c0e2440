/* Sets up point-to-point communication, and takes it down. */
#include "core/p2p/buffered.h"
#include "core/p2p/multicast.h"
#include "core/p2p/p2p.h"
#include "core/p2p/probe.h"
#include "core/p2p/rendezvous.h"

void p2p_start(void)
{
    requests_start();
    eager_start();
    flow_start();
    multicast_start();
    rendezvous_start();
    probes_start();
}

void p2p_drain(void)
{
    send_buffer_release(&world_send_buffer);
    requests_await_abandoned();
}

void p2p_finish(void)
{
    posted_clear();
    unexpected_clear();
    requests_finish();
}
