abi_sources += \
	services/abi.c services/abi.h \
	services/cartesian.c \
	services/channel.c services/channel.h \
	services/communicators.c services/communicators.h \
	services/construction.c services/construction.h \
	services/dims.c \
	services/dist_graph.c \
	services/dynamic/connect.c services/dynamic/connect.h \
	services/dynamic/connections.c services/dynamic/connections.h \
	services/dynamic/names.c services/dynamic/names.h \
	services/dynamic/offspring.c services/dynamic/offspring.h \
	services/dynamic/ports.c services/dynamic/ports.h \
	services/dynamic/spawn.c services/dynamic/spawn.h \
	services/dynamic/wire.c services/dynamic/wire.h \
	services/environment.c services/environment.h \
	services/graph.c \
	services/groups.c services/groups.h \
	services/hardware.c \
	services/intercomm.c \
	services/io/access.c services/io/access.h \
	services/io/collective.c \
	services/io/file.c services/io/file.h \
	services/io/independent.c \
	services/io/representation.c services/io/representation.h \
	services/io/seek.c services/io/seek.h \
	services/io/shared_pointer.c services/io/shared_pointer.h \
	services/io/storage.c services/io/storage.h \
	services/io/transfer.h \
	services/io/view.c services/io/view.h \
	services/io/window.c services/io/window.h \
	services/lifecycle.c services/lifecycle.h \
	services/meeting.c services/meeting.h \
	services/rma/access.c services/rma/access.h \
	services/rma/active.c services/rma/active.h \
	services/rma/attached.c services/rma/attached.h \
	services/rma/epoch.c services/rma/epoch.h \
	services/rma/epoch_lock.c services/rma/epoch_lock.h \
	services/rma/layout.c services/rma/layout.h \
	services/rma/packets.c services/rma/packets.h \
	services/rma/passive.c services/rma/passive.h \
	services/rma/pending.c services/rma/pending.h \
	services/rma/rdma.c services/rma/rdma.h \
	services/rma/serve.c services/rma/serve.h \
	services/rma/update.c services/rma/update.h \
	services/rma/window.c services/rma/window.h \
	services/profile.c services/profile.h \
	services/sessions.c services/sessions.h \
	services/split.c \
	services/stalls.c services/stalls.h \
	services/traffic_map.c services/traffic_map.h \
	services/tool/categories.c \
	services/tool/control_variables.c \
	services/tool/performance_variables.c \
	services/tool/tool.c services/tool/tool.h \
	services/topology.c services/topology.h \
	services/user_memory.c services/user_memory.h \
	services/world.c services/world.h
