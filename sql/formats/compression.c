#include "sql/formats/compression.h"

#include "runtime/base/error.h"
#include "runtime/base/take.h"
#include "sql/formats/value/bytes.h"

static const struct {
    const char *name;
    const char *extensions;
} kinds[COMPRESSIONS] = {
    [COMPRESSION_NONE] = { "identity" },
    [COMPRESSION_GZIP] = { "gzip", "gz gzip" },
    [COMPRESSION_DEFLATE] = { "deflate", "deflate" },
    [COMPRESSION_ZSTD] = { "zstd", "zst zstd" },
    [COMPRESSION_LZ4] = { "lz4", "lz4" },
    [COMPRESSION_BROTLI] = { "br", "br brotli" },
    [COMPRESSION_XZ] = { "xz", "xz lzma" },
    [COMPRESSION_BZIP2] = { "bz2", "bz2 bzip2" },
    [COMPRESSION_FRAMES] = { "frames" },
};

#define SUPPORTED "gzip, deflate, zstd, lz4, br, xz and bz2"

const char *compression_name(Compression compression)
{
    return kinds[compression].name;
}

static Compression of_extension(Str extension)
{
    for (Compression kind = 0; kind < COMPRESSIONS; kind++) {
        if (str_is_one_of(extension, kinds[kind].extensions))
            return kind;
    }
    return COMPRESSION_NONE;
}

Compression compression_of_name(Str name)
{
    Compression compression = of_extension(name);
    if (!compression && name.size && !str_is_one_of(name, "none identity"))
        fail(NOT_IMPLEMENTED, "The compression '%.*s' is not supported. There are " SUPPORTED, STR_ARG(name));
    return compression;
}

Compression compression_of_path(Str *path)
{
    const char *dot = path->size ? memrchr(path->data, '.', path->size) : NULL;
    if (!dot)
        return COMPRESSION_NONE;
    Str extension = str_between(dot + 1, str_end(*path));
    if (str_is_one_of(extension, "7z snappy zip"))
        fail(NOT_IMPLEMENTED, "Cannot handle '%.*s': of compressed files, only " SUPPORTED " are supported",
             STR_ARG(*path));
    Compression compression = of_extension(extension);
    if (compression)
        path->size -= extension.size + 1;
    return compression;
}

Str first_lines_within(Str bytes, size_t most)
{
    if (bytes.size <= most)
        return bytes;
    const char *newline = memrchr(bytes.data + most / 2, '\n', most / 2);
    return newline ? str_between(bytes.data, newline + 1) : str_slice(bytes, 0, most);
}

size_t byte_reader_fill(ByteReader *reader, char *into, size_t size)
{
    size_t filled = 0;
    for (size_t more = 1; more && filled < size; filled += more)
        more = reader->read(reader, into + filled, size - filled);
    return filled;
}

typedef struct {
    ByteReader reader;
    Str rest;
} MemoryReader;

static size_t read_memory(ByteReader *reader, char *into, size_t capacity)
{
    return str_take_into(&((MemoryReader *)reader)->rest, into, capacity);
}

ByteReader *byte_reader_of(Arena *arena, Str bytes)
{
    return &ARENA_NEW(arena, MemoryReader, { read_memory }, bytes)->reader;
}
