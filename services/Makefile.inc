abi_sources += \
	services/communicators.c services/communicators.h \
	services/environment.c services/environment.h \
	services/groups.c services/groups.h \
	services/lifecycle.c services/lifecycle.h
