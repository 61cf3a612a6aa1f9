#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <zlib.h>

#include "sql/formats/parquet/page.h"
#include "sql/formats/parquet/thrift.h"
#include "sql/formats/parquet/values.h"
#include "tests/unit/format_rig.h"

#include <cmocka.h>

/* Checksums would stop the damage before it reached the decoders, so each page's is made right again. */
static void damage_inside_pages_never_crashes_the_decoders(void **state)
{
    SampleTable table = sample_table(*state, 200, 20);
    Str file = rig_write(*state, "Parquet", &table, BLOCK_ROWS, "output_format_parquet_compression_method=none");
    size_t footer_size = load_u32(file.data + file.size - 8);
    Footer footer = footer_parse(*state, str_slice(file, file.size - 8 - footer_size, footer_size));
    size_t pages_end = footer.groups.items[0].chunks.items[0].page_places.offset;
    u32 refusals = 0;
    for (u32 trial = 0; trial < 600; trial++) {
        Buffer copy = { arena_child(*state) };
        buffer_add_str(&copy, file);
        Cursor cursor = parquet_cursor((Str){ copy.data + PARQUET_MAGIC_SIZE, pages_end - PARQUET_MAGIC_SIZE });
        while (cursor_left(&cursor)) {
            u8 *start = (u8 *)cursor.at;
            PageHeader header = page_header_parse(&cursor);
            u8 *body = (u8 *)cursor_take(&cursor, header.compressed_size);
            if (random_below(12))
                continue;
            body[random_below(header.compressed_size)] ^= 1 + random_below(255);
            header.checksum = packer_checksum((Str){ (const char *)body, header.compressed_size });
            Buffer rewritten = { copy.arena };
            page_header_write(&rewritten, &header);
            memcpy(start, rewritten.data, MIN(rewritten.size, (size_t)(body - start)));
        }
        refusals += is_refused(*state, "Parquet", buffer_finish(&copy), "the request");
        arena_destroy(copy.arena);
    }
    assert_true(refusals > 0);
}

static Str with_footer(Buffer *footer)
{
    Buffer file = { footer->arena };
    buffer_add_text(&file, PARQUET_MAGIC);
    buffer_add_str(&file, buffer_finish(footer));
    buffer_add(&file, &(u32){ footer->size }, sizeof(u32));
    buffer_add_text(&file, PARQUET_MAGIC);
    return buffer_finish(&file);
}

static void absurd_metadata_is_refused(void **state)
{
    Buffer structs = { *state };
    for (u32 depth = 0; depth < 100000; depth++)
        thrift_put_struct(&(ThriftWriter){ &structs }, 9);
    assert_true(is_refused(*state, "Parquet", with_footer(&structs), "nested too deeply"));

    Buffer list = { *state };
    thrift_put_list(&(ThriftWriter){ &list }, 2, THRIFT_STRUCT, INT32_MAX);
    assert_true(is_refused(*state, "Parquet", with_footer(&list), "a list is longer"));

    Footer deep = { 0 };
    for (u32 depth = 0; depth < 2 * DEEPEST_SCHEMA; depth++)
        LIST_ADD(*state, &deep.schema, (SchemaElement){ STR("g"), PHYSICAL_NONE, .child_count = 1 });
    LIST_ADD(*state, &deep.schema, (SchemaElement){ STR("leaf"), PHYSICAL_INT32 });
    Buffer schema = { *state };
    footer_write(*state, &schema, deep);
    assert_true(is_refused(*state, "Parquet", with_footer(&schema), "nested more than"));
}

static void runs_and_packing_round_trip_at_every_width(void **state)
{
    enum { COUNT = 3000 };
    u32 values[COUNT];
    u32 decoded[COUNT];
    for (u32 width = 0; width <= 32; width++) {
        for (u32 i = 0; i < COUNT; i++)
            values[i] = i / 100 % 3 == 1 ? values[i - 1] : random_below((u64)1 << width);
        Buffer bytes = { *state };
        hybrid_write(&bytes, values, COUNT, width);
        HybridDecoder decoder = hybrid_start(buffer_finish(&bytes), width);
        for (u32 done = 0; done < COUNT;) {
            u32 step = 1 + random_below(MIN(150, COUNT - done));
            hybrid_read(&decoder, decoded + done, step);
            done += step;
        }
        assert_memory_equal(values, decoded, sizeof values);
    }
}

/* Blocks of 128 in one miniblock, packed bit by bit. */
static void add_deltas(Buffer *out, const i64 *values, u32 count)
{
    enum { BLOCK = 128 };
    const u64 header[] = { BLOCK, 1, count, zigzag_from_signed(values[0]) };
    for (u32 i = 0; i < COUNT_OF(header); i++)
        buffer_add_varint(out, header[i]);
    for (u32 first = 1; first < count; first += BLOCK) {
        u32 size = MIN(BLOCK, count - first);
        u64 deltas[BLOCK];
        i64 least = INT64_MAX;
        u32 width = 0;
        for (u32 i = 0; i < size; i++) {
            deltas[i] = (u64)values[first + i] - (u64)values[first + i - 1];
            least = MIN(least, (i64)deltas[i]);
        }
        for (u32 i = 0; i < size; i++)
            width = MAX(width, bit_width(deltas[i] - least));
        u8 packed[BLOCK * sizeof(u64)] = { 0 };
        for (u32 bit = 0; bit < size * width; bit++)
            packed[bit / 8] |= ((deltas[bit / width] - least) >> bit % width & 1) << bit % 8;
        buffer_add_varint(out, zigzag_from_signed(least));
        buffer_add_byte(out, (char)width);
        buffer_add(out, packed, BLOCK / 8 * width);
    }
}

