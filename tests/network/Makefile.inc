# The Python drivers here compile their MPI programs with the installed mpicc.
EXTRA_DIST += \
	tests/network/cache.c \
	tests/network/cm_strangers.c \
	tests/network/cut_at_the_end.c \
	tests/network/descriptors.c \
	tests/network/exposure.c \
	tests/network/guests.py \
	tests/network/jobs.py \
	tests/network/late_receiver.c \
	tests/network/local_strangers.c \
	tests/network/older_userfaultfd.c \
	tests/network/pattern.h \
	tests/network/strangers.c \
	tests/network/test_choice.py \
	tests/network/test_local.py \
	tests/network/test_standin.py \
	tests/network/test_tcp.py \
	tests/network/traffic.c \
	tests/network/two-hosts
