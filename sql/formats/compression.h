/* Compressed files, and text in UTF-16 or UTF-32. */
#pragma once

#include "runtime/base/str.h"
#include "sql/formats/compression_kind.h"

/* By the path's extension, which it takes off. Fails with NOT_IMPLEMENTED for other kinds. */
Compression compression_of_path(Str *path);
/* A whole gzip member or zstd frame. A file may hold any number of them. */
Str compression_pack(Arena *arena, Compression compression, Str bytes);

typedef struct ByteReader ByteReader;
struct ByteReader {
    /* 0 only at the end. */
    size_t (*read)(ByteReader *reader, char *into, size_t capacity);
};

/* Stops short only at the end. */
size_t byte_reader_fill(ByteReader *reader, char *into, size_t size);

/* Reads a few bytes into `*start`, and returns what to go on reading from. If they mark a compression or an encoding,
 * that is a decoder private to this process, and `*start` is the start of what it gives. `name` is for messages. */
ByteReader *byte_reader_decode(Arena *arena, ByteReader *reader, const char *name, Str *start);
