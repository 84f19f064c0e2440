neutral_sources += \
	transports/tcp/dial.c transports/tcp/dial.h \
	transports/tcp/exposed.c transports/tcp/exposed.h \
	transports/tcp/listen.c transports/tcp/listen.h \
	transports/tcp/sockets.c transports/tcp/sockets.h \
	transports/tcp/stream.c transports/tcp/stream.h \
	transports/tcp/tcp.c
