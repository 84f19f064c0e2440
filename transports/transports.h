/* Opens the transports that are allowed and needed, and chooses one for each peer. */
#pragma once

#include "core/p2p/peer.h"

extern const struct transport self_transport;
extern const struct transport shm_transport;
extern const struct transport verbs_transport;
extern const struct transport tcp_transport;

/* After job_set_up. Starts the peer table and the progress engine, and waits for all ranks. */
void transports_set_up(void);

/* When no process will send to this one again. Prints the report, if TERN_REPORT asks for it. */
void transports_tear_down(void);

/* Whether the processes of a node reach each other through shared memory. */
bool transports_share_memory(void);

/* Opens the network transports, which a job on one node leaves closed until it meets another. */
void transports_open_network(void);

/* Writes a peer's card, of at most JOB_CARD_BYTES, to pass it to a process of another job. */
size_t transports_card_of(struct peer *peer, void *card);

/* Makes a process of another job reachable, given its card. */
struct peer *transports_introduce(struct process_id id, const void *card, size_t bytes);

/* Whether a process that was introduced runs on this machine. */
bool transports_is_on_this_machine(struct peer *peer);

/* Ends the job if a peer that calls over this transport is reached over another. */
void transports_check_caller(const struct peer *peer, const struct transport *transport);

/* Of two calls that cross, whether the peer's goes through. Both ends decide alike. */
bool transports_yield_to(const struct peer *peer);

/* peer_name, with the host even of a peer that called first. It may ask the launcher. */
const char *transports_name_of(struct peer *peer);
