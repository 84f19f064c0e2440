# Each folder's Makefile.inc adds to the lists below.
ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir) -I$(srcdir)/include -Igenerated/include \
	-I$(srcdir)/generated/include $(HWLOC_CFLAGS) $(PMIX_CFLAGS) $(VERBS_CFLAGS)
AM_CFLAGS = -std=gnu11 -Wall -Wextra -Wshadow -Wmissing-prototypes $(WERROR) -pthread \
	-fvisibility=hidden -fno-plt -ffp-contract=off

# Code that knows no MPI constant is compiled once, and the rest once for each ABI.
neutral_sources =
abi_sources =
system_libraries = $(HWLOC_LIBS) $(VERBS_LIBS) -lm

bin_PROGRAMS =
bin_SCRIPTS =
check_PROGRAMS =
lib_LTLIBRARIES = libmpi.la
noinst_LTLIBRARIES = libneutral.la libbodies.la
BUILT_SOURCES =
CLEANFILES =
# configure stops tidying up when it cannot remove "core", which here is a folder.
DISTCLEANFILES = confdefs.h
EXTRA_DIST =
TESTS =

include $(srcdir)/bindings/Makefile.inc
include $(srcdir)/bindings/fortran/Makefile.inc
include $(srcdir)/bindings/pascal/Makefile.inc
include $(srcdir)/collectives/Makefile.inc
include $(srcdir)/core/base/Makefile.inc
include $(srcdir)/core/datatype/Makefile.inc
include $(srcdir)/core/job/Makefile.inc
include $(srcdir)/core/objects/Makefile.inc
include $(srcdir)/core/p2p/Makefile.inc
include $(srcdir)/perf/Makefile.inc
include $(srcdir)/services/Makefile.inc
include $(srcdir)/tests/network/Makefile.inc
include $(srcdir)/tests/standin/Makefile.inc
include $(srcdir)/tests/unit/Makefile.inc
include $(srcdir)/tools/Makefile.inc
include $(srcdir)/tools/drop-in/Makefile.inc
include $(srcdir)/transports/Makefile.inc

include_HEADERS = include/mpi.h include/mpi_abi.h
pkginclude_HEADERS = include/tern/abi.h include/tern/abi_mpich.h include/tern/abi_standard.h \
	generated/include/tern/prototypes.h

libneutral_la_SOURCES = $(neutral_sources)
libneutral_la_LIBADD = $(system_libraries)

# Unit tests link the bodies without the boundary.
libbodies_la_SOURCES = $(abi_sources)

libmpi_la_SOURCES = $(boundary_sources) bindings/fortran/hooks.c bindings/fortran/hooks.h \
	bindings/mpich_extensions.c
libmpi_la_LIBADD = libbodies.la libneutral.la
libmpi_la_LDFLAGS = -version-info 12:0:0 -Wl,--as-needed -Wl,-z,nodelete

if STANDARD_ABI
lib_LTLIBRARIES += libmpi_abi.la
libmpi_abi_la_SOURCES = $(boundary_sources) $(abi_sources)
libmpi_abi_la_CPPFLAGS = $(AM_CPPFLAGS) -DMPI_ABI
libmpi_abi_la_LIBADD = libneutral.la
libmpi_abi_la_LDFLAGS = -version-info 1:0:0 -Wl,--as-needed -Wl,-z,nodelete
endif
