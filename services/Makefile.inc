abi_sources += \
	services/abi.c services/abi.h \
	services/cartesian.c \
	services/channel.c services/channel.h \
	services/communicators.c services/communicators.h \
	services/construction.c services/construction.h \
	services/dims.c \
	services/dist_graph.c \
	services/environment.c services/environment.h \
	services/graph.c \
	services/groups.c services/groups.h \
	services/hardware.c \
	services/intercomm.c \
	services/lifecycle.c services/lifecycle.h \
	services/sessions.c services/sessions.h \
	services/split.c \
	services/topology.c services/topology.h
