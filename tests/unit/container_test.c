/* What holds for Parquet, Arrow and Avro alike, and the hostile headers of the last two. */
#include <setjmp.h>
#include <snappy-c.h>
#include <stdarg.h>

#include "sql/formats/arrow/schema.h"
#include "sql/formats/avro/schema.h"
#include "sql/formats/container/packer.h"
#include "sql/formats/container/values.h"
#include "tests/unit/format_rig.h"

#include <cmocka.h>

#define PARQUET_METHOD "output_format_parquet_row_group_size=300,output_format_parquet_compression_method="
#define ARROW_METHOD "output_format_arrow_compression_method="
#define ARROW_DICTIONARIES "output_format_arrow_low_cardinality_as_dictionary=1"
#define AVRO_CODEC "output_format_avro_sync_interval=2000,output_format_avro_codec="
#define MARKER "0123456789abcdef"

typedef struct {
    const char *format;
    const char *settings;
} Style;

static void every_codec_gives_back_what_was_written(void **state)
{
    static const Style styles[] = {
        { "Parquet", PARQUET_METHOD "none" },
        { "Parquet", PARQUET_METHOD "snappy" },
        { "Parquet", PARQUET_METHOD "gzip" },
        { "Parquet", PARQUET_METHOD "lz4" },
        { "Parquet", PARQUET_METHOD "zstd" },
        { "Parquet", PARQUET_METHOD "brotli" },
        { "Arrow", ARROW_METHOD "none" },
        { "Arrow", ARROW_METHOD "zstd," ARROW_DICTIONARIES },
        { "ArrowStream", ARROW_METHOD "lz4_frame" },
        { "ArrowStream", ARROW_METHOD "none," ARROW_DICTIONARIES },
        { "Avro", AVRO_CODEC "null" },
        { "Avro", AVRO_CODEC "deflate" },
        { "Avro", AVRO_CODEC "snappy" },
        { "Avro", AVRO_CODEC "zstd" },
    };
    for (u32 i = 0; i < 3 * COUNT_OF(styles); i++) {
        Style style = styles[i % COUNT_OF(styles)];
        SampleTable table = sample_table(*state, 1 + random_below(700), (u64)1 << random_below(12));
        Str file = rig_write(*state, style.format, &table, 1 + random_below(400), style.settings);
        assert_reads_as(*state, style.format, file, &table, strcmp(style.format, "Avro") != 0);
    }
}

/* It outgrows its dictionaries, waits on disk, and is read by tasks that start inside pages and blocks. */
static void a_large_request_reads_in_pieces(void **state)
{
    static const Style styles[] = {
        { "Parquet", "output_format_parquet_compression_method=none" },
        { "ArrowStream", ARROW_METHOD "none" },
        { "Avro", AVRO_CODEC "null" },
    };
    SampleTable table = sample_table(*state, 150000, 45000);
    for (u32 i = 0; i < COUNT_OF(styles); i++) {
        Arena *arena = arena_child(*state);
        Str file = rig_write(arena, styles[i].format, &table, BLOCK_ROWS, styles[i].settings);
        assert_true(file.size > 8 * MIB);
        assert_reads_as(arena, styles[i].format, file, &table, false);
        arena_destroy(arena);
    }
}

static void damage_is_an_error_that_names_its_place_or_is_harmless(void **state)
{
    static const Style styles[] = {
        { "Parquet", PARQUET_METHOD "snappy" },
        { "Arrow", ARROW_METHOD "none," ARROW_DICTIONARIES },
        { "ArrowStream", ARROW_METHOD "lz4_frame" },
        { "Avro", AVRO_CODEC "null" },
    };
    SampleTable table = sample_table(*state, 30, 20);
    const u32 trials = 800;
    for (const Style *style = styles; style < styles + COUNT_OF(styles); style++) {
        Str file = rig_write(*state, style->format, &table, 20, style->settings);
        char *bytes = arena_alloc(*state, file.size);
        u32 refusals = 0;
        for (u32 trial = 0; trial < trials; trial++) {
            memcpy(bytes, file.data, file.size);
            for (u64 flips = 1 + random_below(3); flips; flips--)
                bytes[random_below(file.size)] ^= (char)(1 + random_below(255));
            refusals += is_refused(*state, style->format, (Str){ bytes, file.size }, "the request");
        }
        assert_true(refusals > trials / 4);
        /* A stream, and Avro, may end between two batches. */
        refusals = 0;
        for (size_t size = 1; size < file.size; size += 98)
            refusals += !is_refused(*state, style->format, str_slice(file, 0, size), "the request");
        assert_in_range(refusals, 0, strcmp(style->format, "Avro") == 0);
    }
}

