neutral_sources += \
	core/p2p/envelope.h \
	core/p2p/pacing.c core/p2p/pacing.h \
	core/p2p/peer.c core/p2p/peer.h \
	core/p2p/progress.c core/p2p/progress.h \
	core/p2p/waiting.c

abi_sources += \
	core/p2p/buffered.c core/p2p/buffered.h \
	core/p2p/completion.c core/p2p/completion.h \
	core/p2p/direct.h \
	core/p2p/eager.c core/p2p/eager.h \
	core/p2p/exchange.c core/p2p/exchange.h \
	core/p2p/flow.c core/p2p/flow.h \
	core/p2p/generalized.c core/p2p/generalized.h \
	core/p2p/match_table.c core/p2p/match_table.h \
	core/p2p/multicast.c core/p2p/multicast.h \
	core/p2p/naming.c core/p2p/naming.h \
	core/p2p/operation.c core/p2p/operation.h \
	core/p2p/p2p.h \
	core/p2p/partitioned.c core/p2p/partitioned.h \
	core/p2p/payload.c core/p2p/payload.h \
	core/p2p/persistent.c \
	core/p2p/posted.c core/p2p/posted.h \
	core/p2p/probe.c core/p2p/probe.h \
	core/p2p/rendezvous.c core/p2p/rendezvous.h \
	core/p2p/request.c core/p2p/request.h \
	core/p2p/send.c \
	core/p2p/sendrecv.c \
	core/p2p/setup.c \
	core/p2p/status.h \
	core/p2p/status_access.h \
	core/p2p/unexpected.c core/p2p/unexpected.h
