neutral_sources += \
	core/bulletin.h core/ring.h core/transport.h \
	transports/ip.c transports/ip.h \
	transports/secret.h \
	transports/self/self.c \
	transports/shm/filling.c transports/shm/filling.h \
	transports/shm/inbox.h \
	transports/shm/reading.c \
	transports/shm/segment.c transports/shm/segment.h \
	transports/shm/shm.c \
	transports/shm/writing.c \
	transports/ticker.c transports/ticker.h \
	transports/transports.c transports/transports.h

include $(srcdir)/transports/tcp/Makefile.inc
include $(srcdir)/transports/verbs/Makefile.inc
