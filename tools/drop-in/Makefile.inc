pkglib_LTLIBRARIES = drop-in.la
drop_in_la_SOURCES = tools/drop-in/redirect.c
drop_in_la_CPPFLAGS = $(AM_CPPFLAGS) -DLIBDIR='"$(libdir)"'
# The loader runs it before any sanitizer's library is there.
drop_in_la_LDFLAGS = -module -avoid-version -Wl,--as-needed
drop_in_objects = tools/drop-in/drop_in_la-redirect.lo drop-in.la
$(drop_in_objects): override CFLAGS += -fno-sanitize=all

drop_in_option_object = tools/mpiexec/drop_in.$(OBJEXT)
$(drop_in_option_object): AM_CPPFLAGS += -DLIBDIR='"$(libdir)"'

# For launchers other than mpiexec, a folder to put in LD_LIBRARY_PATH.
aliasdir = $(pkglibdir)/aliases
install-aliases:
	$(MKDIR_P) "$(DESTDIR)$(aliasdir)"
	cd "$(DESTDIR)$(aliasdir)" && for name in mpi mpich mpicxx mpichcxx; do \
		ln -sf ../../libmpi.so.12 lib$$name.so.12; done
if FORTRAN
	cd "$(DESTDIR)$(aliasdir)" && for name in mpifort mpichfort; do \
		ln -sf ../../libmpifort.so.12 lib$$name.so.12; done
endif
.PHONY: install-aliases
