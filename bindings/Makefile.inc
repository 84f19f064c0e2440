api_table = \
	bindings/api/attributes.api \
	bindings/api/collectives.api \
	bindings/api/communicators.api \
	bindings/api/conversions.api \
	bindings/api/datatypes.api \
	bindings/api/dynamic.api \
	bindings/api/environment.api \
	bindings/api/errors.api \
	bindings/api/groups.api \
	bindings/api/info.api \
	bindings/api/io.api \
	bindings/api/p2p.api \
	bindings/api/requests.api \
	bindings/api/rma.api \
	bindings/api/sessions.api \
	bindings/api/tools.api \
	bindings/api/topology.api

generated_boundary = \
	generated/attributes.c \
	generated/collectives.c \
	generated/communicators.c \
	generated/conversions.c \
	generated/datatypes.c \
	generated/dynamic.c \
	generated/environment.c \
	generated/errors.c \
	generated/groups.c \
	generated/info.c \
	generated/io.c \
	generated/p2p.c \
	generated/requests.c \
	generated/rma.c \
	generated/sessions.c \
	generated/tools.c \
	generated/topology.c

generator = \
	bindings/generator/__init__.py \
	bindings/generator/__main__.py \
	bindings/generator/c_boundary.py \
	bindings/generator/c_prototypes.py \
	bindings/generator/constants.py \
	bindings/generator/fortran_modules.py \
	bindings/generator/fortran_routines.py \
	bindings/generator/fortran_wrappers.py \
	bindings/generator/kinds.py \
	bindings/generator/pascal.py \
	bindings/generator/table.py

boundary_sources = bindings/boundary.c bindings/boundary.h bindings/short_rma.h \
	bindings/short_way.h $(generated_boundary)

# A release tarball holds these files, so the generator runs only where the table has changed.
generated = $(generated_boundary) generated/include/tern/prototypes.h $(generated_fortran) \
	generated/mpi.pas
generator_inputs = $(api_table) $(generator) bindings/fortran/shared.inc include/tern/abi.h \
	include/tern/abi_mpich.h

generated/stamp: $(generator_inputs)
	$(AM_V_GEN)PYTHONPATH=$(srcdir)/bindings $(PYTHON) -B -m generator \
		$(srcdir)/bindings/api generated
	$(AM_V_at)touch $@

$(generated): generated/stamp
	@:

BUILT_SOURCES += $(generated)
EXTRA_DIST += $(generator_inputs) bindings/api/README.md generated/stamp
MAINTAINERCLEANFILES = $(generated) generated/stamp

# Were they older than the stamp, make would look for them in a separate build folder only.
dist-hook: date-generated-files
date-generated-files:
	cd $(distdir) && touch -r generated/stamp $(generated)
.PHONY: date-generated-files
