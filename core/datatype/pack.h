/* MPI_Pack and its kin. The packed form is the type's stream itself, with no header. */
#pragma once

#include "core/datatype/datatype.h"

struct comm;

int pack_native(const void *inbuf, int64_t count, struct datatype *type, void *outbuf,
                int64_t outsize, int64_t *position, struct comm *comm);
int unpack_native(const void *inbuf, int64_t insize, int64_t *position, void *outbuf, int64_t count,
                  struct datatype *type, struct comm *comm);
int pack_native_size(int64_t count, struct datatype *type, struct comm *comm, int64_t *size);

int pack_external(const char *datarep, const void *inbuf, int64_t count, struct datatype *type,
                  void *outbuf, int64_t outsize, int64_t *position);
int unpack_external(const char *datarep, const void *inbuf, int64_t insize, int64_t *position,
                    void *outbuf, int64_t count, struct datatype *type);
int pack_external_size(const char *datarep, int64_t count, struct datatype *type, int64_t *size);
