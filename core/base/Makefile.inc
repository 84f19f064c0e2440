neutral_sources += \
	core/base/clock.h \
	core/base/compiler.h \
	core/base/counts.h \
	core/base/descriptors.h \
	core/base/doorbell.c core/base/doorbell.h \
	core/base/error.c core/base/error.h \
	core/base/helper.c core/base/helper.h \
	core/base/lock.c core/base/lock.h \
	core/base/log.c core/base/log.h \
	core/base/memory.c core/base/memory.h \
	core/base/name_list.c core/base/name_list.h \
	core/base/settings.c core/base/settings.h core/base/settings.def \
	core/base/thread.h
