/* The error handler that a process starts with, which mpiexec or a spawning process chooses. */
#pragma once

#define INITIAL_HANDLER_VARIABLE "MPIEXEC_INITIAL_ERRHANDLER"
#define INITIAL_HANDLER_CHOICES "mpi_errors_are_fatal, mpi_errors_abort or mpi_errors_return"

enum initial_handler {
    INITIAL_HANDLER_UNKNOWN = -1,
    INITIAL_HANDLER_FATAL,
    INITIAL_HANDLER_ABORT,
    INITIAL_HANDLER_RETURN
};

/* Letter case and blanks around the name do not matter. */
enum initial_handler initial_handler_named(const char *name);
const char *initial_handler_name(enum initial_handler handler);

/* This process's, which is known before MPI starts and after it ends. */
enum initial_handler initial_handler_chosen(void);
