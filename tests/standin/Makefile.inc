EXTRA_DIST += tests/standin/run

if HAVE_URING
# -rpath makes libtool build a shared object, though it is never installed.
check_LTLIBRARIES = tests/standin/libstandin.la
tests_standin_libstandin_la_SOURCES = \
	tests/standin/cm.c \
	tests/standin/completions.c \
	tests/standin/device.c \
	tests/standin/engine.c \
	tests/standin/memory.c \
	tests/standin/queues.c \
	tests/standin/standin.h \
	tests/standin/wire.c
tests_standin_libstandin_la_LIBADD = $(URING_LIBS)
tests_standin_libstandin_la_LDFLAGS = -avoid-version -rpath $(libdir)

if HAVE_CMOCKA
check_PROGRAMS += tests/standin/strictness
TESTS += tests/standin/strictness
tests_standin_strictness_LDADD = tests/standin/libstandin.la $(URING_LIBS) $(CMOCKA_LIBS)
tests_standin_strictness_LDFLAGS = -no-install
endif
endif
