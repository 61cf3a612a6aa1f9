#include "sql/formats/avro/header.h"

#include <sys/random.h>

#include "sql/formats/avro/decode.h"
#include "sql/formats/container/values.h"

#define SCHEMA_KEY "avro.schema"
#define CODEC_KEY "avro.codec"
#define WINDOW (16 * KIB)
#define LARGEST_HEADER (64 * MIB)

static const struct {
    const char *name;
    Packing packing;
    bool is_written;
} codecs[] = {
    { "null", PACKING_NONE, true },
    { "deflate", PACKING_DEFLATE, true },
    { "snappy", PACKING_SNAPPY, true },
    { "zstandard", PACKING_ZSTD, true },
    { "xz", PACKING_XZ },
    { "bzip2", PACKING_BZIP2 },
};

/* COUNT_OF(codecs) if there is none. */
static size_t find_codec(Str name)
{
    size_t i = 0;
    while (i < COUNT_OF(codecs) && !str_is(name, codecs[i].name))
        i++;
    return i;
}

/* A header does not say how long it is, so more of the file is read as it is needed. */
typedef struct {
    OriginReader file;
    Buffer held;
    u64 at;
} HeaderReader;

/* Up to `size` bytes, which last until the next call. */
static Str peek(HeaderReader *reader, u64 size)
{
    u64 left = reader->file.origin->size - reader->at;
    size = MIN(size, left);
    avro_expect(reader->at + size <= LARGEST_HEADER, "its header is over 64 MiB");
    Buffer *held = &reader->held;
    if (!held->data || reader->at + size > held->size) {
        size_t more = reader->at + MIN(left, size + WINDOW) - held->size;
        origin_read(&reader->file, buffer_reserve(held, more), held->size, more);
        held->size += more;
    }
    return (Str){ held->data + reader->at, size };
}

static Str take(HeaderReader *reader, u64 size)
{
    Str bytes = peek(reader, size);
    avro_expect(bytes.size == size, "it ends within its header");
    reader->at += size;
    return bytes;
}

static i64 take_long(HeaderReader *reader)
{
    Str ahead = peek(reader, 2 * sizeof(u64));
    AvroBytes bytes = avro_bytes(ahead);
    i64 value = avro_take_long(&bytes);
    reader->at += (const char *)bytes.at - ahead.data;
    return value;
}

static u64 take_entry_count(HeaderReader *reader)
{
    i64 count = take_long(reader);
    if (count < 0)
        take_long(reader);
    return count < 0 ? -(u64)count : (u64)count;
}

AvroHeader avro_header_read(Context *context, const Origin *origin)
{
    Arena *scratch = arena_child(context->arena);
    HeaderReader reader = { origin_open(context, scratch, origin), { scratch } };
    if (!str_is(peek(&reader, strlen(AVRO_MAGIC)), AVRO_MAGIC))
        fail(AVRO_EXCEPTION, "The data is not an Avro container file: it does not start with 'Obj'");
    reader.at = strlen(AVRO_MAGIC);
    Str schema = { 0 };
    Str codec = STR("null");
    for (u64 left = 0; left || (left = take_entry_count(&reader)); left--) {
        Str key = take(&reader, take_long(&reader));
        Str *known = str_is(key, SCHEMA_KEY) ? &schema : str_is(key, CODEC_KEY) ? &codec : NULL;
        Str value = take(&reader, take_long(&reader));
        if (known)
            *known = str_copy(scratch, value);
    }
    avro_expect(schema.size, "it has no schema");
    if (find_codec(codec) == COUNT_OF(codecs))
        fail(AVRO_EXCEPTION, "The Avro data has the unknown codec '%.*s'", STR_ARG(codec));
    AvroHeader header = { avro_schema_parse(context->shared, scratch, schema), codecs[find_codec(codec)].packing };
    memcpy(header.marker, take(&reader, AVRO_SYNC_SIZE).data, AVRO_SYNC_SIZE);
    header.size = reader.at;
    arena_destroy(scratch);
    return header;
}

AvroHeader avro_header_write(Context *context, Fields fields, Buffer *out)
{
    Str name = str_of(context->settings->output_format_avro_codec);
    size_t codec = find_codec(!name.size ? STR("snappy") : str_is(name, "zstd") ? STR("zstandard") : name);
    if (codec == COUNT_OF(codecs) || !codecs[codec].is_written)
        fail(BAD_ARGUMENTS, "Avro cannot be written with the codec '%s': use snappy, zstd, deflate or null", name.data);
    Buffer schema = { context->arena };
    AvroHeader header = { avro_schema_of(context, fields, &schema), codecs[codec].packing };
    if (getrandom(header.marker, sizeof header.marker, 0) != sizeof header.marker)
        fail_errno(UNKNOWN_EXCEPTION, "Cannot get random bytes");
    const Str entries[] = { STR(CODEC_KEY), str_of(codecs[codec].name), STR(SCHEMA_KEY), buffer_finish(&schema) };
    buffer_add_text(out, AVRO_MAGIC);
    buffer_add_varint(out, zigzag_from_signed(COUNT_OF(entries) / 2));
    for (size_t i = 0; i < COUNT_OF(entries); i++) {
        buffer_add_varint(out, zigzag_from_signed((i64)entries[i].size));
        buffer_add_str(out, entries[i]);
    }
    buffer_add_byte(out, 0);
    buffer_add(out, header.marker, sizeof header.marker);
    return header;
}