typedef struct {
    Arena *arena;
    ParquetNode leaf;
    ParquetEncoding encoding;
    Buffer page;
    u32 count;
    u8 *values;
} Decoding;

static void decode_in_steps(void *data)
{
    Decoding *decoding = data;
    size_t width = decoding->leaf.type->width;
    decoding->values = arena_array(decoding->arena, decoding->count, width);
    ValueDecoder decoder =
        values_start(decoding->arena, &decoding->leaf, decoding->encoding, buffer_finish(&decoding->page));
    for (u32 done = 0; done < decoding->count;) {
        u32 step = 1 + random_below(decoding->count - done);
        values_read(&decoder, decoding->arena, decoding->values + done * width, step);
        done += step;
    }
}

static void decode_with_damage(Decoding *decoding)
{
    for (u32 trial = 0; trial < 8; trial++) {
        decoding->page.data[random_below(MIN(decoding->page.size, 16))] = (char)random_word();
        Error error;
        if (!guard(decode_in_steps, decoding, &error))
            assert_int_equal(error.code, INCORRECT_DATA);
    }
}

static void integers_decode_from_deltas_and_split_streams(void **state)
{
    i64 values[400];
    ParquetNode leaf = { type_of(TYPE_INT64), .element.physical = PHYSICAL_INT64 };
    for (u32 shift = 0; shift < 64; shift++) {
        u32 count = 1 + random_below(COUNT_OF(values));
        for (u32 i = 0; i < count; i++)
            values[i] = (i64)random_word() >> shift;
        Decoding decodings[] = { { *state, leaf, PARQUET_DELTA_INTEGERS, { *state }, count },
                                 { *state, leaf, PARQUET_BYTE_STREAM_SPLIT, { *state }, count } };
        add_deltas(&decodings[0].page, values, count);
        for (u32 i = 0; i < count * sizeof(i64); i++)
            buffer_add_byte(&decodings[1].page, (char)(values[i % count] >> 8 * (i / count)));
        for (u32 i = 0; i < COUNT_OF(decodings); i++) {
            decode_in_steps(&decodings[i]);
            assert_memory_equal(decodings[i].values, values, count * sizeof(i64));
            decode_with_damage(&decodings[i]);
        }
    }
}

static void strings_decode_from_shared_prefixes(void **state)
{
    enum { COUNT = 300 };
    i64 prefixes[COUNT];
    i64 lengths[COUNT];
    Str strings[COUNT];
    Buffer suffixes = { *state };
    Str previous = STR("");
    for (u32 i = 0; i < COUNT; i++) {
        Str suffix = random_below(3) ? str_format(*state, "%u", i) : STR("");
        prefixes[i] = (i64)random_below(previous.size + 1);
        lengths[i] = (i64)suffix.size;
        buffer_add_str(&suffixes, suffix);
        strings[i] = previous = str_format(*state, "%.*s%s", (int)prefixes[i], previous.data, suffix.data);
    }
    Decoding decoding = {
        *state, { type_of(TYPE_STRING), .element.physical = PHYSICAL_BYTES }, PARQUET_DELTA_BYTES, { *state }, COUNT
    };
    add_deltas(&decoding.page, prefixes, COUNT);
    add_deltas(&decoding.page, lengths, COUNT);
    buffer_add_str(&decoding.page, buffer_finish(&suffixes));
    decode_in_steps(&decoding);
    for (u32 i = 0; i < COUNT; i++)
        assert_true(str_equal(((const Str *)decoding.values)[i], strings[i]));
    decode_with_damage(&decoding);
}

static void levels_decode_from_the_oldest_packing(void **state)
{
    Origin origin = { .size = 3, "\x05\x39\x77" };
    PageSource source = { .file = { &origin } };
    PageLocation page = { { PAGE_DATA, 3, 3, .value_count = 8, .definition_encoding = PARQUET_BIT_PACKED } };
    PageContent content = page_load(&source, *state, &page, PACKING_NONE, (Levels){ .definition = 7 });
    u8 levels[8];
    hybrid_read_bytes(&content.definitions, levels, sizeof levels);
    assert_memory_equal(levels, "\0\1\2\3\4\5\6\7", sizeof levels);
}

static void the_page_checksum_is_that_of_zlib(void **state)
{
    u8 bytes[700];
    for (size_t size = 0; size < sizeof bytes; size++) {
        bytes[size] = random_word();
        assert_int_equal(packer_checksum((Str){ (const char *)bytes, size }), crc32(0, bytes, size));
    }
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, rig_set_up, rig_tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(damage_inside_pages_never_crashes_the_decoders),
        TEST(absurd_metadata_is_refused),
        TEST(runs_and_packing_round_trip_at_every_width),
        TEST(integers_decode_from_deltas_and_split_streams),
        TEST(strings_decode_from_shared_prefixes),
        TEST(levels_decode_from_the_oldest_packing),
        TEST(the_page_checksum_is_that_of_zlib),
    };
    print_message("# seed %d\n", SEED);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
