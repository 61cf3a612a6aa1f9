/* Compressed files, requests and responses, and text in UTF-16 or UTF-32.
 *
 * A Compressor or Decompressor keeps all its state in its `home` arena. If that is the query's region, its processes
 * may take turns with it, each passing its own context->shared. */
#pragma once

#include "runtime/base/list.h"
#include "runtime/base/str.h"
#include "sql/formats/compression_kind.h"

/* As in Content-Encoding. */
const char *compression_name(Compression compression);
/* By that name or an extension. An empty name, "none" and "identity" are none; others fail with NOT_IMPLEMENTED. */
Compression compression_of_name(Str name);
/* By the path's extension, which it takes off. Fails with NOT_IMPLEMENTED for archives and the like. */
Compression compression_of_path(Str *path);

/* Writing. */

typedef struct Compressor Compressor;

/* No piece is longer before compression. */
#define COMPRESSOR_PIECE_BYTES (512 * KIB)

typedef struct {
    Str plain;
    Str packed; /* its data is NULL if the work had to wait for the turn */
    u32 checksum;
} PackedPiece;

typedef LIST(PackedPiece) Packed;

/* A `level` of 0 is the usual one. The result may be several streams end to end, as the tools for files allow. */
Compressor *compressor_create(Arena *home, Compression compression, u32 level);
/* Gives one stream, as HTTP's clients need. Not for xz or bzip2. */
Compressor *compressor_create_for_http(Arena *home, Compression compression, u32 level);
/* Does what can be done out of turn, so any number of processes may call it at once. It borrows `bytes`. */
Packed compressor_pack(Arena *arena, const Compressor *compressor, Str bytes);
/* Call it for each piece in order, and then compressor_end(). Each gives the next bytes to write. */
Str compressor_add(Arena *arena, Arena *home, Compressor *compressor, PackedPiece piece);
Str compressor_end(Arena *arena, Compressor *compressor);
/* All of that at once, as for HTTP, but also for xz or bzip2 if it is one piece. It costs little more than a copy for a
 * kilobyte or two. */
Str compression_pack(Arena *arena, Compression compression, Str bytes);
/* A few kilobytes in a form that can follow any piece of an HTTP stream that will have no end. */
Str compression_postscript(Arena *arena, Compression compression, Str bytes);
/* The first piece of `bytes`: at most `most` of them, and whole lines if that is possible. */
Str first_lines_within(Str bytes, size_t most);

/* Reading. */

typedef struct ByteReader ByteReader;
struct ByteReader {
    /* 0 only at the end. */
    size_t (*read)(ByteReader *reader, char *into, size_t capacity);
};

/* Stops short only at the end. */
size_t byte_reader_fill(ByteReader *reader, char *into, size_t size);
/* It borrows `bytes`. */
ByteReader *byte_reader_of(Arena *arena, Str bytes);

typedef struct Decompressor Decompressor;

/* It takes `start`, which it borrows, and then what `outer` gives, or without that the source of each read. Any number
 * of streams may follow one another. `name` is for messages, and must last as long as `home`. */
Decompressor *decompressor_create(Arena *home, Compression compression, const char *name, Str start,
                                  Decompressor *outer);
/* Undoes `known`, and then whatever compression or encoding the first bytes mark. NULL if there is none. It reads a
 * few of the resulting bytes into `*start`. */
Decompressor *decompressor_detect(Arena *home, ByteReader *source, Compression known, const char *name, Str *start);
/* 0 only at the end. Fails if the data is damaged or cut short. */
size_t decompressor_read(Decompressor *self, Arena *home, ByteReader *source, char *into, size_t capacity);
/* The same as a reader, for this process. With no decompressor, it is `source`. */
ByteReader *decompressor_reader(Arena *arena, Decompressor *decompressor, Arena *home, ByteReader *source);

/* These two are private to the process: the first undoes a given compression, and the second detects one. */
ByteReader *byte_reader_decompress(Arena *arena, ByteReader *source, Compression compression, const char *name);
ByteReader *byte_reader_decode(Arena *arena, ByteReader *source, const char *name, Str *start);