/* A stream whose one column is `depth` structs, each with `width` children that are all one table. */
static Str nested_arrow_stream(Arena *arena, u32 depth, u32 width)
{
    Buffer header = { arena };
    size_t root = flat_put_root(&header);
    size_t message = FLAT_PUT_TABLE(&header, root, ARROW_VERSION_5, HOLDS_SCHEMA, FLAT_LINK);
    size_t link =
        flat_link_of(FLAT_PUT_TABLE(&header, flat_link_of(message, MESSAGE_HEADER), 0, FLAT_LINK), SCHEMA_FIELDS);
    for (u32 level = 0; level < depth; level++) {
        size_t items = flat_put_list(&header, link, NULL, width, sizeof(u32));
        size_t field =
            FLAT_PUT_TABLE(&header, items, FLAT_ABSENT, 0, ARROW_STRUCT, FLAT_ABSENT, FLAT_ABSENT, FLAT_LINK);
        for (size_t item = items; item < items + width * sizeof(u32); item += sizeof(u32))
            memcpy(header.data + item, &(u32){ field - item }, sizeof(u32));
        link = flat_link_of(field, FIELD_CHILDREN);
    }
    flat_put_list(&header, link, NULL, 0, sizeof(u32));
    Buffer stream = { arena };
    buffer_add(&stream, (u32[]){ ARROW_CONTINUATION, header.size }, 2 * sizeof(u32));
    buffer_add(&stream, header.data, header.size);
    return buffer_finish(&stream);
}

static void absurd_arrow_schemas_are_refused(void **state)
{
    assert_false(is_refused(*state, "ArrowStream", nested_arrow_stream(*state, 50, 1), ""));
    assert_true(is_refused(*state, "ArrowStream", nested_arrow_stream(*state, 20000, 1), "nested more than"));
    assert_true(is_refused(*state, "ArrowStream", nested_arrow_stream(*state, 60, 2), "too many fields"));
}

static void add_avro_bytes(Buffer *out, Str bytes)
{
    buffer_add_varint(out, zigzag_from_signed((i64)bytes.size));
    buffer_add_str(out, bytes);
}

/* One field and one block. */
static Str avro_file(Arena *arena, const char *type, const char *codec, i64 rows, Str block)
{
    Buffer out = { arena };
    buffer_add_text(&out, AVRO_MAGIC "\x04");
    add_avro_bytes(&out, STR("avro.schema"));
    add_avro_bytes(
        &out,
        str_format(arena, "{\"type\":\"record\",\"name\":\"r\",\"fields\":[{\"name\":\"a\",\"type\":%s}]}", type));
    add_avro_bytes(&out, STR("avro.codec"));
    add_avro_bytes(&out, str_of(codec));
    buffer_add_str(&out, STR("\0" MARKER));
    buffer_add_varint(&out, zigzag_from_signed(rows));
    add_avro_bytes(&out, block);
    buffer_add_text(&out, MARKER);
    return buffer_finish(&out);
}

static void absurd_avro_files_are_refused(void **state)
{
    Arena *arena = *state;
    const char *nulls = "{\"type\":\"array\",\"items\":\"null\"}";
    Str huge = STR("\xfe\xff\xff\xff\xff\x0f\0");
    assert_false(is_refused(arena, "Avro", avro_file(arena, nulls, "null", 1, STR("\x06\0")), ""));
    assert_true(is_refused(arena, "Avro", avro_file(arena, nulls, "null", 1, huge), "empty elements"));
    assert_true(is_refused(arena, "Avro", avro_file(arena, "\"string\"", "null", 1, huge), "ends within a value"));
    assert_true(is_refused(arena, "Avro", avro_file(arena, "\"null\"", "null", INT64_MAX, STR("")), "more rows"));
    assert_true(is_refused(arena, "Avro", avro_file(arena, "\"int\"", "snappy", 1, STR("\xff\xff\xff\x7f\0\0\0\0")),
                           "decompress"));
    assert_true(is_refused(arena, "Avro", avro_file(arena, "[\"null\",\"r\"]", "null", 1, STR("\0")), "holds itself"));

    const char *doubling = "{\"type\":\"fixed\",\"name\":\"t0\",\"size\":1}";
    for (u32 level = 1; level < 60; level++)
        doubling = str_format(arena,
                              "{\"type\":\"record\",\"name\":\"t%u\",\"fields\":[{\"name\":\"a\",\"type\":%s},"
                              "{\"name\":\"b\",\"type\":\"t%u\"}]}",
                              level, doubling, level - 1)
                       .data;
    assert_true(is_refused(arena, "Avro", avro_file(arena, doubling, "null", 0, STR("")), "million parts"));
    const char *deep = "\"int\"";
    for (u32 level = 0; level < 200; level++)
        deep = str_format(arena, "{\"type\":\"array\",\"items\":%s}", deep).data;
    assert_true(is_refused(arena, "Avro", avro_file(arena, deep, "null", 0, STR("")), "nested more than"));
}

