# One cmocka program for each module. Only the list of an area changes when a test is added.
LDADD = libbodies.la libneutral.la $(CMOCKA_LIBS)

base_tests = tests/unit/limits tests/unit/lock tests/unit/match_table tests/unit/memory \
	tests/unit/pacing tests/unit/ring tests/unit/settings

datatype_tests = tests/unit/datatype tests/unit/op_loops

launch_tests = tests/unit/mapping tests/unit/placement

transport_tests = tests/unit/dial tests/unit/filling tests/unit/peers tests/unit/ports \
	tests/unit/stream

unit_tests = $(base_tests) $(datatype_tests) $(launch_tests) $(transport_tests)

EXTRA_DIST += tests/unit/fatal.h

if HAVE_CMOCKA
check_PROGRAMS += $(unit_tests)
TESTS += $(unit_tests)
endif
