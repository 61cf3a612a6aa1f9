#include "actors/gateway/native/client_packets.h"

#include "actors/gateway/native/requests.h"
#include "runtime/base/take.h"
#include "sql/formats/binary/partial.h"
#include "sql/formats/binary/revisions.h"
#include "sql/formats/binary/scanner.h"
#include "sql/formats/frames.h"

enum { CLIENT_HELLO, CLIENT_QUERY, CLIENT_DATA, CLIENT_PING = 4, CLIENT_TABLE_STATUS, CLIENT_SCALAR = 7 };

#define LAST_BLOCK_SIZE (sizeof LAST_BLOCK - 1)
#define LONGEST_LAST_FRAME 128
/* A longer table name would hold a frame's method, which is no letter. It would also let a frame's data, or the next
 * frame, pass for the packet's. */
#define LONGEST_DOUBTFUL_NAME 14

typedef enum {
    AT_HELLO,
    AT_ADDENDUM,
    AT_PACKET,
    IN_PLAIN_BLOCK,
    IN_FRAME,
    AFTER_FRAME,
} ReaderState;

struct PacketReader {
    Arena *arena;
    Arena *scratch;
    size_t longest;
    ReaderState state;
    u32 revision;
    bool compresses; /* as the last query said */
    bool is_in_doubt;
    Scanner *scanner;
    size_t frame_left;
};

PacketReader *packet_reader_create(Arena *arena, size_t longest)
{
    return ARENA_NEW(arena, PacketReader, arena, arena_child(arena), longest);
}

bool packet_reader_is_in_doubt(const PacketReader *reader)
{
    return reader->is_in_doubt;
}

static Str bytes_between(const Cursor *from, const Cursor *to)
{
    return (Str){ (const char *)from->at, to->at - from->at };
}

static PacketKind take_hello(PacketReader *reader, Cursor *cursor, ClientPacket *packet)
{
    u8 kind = cursor_u8(cursor);
    if (kind != CLIENT_HELLO)
        fail(UNEXPECTED_PACKET_FROM_CLIENT, "The client starts with packet %u, and not with Hello", kind);
    if (!hello_take(cursor, &packet->hello))
        return PACKET_NONE;
    reader->revision = packet->hello.revision;
    reader->scanner = scanner_create(reader->arena, reader->revision);
    reader->state = reader->revision >= SINCE_ADDENDUM ? AT_ADDENDUM : AT_PACKET;
    return PACKET_HELLO;
}

static PacketKind start_plain_block(PacketReader *reader, Cursor *cursor, ClientPacket *packet)
{
    Cursor after = *cursor;
    BlockStart start;
    if (!block_start_take(&after, reader->revision, &start))
        return PACKET_NONE;
    if (!start.columns) {
        packet->bytes = bytes_between(cursor, &after);
        *cursor = after;
        return PACKET_LAST_BLOCK;
    }
    scanner_expect_block(reader->scanner);
    reader->state = IN_PLAIN_BLOCK;
    return PACKET_BLOCK;
}

/* A last block is known by its size. Whoever decodes it fails if that was the start of another. */
static PacketKind start_compressed_block(PacketReader *reader, Cursor *cursor, ClientPacket *packet)
{
    if (cursor_left(cursor) < FRAME_HEADER_SIZE)
        return PACKET_NONE;
    FrameSizes sizes = frame_sizes((const char *)cursor->at);
    if (sizes.plain > LAST_BLOCK_SIZE) {
        reader->frame_left = sizes.whole;
        reader->state = IN_FRAME;
        return PACKET_BLOCK;
    }
    if (sizes.plain < LAST_BLOCK_SIZE || sizes.whole > LONGEST_LAST_FRAME)
        fail(INCORRECT_DATA, "A block starts with a frame that holds only %zu bytes", sizes.plain);
    packet->bytes = (Str){ (const char *)cursor->at, sizes.whole };
    return partial_skip(cursor, sizes.whole) ? PACKET_LAST_BLOCK : PACKET_NONE;
}

static PacketKind take_packet(PacketReader *reader, Cursor *cursor, ClientPacket *packet)
{
    u8 kind = cursor_u8(cursor);
    switch (kind) {
    case CLIENT_QUERY:
        if (!query_take(reader->scratch, cursor, reader->revision, reader->longest, &packet->query))
            return PACKET_NONE;
        reader->compresses = packet->query.compresses;
        return PACKET_QUERY;
    case CLIENT_DATA:
    case CLIENT_SCALAR: /* a named value from another server, which does no harm as a table */
        if (!partial_sized(cursor, LONGEST_WORD, &packet->table))
            return PACKET_NONE;
        return reader->compresses ? start_compressed_block(reader, cursor, packet)
                                  : start_plain_block(reader, cursor, packet);
    case CLIENT_CANCEL:
        return PACKET_CANCEL;
    case CLIENT_PING:
        return PACKET_PING;
    case CLIENT_TABLE_STATUS:
        return table_names_take(reader->scratch, cursor, &packet->table_names) ? PACKET_TABLE_STATUS : PACKET_NONE;
    case CLIENT_HELLO:
        fail(UNEXPECTED_PACKET_FROM_CLIENT, "The client has sent a second Hello");
    default:
        fail(UNKNOWN_PACKET_FROM_CLIENT, "The client has sent packet %u, which is not served", kind);
    }
}

