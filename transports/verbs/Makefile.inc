neutral_sources += \
	transports/verbs/allowance.c transports/verbs/allowance.h \
	transports/verbs/buffers.c transports/verbs/buffers.h \
	transports/verbs/chores.c transports/verbs/chores.h \
	transports/verbs/closing.c transports/verbs/closing.h \
	transports/verbs/connection.c transports/verbs/connection.h \
	transports/verbs/handshake.c transports/verbs/handshake.h \
	transports/verbs/lane.c transports/verbs/lane.h \
	transports/verbs/monitor.c transports/verbs/monitor.h \
	transports/verbs/opening.c transports/verbs/opening.h \
	transports/verbs/packets.c transports/verbs/packets.h \
	transports/verbs/ports.c transports/verbs/ports.h \
	transports/verbs/rails.c transports/verbs/rails.h \
	transports/verbs/regions.c transports/verbs/regions.h \
	transports/verbs/rings.c transports/verbs/rings.h \
	transports/verbs/transfers.c transports/verbs/transfers.h \
	transports/verbs/handshake_cm.c \
	transports/verbs/handshake_datagram.c \
	transports/verbs/unreported.c transports/verbs/unreported.h \
	transports/verbs/verbs.c
