generated_fortran_parts = \
	generated/fortran/comparisons.inc \
	generated/fortran/f08_constants.inc \
	generated/fortran/f08_interfaces.inc \
	generated/fortran/handle_types.inc \
	generated/fortran/mpi.inc
generated_fortran = $(generated_fortran_parts) generated/fortran/mpif.h generated/fortran/wrappers.c
fortran_modules_source = bindings/fortran/modules.f90 bindings/fortran/sizeof.inc
EXTRA_DIST += $(fortran_modules_source) $(generated_fortran)

if FORTRAN
lib_LTLIBRARIES += libmpifort.la
libmpifort_la_SOURCES = \
	bindings/fortran/arguments.c \
	bindings/fortran/callbacks.c \
	bindings/fortran/mpich_names.c \
	bindings/fortran/sections.c bindings/fortran/sections.h \
	bindings/fortran/wrappers.h \
	generated/fortran/wrappers.c
libmpifort_la_LIBADD = libmpi.la
# The modules call nothing in libgfortran, so the C compiler links, and any version of it serves.
libmpifort_la_LDFLAGS = -version-info 12:0:0 -Wl,fortran/modules.o
EXTRA_libmpifort_la_DEPENDENCIES = fortran/modules.o

fortran_modules = fortran/mpi.mod fortran/mpi_f08.mod
fortrandir = $(includedir)
fortran_DATA = $(fortran_modules) generated/fortran/mpif.h
CLEANFILES += fortran/*.mod fortran/modules.o

fortran/modules.o: $(fortran_modules_source) $(generated_fortran_parts)
	@$(MKDIR_P) fortran
	$(AM_V_GEN)$(FC) $(FCFLAGS) -fPIC -ffree-line-length-none -Jfortran \
		-I$(dir $(filter %/mpi.inc,$^)) -c $(srcdir)/bindings/fortran/modules.f90 -o $@

$(fortran_modules): fortran/modules.o
	@:
endif
