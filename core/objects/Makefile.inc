abi_sources += \
	core/objects/attribute.c core/objects/attribute.h \
	core/objects/comm.c core/objects/comm.h \
	core/objects/errhandler.c core/objects/errhandler.h \
	core/objects/error_code.c core/objects/error_code.h \
	core/objects/group.c core/objects/group.h \
	core/objects/handle.c core/objects/handle.h \
	core/objects/info.c core/objects/info.h \
	core/objects/object.c core/objects/object.h \
	core/objects/session.h
