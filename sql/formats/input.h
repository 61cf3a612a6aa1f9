/* The bytes of an input, from first to last. `file` is NULL for the request. */
#pragma once

#include "sql/formats/compression.h"
#include "sql/formats/format.h"

/* As it is named, by the user or by the file's extension. */
Compression input_compression(const Input *input, const InputFile *file);
/* With that compression undone. It is private to this process. */
ByteReader *input_bytes(Context *context, Arena *arena, const Input *input, const InputFile *file);
/* Reads on in the request until its head has `size` bytes, or all of it. */
void input_extend_head(Context *context, Input *input, size_t size);