typedef enum { IS_FRAME, IS_NO_FRAME, IS_UNTOLD } Verdict;

typedef struct {
    Str bytes;
    FrameSizes sizes;
} Candidate;

static void measure(void *data)
{
    Candidate *candidate = data;
    candidate->sizes = frame_sizes(candidate->bytes.data);
}

/* By its header, and then if `is_checked` by its checksum. */
static Verdict judge_frame(Str bytes, bool is_checked)
{
    if (bytes.size < FRAME_HEADER_SIZE)
        return IS_UNTOLD;
    Candidate candidate = { bytes };
    Error ignored;
    if (!guard(measure, &candidate, &ignored))
        return IS_NO_FRAME;
    if (is_checked && bytes.size < candidate.sizes.whole)
        return IS_UNTOLD;
    return !is_checked || frame_is_intact(bytes.data) ? IS_FRAME : IS_NO_FRAME;
}

/* A frame's checksum may start like a packet, and the frame after a packet's first bytes may look like a header. Where
 * both readings are possible, the frame that is there first has its checksum settle it. */
static Verdict judge_what_follows(Str bytes)
{
    u8 first = bytes.data[0];
    Verdict verdict = judge_frame(bytes, false);
    if (first < CLIENT_QUERY || first > CLIENT_SCALAR)
        return verdict == IS_UNTOLD ? IS_UNTOLD : IS_FRAME;
    if (verdict != IS_FRAME || (first != CLIENT_DATA && first != CLIENT_SCALAR) ||
        (u8)bytes.data[1] > LONGEST_DOUBTFUL_NAME)
        return verdict;
    Str after_table = bytes;
    str_take(&after_table, 2 + (u8)bytes.data[1]);
    Verdict as_packet = judge_frame(after_table, true);
    if (as_packet != IS_UNTOLD)
        return as_packet == IS_FRAME ? IS_NO_FRAME : IS_FRAME;
    return judge_frame(bytes, true);
}

/* Returns whether it could tell what comes next. */
static bool pass_frame_end(PacketReader *reader, Str bytes, bool is_silent)
{
    Verdict verdict = judge_what_follows(bytes);
    bool may_be_packet = bytes.size == 1 && (bytes.data[0] == CLIENT_CANCEL || bytes.data[0] == CLIENT_PING);
    reader->is_in_doubt = may_be_packet && !is_silent;
    if (verdict == IS_FRAME) {
        reader->frame_left = frame_sizes(bytes.data).whole;
        reader->state = IN_FRAME;
    } else if (verdict == IS_NO_FRAME || (may_be_packet && is_silent)) {
        reader->state = AT_PACKET;
    }
    return reader->state != AFTER_FRAME;
}

static PacketKind take_block_bytes(PacketReader *reader, Cursor *cursor, ClientPacket *packet)
{
    Cursor start = *cursor;
    if (reader->state == IN_FRAME) {
        size_t size = MIN(reader->frame_left, cursor_left(cursor));
        cursor->at += size;
        reader->frame_left -= size;
        reader->state = reader->frame_left ? IN_FRAME : AFTER_FRAME;
    } else if (scanner_run(reader->scanner, cursor)) {
        reader->state = AT_PACKET;
    }
    packet->bytes = bytes_between(&start, cursor);
    return packet->bytes.size ? PACKET_BLOCK_BYTES : PACKET_NONE;
}

static PacketKind take_next(PacketReader *reader, Str *input, bool is_silent, ClientPacket *packet)
{
    Cursor cursor = cursor_over(*input, INCORRECT_DATA, "The client's packet");
    if (reader->state == AT_ADDENDUM) {
        if (!partial_sized(&cursor, LONGEST_WORD, &(Str){ 0 }))
            return PACKET_NONE;
        str_take(input, input->size - cursor_left(&cursor));
        reader->state = AT_PACKET;
    }
    if (!input->size || (reader->state == AFTER_FRAME && !pass_frame_end(reader, *input, is_silent)))
        return PACKET_NONE;
    PacketKind kind = reader->state == AT_HELLO    ? take_hello(reader, &cursor, packet)
                      : reader->state == AT_PACKET ? take_packet(reader, &cursor, packet)
                                                   : take_block_bytes(reader, &cursor, packet);
    if (kind != PACKET_NONE)
        str_take(input, input->size - cursor_left(&cursor));
    return kind;
}

ClientPacket packet_read(PacketReader *reader, Str *input, bool is_silent)
{
    arena_reset(reader->scratch);
    reader->is_in_doubt = false;
    ClientPacket packet = { 0 };
    if (input->size)
        packet.kind = take_next(reader, input, is_silent, &packet);
    if (packet.kind == PACKET_NONE && input->size > reader->longest)
        fail(TOO_LARGE_STRING_SIZE, "The client's packet is longer than %zu bytes", reader->longest);
    return packet;
}
