include $(srcdir)/transports/tcp/Makefile.inc
include $(srcdir)/transports/verbs/Makefile.inc
