/* The gateway has marked where blocks end, so even decompressing them needs no turn. */
#include "sql/formats/binary/exchange.h"
#include "sql/formats/binary/native.h"
#include "sql/formats/binary/packets.h"
#include "sql/formats/binary/partial.h"
#include "sql/formats/frames.h"

static void cut_chunks(BinaryPiece *piece)
{
    if (!piece->state)
        piece->state = ARENA_ZEROED(piece->arena, size_t, 1);
    size_t *passed = piece->state;
    Cursor cursor = cursor_over(piece->bytes, CANNOT_READ_ALL_DATA, piece->name);
    for (cursor.at += *passed; cursor_left(&cursor) >= sizeof(ChunkSize);) {
        ChunkSize size = cursor_u32(&cursor);
        if (!partial_skip(&cursor, size))
            return;
        *passed = piece->bytes.size - cursor_left(&cursor);
        if (!size)
            piece->whole = *passed;
    }
}

/* Moves one block's chunks together, where they lie. */
static Str join_chunks(Cursor *chunks)
{
    ChunkSize size = cursor_u32(chunks);
    char *start = (char *)chunks->at;
    size_t total = 0;
    for (; size; total += size, size = cursor_u32(chunks)) {
        const char *bytes = cursor_take(chunks, size);
        if (total)
            memmove(start + total, bytes, size);
    }
    return (Str){ start, total };
}

static Str unpack_frames(Arena *arena, Cursor frames)
{
    size_t total = 0;
    for (Cursor rest = frames; cursor_left(&rest);) {
        FrameSizes sizes = frame_sizes(cursor_take(&rest, FRAME_HEADER_SIZE));
        cursor_take(&rest, sizes.whole - FRAME_HEADER_SIZE);
        total += sizes.plain;
    }
    char *plain = arena_alloc(arena, total);
    for (char *to = plain; cursor_left(&frames);) {
        FrameSizes sizes = frame_sizes((const char *)frames.at);
        frame_unpack(cursor_take(&frames, sizes.whole), to);
        to += sizes.plain;
    }
    return (Str){ plain, total };
}

static Cursor next_block(const BinaryPiece *piece, Arena *arena, Cursor *chunks)
{
    Cursor block = cursor_over(join_chunks(chunks), CANNOT_READ_ALL_DATA, "A block");
    return piece->context->query->native.compresses ? cursor_over(unpack_frames(arena, block), block.code, block.what)
                                                    : block;
}

static bool push_blocks(BinaryPiece *piece, Pipe *pipe)
{
    NativeReader *reader = native_reader_create(piece, piece->context->query->native.revision, false);
    Arena *arena = arena_child(piece->arena);
    for (Cursor chunks = binary_piece_cursor(piece); cursor_left(&chunks); arena_reset(arena)) {
        Cursor block = next_block(piece, arena, &chunks);
        if (!native_push_block(reader, &block, pipe))
            return false;
        cursor_expect(&block, !cursor_left(&block), "its frames hold more than it");
    }
    return true;
}

static const Cutter chunk_cutter = { cut_chunks, push_blocks };

static Fields describe(const BinaryPiece *piece)
{
    Cursor chunks = binary_piece_cursor(piece);
    Cursor block = next_block(piece, piece->arena, &chunks);
    return native_block_fields(piece, &block, piece->context->query->native.revision);
}

static Fields infer(Context *context, const Format *format, Input *input)
{
    if (input->streams)
        fail(CANNOT_EXTRACT_TABLE_STRUCTURE, "The native protocol needs a structure before the client sends rows");
    return binary_infer(context, format, &chunk_cutter, input, describe);
}

static Source *read_packets(Context *context, const Format *format, const ReadRequest *request)
{
    if (request->input->streams)
        packets_ask_for_blocks(context, request->fields);
    return binary_source(context, format, &chunk_cutter, request);
}

const Format packets_format = {
    "Native", "", "", BINARY_CONTENT, .tells_gaps = true, .infer = infer, .read = read_packets, .write = packets_write
};
