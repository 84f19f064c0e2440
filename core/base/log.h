/* Lines on standard error. Each is one write that starts with "tern: rank 3 (node1): ". */
#pragma once

#include "core/base/compiler.h"

/* Names this process in later lines, and says how a fatal one ends the whole job. */
void log_identify(int rank, const char *host, void (*abort_job)(int status));

void log_line(const char *format, ...) PRINTF(1, 2);

/* For faults that no caller can handle: prints the line and ends the job with status 1. */
_Noreturn void log_fatal(const char *format, ...) PRINTF(1, 2) COLD;