/* Tasks find their blocks by the marker, so one inside a value must never pass for the end of a block. */
static void an_avro_marker_inside_a_value_is_refused(void **state)
{
    Buffer value = { *state };
    while (value.size < 3 * MIB)
        buffer_add_text(&value, MARKER);
    Buffer block = { *state };
    add_avro_bytes(&block, buffer_finish(&value));
    assert_true(
        is_refused(*state, "Avro", avro_file(*state, "\"bytes\"", "null", 1, buffer_finish(&block)), "own marker"));
}

/* Repeats of every distance and length, between literals of every length. */
static Str repetitive_bytes(Arena *arena)
{
    Buffer out = { arena };
    for (size_t size = 1 + random_below(5000); out.size < size;) {
        for (u64 count = 1 + random_below((u64)1 << random_below(10)); count; count--)
            buffer_add_byte(&out, (char)random_word());
        size_t distance = 1 + random_below((u64)1 << random_below(13)) % out.size;
        for (u64 count = random_below(150); count; count--)
            buffer_add_byte(&out, out.data[out.size - distance]);
    }
    return buffer_finish(&out);
}

static void snappy_decodes_as_its_library_does(void **state)
{
    for (u32 trial = 0; trial < 1000; trial++) {
        Arena *arena = arena_child(*state);
        Packer *packer = packer_create(arena);
        Str bytes = repetitive_bytes(arena);
        Str packed = packer_pack(packer, PACKING_SNAPPY, bytes);
        if (trial % 2 && packed.size > 2)
            ((char *)packed.data)[2 + random_below(packed.size - 2)] = (char)random_word();
        char *theirs = arena_alloc(arena, bytes.size);
        char *ours = arena_alloc(arena, bytes.size);
        bool is_valid = snappy_uncompress(packed.data, packed.size, theirs, &(size_t){ bytes.size }) == SNAPPY_OK;
        assert_true(is_valid || trial % 2);
        assert_int_equal(packer_unpack(packer, PACKING_SNAPPY, packed, ours, bytes.size), is_valid);
        if (is_valid)
            assert_memory_equal(ours, theirs, bytes.size);
        arena_destroy(arena);
    }
}

static void unpacking_stops_at_its_limit(void **state)
{
    static const Packing packings[] = { PACKING_SNAPPY, PACKING_DEFLATE, PACKING_ZSTD };
    Str zeros = { arena_zeroed(*state, MIB, 1), MIB };
    Packer *packer = packer_create(*state);
    for (u32 i = 0; i < COUNT_OF(packings); i++) {
        Str packed = str_copy(*state, packer_pack(packer, packings[i], zeros));
        assert_true(str_equal(packer_unpack_all(packer, *state, packings[i], packed, MIB), zeros));
        assert_null(packer_unpack_all(packer, *state, packings[i], packed, MIB - 1).data);
        assert_null(packer_unpack_all(packer, *state, packings[i], str_slice(packed, 0, packed.size - 1), MIB).data);
    }
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, rig_set_up, rig_tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(every_codec_gives_back_what_was_written),
        TEST(a_large_request_reads_in_pieces),
        TEST(damage_is_an_error_that_names_its_place_or_is_harmless),
        TEST(absurd_arrow_schemas_are_refused),
        TEST(absurd_avro_files_are_refused),
        TEST(an_avro_marker_inside_a_value_is_refused),
        TEST(snappy_decodes_as_its_library_does),
        TEST(unpacking_stops_at_its_limit),
    };
    print_message("# seed %d\n", SEED);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
