neutral_sources += \
	core/job/control.h \
	core/job/family.h \
	core/job/initial_handler.c core/job/initial_handler.h \
	core/job/job.c core/job/job.h \
	core/job/launcher.h \
	core/job/mapping.c core/job/mapping.h \
	core/job/placement.c core/job/placement.h \
	core/job/pmi.c \
	core/job/pmi_line.c core/job/pmi_line.h \
	core/job/pmix.c \
	core/job/resources.c core/job/resources.h \
	core/job/survey.c core/job/survey.h
