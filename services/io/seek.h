/* The calls that set and read the two file pointers. */
#pragma once

#include "services/io/file.h"

int file_seek(struct file *file, int64_t offset, int whence);
int file_seek_shared(struct file *file, int64_t offset, int whence);
int file_get_position(struct file *file, int64_t *offset);
int file_get_position_shared(struct file *file, int64_t *offset);
int file_get_byte_offset(struct file *file, int64_t offset, int64_t *displacement);
