/* Error classes, codes and their texts. The library's own codes are plain classes. */
#pragma once

#include "core/base/compiler.h"

/* The value of the attribute MPI_LASTUSEDCODE. */
extern HIDDEN int error_last_used_code;

/* Writes at most MPI_MAX_ERROR_STRING bytes: what the code means, and its latest cause. */
void error_code_describe(int code, char *text);

int error_code_class(int code, int *error_class);
int error_code_string(int code, char *text, int *length);
int error_add_class(int *error_class);
int error_add_code(int error_class, int *code);
int error_add_string(int code, const char *text);
int error_remove_class(int error_class);
int error_remove_code(int code);
int error_remove_string(int code);
