EXTRA_DIST += bindings/pascal/mpifpc.in generated/mpi.pas

if PASCAL
pascaldir = $(pkglibdir)/pascal
pascal_DATA = generated/mpi.pas pascal/mpi.o pascal/mpi.ppu
CLEANFILES += pascal/mpi.o pascal/mpi.ppu

# -Ur keeps fpc from rebuilding the installed unit, in a folder that the user cannot write to.
pascal/mpi.ppu: generated/mpi.pas
	@$(MKDIR_P) pascal
	$(AM_V_GEN)$(FPC) -l- -v0e -Ur -Cg -FUpascal $<

pascal/mpi.o: pascal/mpi.ppu
	@:
endif
