bin_PROGRAMS += mpiexec tern-info
mpiexec_SOURCES = \
	tools/mpiexec/binding.c tools/mpiexec/binding.h \
	tools/mpiexec/buffer.c tools/mpiexec/buffer.h \
	tools/mpiexec/control.c tools/mpiexec/control.h \
	tools/mpiexec/deadlock.c tools/mpiexec/deadlock.h \
	tools/mpiexec/drop_in.c tools/mpiexec/drop_in.h \
	tools/mpiexec/guard.c tools/mpiexec/guard.h \
	tools/mpiexec/hosts.c tools/mpiexec/hosts.h \
	tools/mpiexec/input.c tools/mpiexec/input.h \
	tools/mpiexec/layout.c tools/mpiexec/layout.h \
	tools/mpiexec/lifeline.c tools/mpiexec/lifeline.h \
	tools/mpiexec/link.c tools/mpiexec/link.h \
	tools/mpiexec/loop.c tools/mpiexec/loop.h \
	tools/mpiexec/options.c tools/mpiexec/options.h \
	tools/mpiexec/output.c tools/mpiexec/output.h \
	tools/mpiexec/picture.c tools/mpiexec/picture.h \
	tools/mpiexec/plan.c tools/mpiexec/plan.h \
	tools/mpiexec/pmi_server.c tools/mpiexec/pmi_server.h \
	tools/mpiexec/proxy.c tools/mpiexec/proxy.h \
	tools/mpiexec/rank_exec.c tools/mpiexec/rank_exec.h \
	tools/mpiexec/ranks.c tools/mpiexec/ranks.h \
	tools/mpiexec/root.c tools/mpiexec/root.h \
	tools/mpiexec/spawned.c tools/mpiexec/spawned.h \
	tools/mpiexec/text.c tools/mpiexec/text.h \
	tools/mpiexec/tree.c tools/mpiexec/tree.h \
	tools/mpiexec/verdict.c tools/mpiexec/verdict.h \
	tools/mpiexec/main.c
mpiexec_LDADD = libneutral.la
mpiexec_LDFLAGS = -Wl,--as-needed

tern_info_SOURCES = tools/tern_info.c
tern_info_LDADD = libneutral.la

dist_man1_MANS = docs/man/mpicc.1 docs/man/mpiexec.1 docs/man/tern-bench.1 docs/man/tern-info.1

# The scripts find the tests by themselves, so whole folders go into a release.
EXTRA_DIST += .clang-format .clang-tidy debian docs scripts tests

# Wrappers and pkg-config files hold the installed paths, so they are made at installation.
EXTRA_DIST += tools/wrappers/wrapper.in tools/wrappers/tern.pc.in tools/wrappers/modulefile.in
pkgconfigdir = $(libdir)/pkgconfig
moduledir = $(datadir)/modulefiles/tern

fill_in = sed -e 's|[@]includedir@|$(includedir)|' -e 's|[@]libdir@|$(libdir)|' \
	-e 's|[@]version@|$(VERSION)|'
for_mpich_abi = -e 's|[@]abi_flag@||' -e 's|[@]library@|mpi|'
for_standard_abi = -e 's|[@]abi_flag@|-DMPI_ABI|' -e 's|[@]library@|mpi_abi|'
# Not TERN_ names: those are the library's settings.
for_c = -e 's|[@]variable@|MPICH_CC|' -e 's|[@]compiler@|$(CC)|'
for_cxx = -e 's|[@]variable@|MPICH_CXX|' -e 's|[@]compiler@|$(WRAPPED_CXX)|'
# mpif.h declares no interfaces, and gfortran refuses one routine's buffers of different types.
for_fortran = -e 's|[@]variable@|MPICH_FC|' -e 's|[@]compiler@|$(FC)|' \
	-e 's|[@]abi_flag@|-fallow-argument-mismatch|' -e 's|[@]library@|mpifort|'

# $(call install_wrapper,NAME,SED OPTIONS)
install_wrapper = $(fill_in) $2 $(srcdir)/tools/wrappers/wrapper.in >"$(DESTDIR)$(bindir)/$1" && \
	chmod 755 "$(DESTDIR)$(bindir)/$1"
install_pkgconfig = $(fill_in) $2 $(srcdir)/tools/wrappers/tern.pc.in \
	>"$(DESTDIR)$(pkgconfigdir)/$1.pc" && chmod 644 "$(DESTDIR)$(pkgconfigdir)/$1.pc"

install-exec-local: install-aliases
	$(MKDIR_P) "$(DESTDIR)$(bindir)" "$(DESTDIR)$(pkgconfigdir)"
	$(call install_wrapper,mpicc,$(for_c) $(for_mpich_abi))
	$(call install_wrapper,mpicxx,$(for_cxx) $(for_mpich_abi))
	$(call install_pkgconfig,tern,$(for_mpich_abi))
	$(call install_pkgconfig,mpi,$(for_mpich_abi))
	ln -sf mpicxx "$(DESTDIR)$(bindir)/mpic++"
	ln -sf mpiexec "$(DESTDIR)$(bindir)/mpirun"
if FORTRAN
	$(call install_wrapper,mpifort,$(for_fortran))
	$(call install_pkgconfig,tern-fortran,$(for_fortran) -e '/^Libs/s|$$| -lmpi|')
	ln -sf mpifort "$(DESTDIR)$(bindir)/mpif90"
	ln -sf mpifort "$(DESTDIR)$(bindir)/mpif77"
endif
if PASCAL
	$(fill_in) -e 's|[@]compiler@|$(FPC)|' $(srcdir)/bindings/pascal/mpifpc.in \
		>"$(DESTDIR)$(bindir)/mpifpc" && chmod 755 "$(DESTDIR)$(bindir)/mpifpc"
endif
if STANDARD_ABI
	$(call install_wrapper,mpicc_abi,$(for_c) $(for_standard_abi))
	$(call install_wrapper,mpicxx_abi,$(for_cxx) $(for_standard_abi))
	$(call install_pkgconfig,mpi_abi,$(for_standard_abi))
endif

install-data-local:
	$(MKDIR_P) "$(DESTDIR)$(man1dir)" "$(DESTDIR)$(moduledir)"
	$(fill_in) -e 's|[@]bindir@|$(bindir)|' -e 's|[@]mandir@|$(mandir)|' \
		-e 's|[@]prefix@|$(prefix)|' $(srcdir)/tools/wrappers/modulefile.in \
		>"$(DESTDIR)$(moduledir)/$(VERSION)"
	cd "$(DESTDIR)$(man1dir)" && ln -sf mpiexec.1 mpirun.1 && \
		for name in mpicxx mpifort mpifpc mpicc_abi mpicxx_abi; do ln -sf mpicc.1 $$name.1; done

uninstall-local:
	cd "$(DESTDIR)$(man1dir)" && rm -f mpirun.1 mpicxx.1 mpifort.1 mpifpc.1 mpicc_abi.1 mpicxx_abi.1
	cd "$(DESTDIR)$(bindir)" && rm -f mpicc mpicxx mpic++ mpicc_abi mpicxx_abi mpirun \
		mpifort mpif90 mpif77 mpifpc
	rm -f "$(DESTDIR)$(moduledir)/$(VERSION)" "$(DESTDIR)$(aliasdir)"/libmpi*.so.12
	cd "$(DESTDIR)$(pkgconfigdir)" && rm -f tern.pc tern-fortran.pc mpi.pc mpi_abi.pc
