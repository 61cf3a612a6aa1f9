#include "sql/formats/orc/stream.h"

/* Twice a chunk's size, plus one if it is stored as it is. */
#define CHUNK_HEADER 3

OrcSource orc_source(Context *context, Arena *arena)
{
    return (OrcSource){ context, packer_create(arena), { arena } };
}

OrcStream orc_stream_open(Arena *arena, OrcSource *source, Stretch place)
{
    OrcStream stream = { .source = source, place, { arena } };
    stream.cursor = cursor_over(buffer_finish(&stream.window), INCORRECT_DATA, "The ORC data");
    return stream;
}

static u64 unread_size(const OrcStream *stream)
{
    return stream->unread.end - stream->unread.start;
}

static void read_stored(OrcStream *stream, void *out, size_t size)
{
    orc_expect(size <= unread_size(stream), "a stream ends too early");
    origin_read(&stream->source->file, out, stream->unread.start, size);
    stream->unread.start += size;
}

/* It lasts until the next is read, from any stream. */
static Str read_chunk(OrcStream *stream)
{
    OrcSource *source = stream->source;
    context_check(source->context);
    u32 header = 2 * MIN(unread_size(stream), source->codec.chunk_size) + 1;
    if (source->codec.packing) {
        header = 0;
        read_stored(stream, &header, CHUNK_HEADER);
    }
    char *bytes = buffer_reserve(&source->stored, header / 2);
    read_stored(stream, bytes, header / 2);
    Str chunk = { bytes, header / 2 };
    if (header % 2 == 0)
        chunk = packer_unpack_within(source->packer, source->codec.packing, chunk, source->codec.chunk_size);
    orc_expect(chunk.data, "a chunk does not decompress");
    return chunk;
}

static void show_window(OrcStream *stream)
{
    stream->cursor.at = (const u8 *)stream->window.data;
    stream->cursor.end = stream->cursor.at + stream->window.size;
}

void orc_stream_refill(OrcStream *stream, size_t wanted)
{
    if (!unread_size(stream))
        return;
    Buffer *window = &stream->window;
    window->size = cursor_left(&stream->cursor);
    memmove(window->data, stream->cursor.at, window->size);
    while (window->size < wanted && unread_size(stream))
        buffer_add_str(window, read_chunk(stream));
    show_window(stream);
}

void orc_stream_expect(const OrcStream *stream, size_t size)
{
    size_t missing = size - MIN(size, cursor_left(&stream->cursor));
    orc_expect(!missing || (unread_size(stream) &&
                            packing_can_give(stream->source->codec.packing, unread_size(stream), missing)),
               "a stream ends too early");
}

void *orc_stream_take(OrcStream *stream, Arena *arena, size_t size)
{
    Packing packing = stream->source->codec.packing;
    size_t done = MIN(size, cursor_left(&stream->cursor));
    orc_stream_expect(stream, size);
    char *out = arena_alloc(arena, size);
    memcpy(out, cursor_take(&stream->cursor, done), done);
    if (!packing) {
        read_stored(stream, out + done, size - done);
        return out;
    }
    while (done < size) {
        Str chunk = read_chunk(stream);
        size_t used = MIN(chunk.size, size - done);
        memcpy(out + done, chunk.data, used);
        done += used;
        stream->window.size = 0;
        buffer_add(&stream->window, chunk.data + used, chunk.size - used);
        show_window(stream);
    }
    return out;
}

void orc_add_chunks(Buffer *out, Packer *packer, OrcCodec codec, Str bytes)
{
    if (!codec.packing) {
        buffer_add_str(out, bytes);
        return;
    }
    for (size_t start = 0; start < bytes.size; start += codec.chunk_size) {
        Str plain = str_slice(bytes, start, MIN(codec.chunk_size, bytes.size - start));
        Str packed = packer_pack(packer, codec.packing, plain);
        bool stays_plain = packed.size >= plain.size;
        Str chunk = stays_plain ? plain : packed;
        buffer_add(out, &(u32){ 2 * chunk.size + stays_plain }, CHUNK_HEADER);
        buffer_add_str(out, chunk);
    }
}
