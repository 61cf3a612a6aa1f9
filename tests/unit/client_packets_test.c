/* However a client's bytes are split, and whatever its checksums look like, the reader finds the same packets. */
#include <setjmp.h>
#include <stdarg.h>

#include "actors/gateway/native/client_packets.h"
#include "sql/formats/binary/revisions.h"
#include "sql/formats/frames.h"
#include "tests/unit/random_vectors.h"

#include <cmocka.h>

#define REVISION 54412
#define DATA_PACKET 2

/* What a client sends, or what the reader makes of it: a letter for each packet, and each block's bytes. */
typedef struct {
    Buffer sent;
    Buffer story;
} Script;

static Script start_script(Arena *arena, bool compresses)
{
    Script script = { { arena }, { arena } };
    buffer_add_str(&script.sent, STR("\0\4test\1\1"));
    buffer_add_varint(&script.sent, REVISION);
    buffer_add_str(&script.sent, STR("\0\4user\0"));
    buffer_add_str(&script.sent, STR("\1\2id\0\5limit\7\0\2"));
    buffer_add_byte(&script.sent, compresses);
    buffer_add_sized(&script.sent, STR("INSERT"));
    buffer_add_text(&script.story, "H user Q limit=7 INSERT");
    return script;
}

static void add_packet(Script *script, const char *letter, Str table, Str bytes)
{
    buffer_add_byte(&script->sent, DATA_PACKET);
    buffer_add_sized(&script->sent, table);
    buffer_add_str(&script->sent, bytes);
    buffer_printf(&script->story, " %s%.*s", letter, STR_ARG(table));
    buffer_add_str(&script->story, bytes);
}

/* Its values look like packets. */
static Str random_block(Arena *arena)
{
    Buffer block = { arena };
    u32 rows = random_below(20);
    buffer_add_str(&block, STR(PLAIN_BLOCK_INFO "\1"));
    buffer_add_varint(&block, rows);
    buffer_add_str(&block, STR("\1s\6String"));
    for (u32 row = 0; row < rows; row++)
        buffer_add_sized(&block,
                         random_below(2) ? STR("\2\0" LAST_BLOCK) : str_format(arena, "%lu", random_below(~0UL)));
    return buffer_finish(&block);
}

static Str framed(Arena *arena, Str block)
{
    static const FrameMethod methods[] = { FRAME_PLAIN, FRAME_LZ4, FRAME_LAZY_LZ4 };
    Buffer frames = { arena };
    for (size_t start = 0, size; start < block.size; start += size) {
        size = sizeof LAST_BLOCK + random_below(60);
        size = MIN(size, block.size - start);
        frames_add(&frames, methods[random_below(COUNT_OF(methods))], str_slice(block, start, size));
    }
    return buffer_finish(&frames);
}

static void tell(Buffer *story, const ClientPacket *packet)
{
    if (packet->kind == PACKET_HELLO)
        buffer_printf(story, "H %.*s", STR_ARG(packet->hello.user));
    if (packet->kind == PACKET_QUERY)
        buffer_printf(story, " Q %.*s=%.*s %.*s", STR_ARG(packet->query.settings.items->name),
                      STR_ARG(packet->query.settings.items->value), STR_ARG(packet->query.text));
    if (packet->kind == PACKET_BLOCK || packet->kind == PACKET_LAST_BLOCK)
        buffer_printf(story, " %s%.*s", packet->kind == PACKET_BLOCK ? "B" : "L", STR_ARG(packet->table));
    if (packet->kind == PACKET_BLOCK_BYTES || packet->kind == PACKET_LAST_BLOCK)
        buffer_add_str(story, packet->bytes);
}

/* Returns the reader. */
static PacketReader *assert_is_read(Script *script, size_t longest_piece)
{
    Arena *arena = script->sent.arena;
    PacketReader *reader = packet_reader_create(arena, MIB);
    Str sent = buffer_finish(&script->sent), input = str_slice(sent, 0, 0);
    Buffer story = { arena };
    for (size_t given = 0; given < sent.size;) {
        size_t more = 1 + random_below(longest_piece);
        more = MIN(more, sent.size - given);
        given += more;
        input.size += more;
        for (ClientPacket packet; (packet = packet_read(reader, &input, false)).kind != PACKET_NONE;)
            tell(&story, &packet);
    }
    assert_int_equal(story.size, script->story.size);
    assert_memory_equal(story.data, script->story.data, story.size);
    return reader;
}

static void blocks_are_found_however_the_bytes_come(void **state)
{
    for (u64 seed = 0; seed < 1500; seed++) {
        random_seed(seed);
        Arena *arena = arena_create();
        bool compresses = seed % 4;
        Script script = start_script(arena, compresses);
        for (u32 i = 0; i < 30; i++) {
            Str block = random_block(arena);
            add_packet(&script, "B", i % 3 ? STR("") : STR("table"), compresses ? framed(arena, block) : block);
        }
        add_packet(&script, "L", STR(""), compresses ? framed(arena, STR(LAST_BLOCK)) : STR(LAST_BLOCK));
        assert_is_read(&script, (size_t)1 << random_below(10));
        arena_destroy(arena);
    }
}

static void measure(void *header)
{
    frame_sizes(header);
}

static void a_packet_that_looks_like_a_frame_is_told_by_the_checksum(void **state)
{
    random_seed(1);
    Arena *arena = arena_create();
    Script script = start_script(arena, true);
    for (u32 found = 0; found < 20;) {
        Str block = random_block(arena);
        Buffer packet = { arena };
        buffer_add_str(&packet, STR("\2\0"));
        frames_add(&packet, FRAME_LZ4, block);
        if (!guard(measure, packet.data, &(Error){ 0 }))
            continue;
        add_packet(&script, "B", STR(""), (Str){ packet.data + 2, packet.size - 2 });
        found++;
    }
    assert_is_read(&script, 50);
    arena_destroy(arena);
}

static void a_cancel_after_a_frame_counts_once_nothing_follows(void **state)
{
    random_seed(2);
    Arena *arena = arena_create();
    Script script = start_script(arena, true);
    add_packet(&script, "B", STR(""), framed(arena, random_block(arena)));
    PacketReader *reader = assert_is_read(&script, 50);
    Str cancel = STR("\3");
    assert_int_equal(packet_read(reader, &cancel, false).kind, PACKET_NONE);
    assert_true(packet_reader_is_in_doubt(reader));
    assert_int_equal(packet_read(reader, &cancel, true).kind, PACKET_CANCEL);
    arena_destroy(arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blocks_are_found_however_the_bytes_come),
        cmocka_unit_test(a_packet_that_looks_like_a_frame_is_told_by_the_checksum),
        cmocka_unit_test(a_cancel_after_a_frame_counts_once_nothing_follows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
