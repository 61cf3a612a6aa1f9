/* ORC's runs and chunks, and files that no writer would make. */
#include <setjmp.h>
#include <stdarg.h>

#include "runtime/column/builder.h"
#include "sql/formats/orc/metadata.h"
#include "sql/formats/orc/runs.h"
#include "tests/unit/format_rig.h"

#include <cmocka.h>

#define METHOD "output_format_orc_compression_method="
#define SMALL_CHUNKS ",output_format_orc_compression_block_size=37"
#define DICTIONARIES ",output_format_orc_dictionary_key_size_threshold=0.3"

/* Without the UUIDs, which ORC lacks. */
static SampleTable orc_table(Arena *arena, u32 rows, u64 distinct)
{
    SampleTable table = sample_table(arena, rows, distinct);
    for (u32 i = 0; i < table.fields.count; i++) {
        if (table.fields.items[i].type->id == TYPE_UUID) {
            table.fields.items[i].type = type_of(TYPE_IPV6);
            table.block.columns[i] = vector_retype(arena, table.block.columns[i], type_of(TYPE_IPV6));
        }
    }
    return table;
}

static void every_codec_gives_back_what_was_written(void **state)
{
    static const char *const styles[] = {
        METHOD "none",
        METHOD "none" DICTIONARIES,
        METHOD "zlib",
        METHOD "snappy" SMALL_CHUNKS,
        METHOD "lz4" SMALL_CHUNKS DICTIONARIES,
        METHOD "zstd" DICTIONARIES,
    };
    for (u32 i = 0; i < 5 * COUNT_OF(styles); i++) {
        SampleTable table = orc_table(*state, 1 + random_below(1500), (u64)1 << random_below(12));
        Str file = rig_write(*state, "ORC", &table, 1 + random_below(700), styles[i % COUNT_OF(styles)]);
        assert_reads_as(*state, "ORC", file, &table, false);
    }
}

static void runs_go_on_from_block_to_block(void **state)
{
    SampleTable table = orc_table(*state, 150000, 45000);
    assert_reads_as(*state, "ORC", rig_write(*state, "ORC", &table, 50001, METHOD "lz4" DICTIONARIES), &table, false);
}

/* Stretches that stay, rise evenly, rise unevenly or jump about, at every width, and may wrap. */
static void integers_of_every_shape_survive(void **state)
{
    Builder builder = builder_start(*state, type_of(TYPE_INT64), 0);
    while (builder.rows < 200000) {
        u64 shape = random_below(4);
        u64 shift = random_below(64);
        u64 value = random_word() >> random_below(64);
        u64 step = shape ? random_word() >> shift : 0;
        for (u64 left = 1 + random_below((u64)2 << random_below(10)); left; left--) {
            builder_add_integer(&builder, value);
            value = shape < 2 ? value + step : (shape == 2 ? value : 0) + (random_word() >> shift);
        }
    }
    const Vector *column = builder_finish(&builder);
    SampleTable table = { { &(Field){ 0, STR("n"), column->type }, 1 }, { column->rows, 1, &column } };
    assert_reads_as(*state, "ORC", rig_write(*state, "ORC", &table, 7777, METHOD "none"), &table, false);
}

static void damage_is_an_error_that_names_its_place_or_is_harmless(void **state)
{
    static const char *const styles[] = { METHOD "none", METHOD "none" DICTIONARIES, METHOD "lz4" };
    SampleTable table = orc_table(*state, 30, 5);
    const u32 trials = 2000;
    for (u32 style = 0; style < COUNT_OF(styles); style++) {
        Str file = rig_write(*state, "ORC", &table, 20, styles[style]);
        char *bytes = arena_alloc(*state, file.size);
        u32 refusals = 0;
        for (u32 trial = 0; trial < trials; trial++) {
            memcpy(bytes, file.data, file.size);
            for (u64 flips = 1 + random_below(3); flips; flips--)
                bytes[random_below(file.size)] ^= (char)(1 + random_below(255));
            refusals += is_refused(*state, "ORC", (Str){ bytes, file.size }, "the request");
        }
        assert_true(refusals > trials / 4);
        for (size_t size = 1; size < file.size; size += 7)
            assert_true(is_refused(*state, "ORC", str_slice(file, 0, size), "the request"));
    }
}

/* One stripe of a field that is `depth` lists around a `kind`. Only the field's own column has streams. */
typedef struct {
    OrcKind kind;
    u32 depth;
    u64 rows;
    Str data;
    Str lengths;
    u32 dictionary_size;
    Packing packing; /* the streams are packed already */
    size_t padding;  /* of the stripe's footer */
} Draft;

static OrcColumns draft_columns(Arena *arena, Draft draft)
{
    OrcColumns columns = { 0 };
    for (u32 i = 0; i <= draft.depth; i++) {
        OrcColumn column = { i ? ORC_LIST : ORC_STRUCT };
        LIST_ADD(arena, &column.children, i + 1);
        if (!i)
            LIST_ADD(arena, &column.names, STR("a"));
        LIST_ADD(arena, &columns, column);
    }
    LIST_ADD(arena, &columns, (OrcColumn){ draft.kind });
    return columns;
}

static Str draft_file(Arena *arena, Draft draft)
{
    OrcTail tail = { { draft.packing, 64 * KIB }, draft_columns(arena, draft), .rows = draft.rows };
    tail.statistics.items = ARENA_ZEROED(arena, OrcStatistics, tail.columns.count);
    Buffer layout = { arena };
    orc_add_stream_place(&layout, 1, STREAM_DATA, draft.data.size);
    orc_add_stream_place(&layout, 1, STREAM_LENGTH, draft.lengths.size);
    for (u32 i = 0; i < tail.columns.count; i++)
        orc_add_encoding(&layout, ORC_HAS_SECOND_RUNS | (i && draft.dictionary_size), draft.dictionary_size);
    Buffer out = { arena };
    buffer_add_text(&out, ORC_MAGIC);
    OrcStripe stripe = { out.size, 0, draft.data.size + draft.lengths.size, .rows = draft.rows };
    buffer_add_str(&out, draft.data);
    buffer_add_str(&out, draft.lengths);
    if (draft.padding)
        buffer_add(&layout, arena_zeroed(arena, draft.padding, 1), draft.padding);
    Packer *packer = packer_create(arena);
    orc_add_chunks(&out, packer, tail.codec, buffer_finish(&layout));
    stripe.footer_size = out.size - stripe.offset - stripe.data_size;
    LIST_ADD(arena, &tail.stripes, stripe);
    buffer_add_str(&out, orc_write_tail(arena, packer, &tail, STR("")));
    return buffer_finish(&out);
}

static Str one_length(Arena *arena, i64 length)
{
    Buffer out = { arena };
    orc_add_integer_runs(&out, &length, 1, false);
    return buffer_finish(&out);
}

static void assert_refused(Arena *arena, Draft draft, const char *cause)
{
    assert_true(is_refused(arena, "ORC", draft_file(arena, draft), cause));
}

static void absurd_sizes_are_refused(void **state)
{
    Arena *arena = *state;
    assert_false(
        is_refused(arena, "ORC", draft_file(arena, (Draft){ ORC_STRING, 0, 1, STR("ab"), one_length(arena, 2) }), ""));
    assert_refused(arena, (Draft){ ORC_STRING, 0, 1, STR("ab"), one_length(arena, 1 << 29) }, "ends too early");
    assert_refused(arena, (Draft){ ORC_STRING, 0, 1, STR("ab"), one_length(arena, -1) }, "1 GiB");
    assert_refused(arena, (Draft){ ORC_STRING, 0, 1, .dictionary_size = 1 << 25 }, "too many entries");
    assert_refused(arena, (Draft){ ORC_STRING, 0, 1, one_length(arena, 1), one_length(arena, 0), 1 },
                   "outside its dictionary");
    assert_refused(arena, (Draft){ ORC_LONG, 1, 1, .lengths = one_length(arena, INT64_MAX) }, "list elements");
    assert_refused(arena, (Draft){ ORC_LONG, 1, 1, .lengths = one_length(arena, 1 << 26) }, "ends too early");
    assert_refused(arena, (Draft){ ORC_LONG, 0, UINT32_MAX }, "ends too early");
    assert_refused(arena, (Draft){ ORC_LONG, 0, UINT64_MAX }, "rows or more");
}

static void absurd_schemas_are_refused(void **state)
{
    assert_false(is_refused(*state, "ORC", draft_file(*state, (Draft){ ORC_LONG, 50 }), ""));
    assert_refused(*state, (Draft){ ORC_LONG, 20000 }, "nested more than");
    assert_refused(*state, (Draft){ ORC_MAP }, "wrong number of parts");
    assert_refused(*state, (Draft){ ORC_UNKNOWN }, "does not know");
}

static void compression_bombs_are_refused(void **state)
{
    static const Packing packings[] = { PACKING_DEFLATE, PACKING_SNAPPY, PACKING_LZ4, PACKING_ZSTD };
    Str zeros = { arena_zeroed(*state, MIB, 1), MIB };
    for (u32 i = 0; i < COUNT_OF(packings); i++) {
        Buffer chunk = { *state };
        orc_add_chunks(&chunk, packer_create(*state), (OrcCodec){ packings[i], MIB }, zeros);
        assert_refused(*state, (Draft){ ORC_DOUBLE, 0, 1, buffer_finish(&chunk), .packing = packings[i] },
                       "does not decompress");
    }
    assert_refused(*state, (Draft){ ORC_LONG, 0, 1, .packing = PACKING_ZSTD, 65 * MIB }, "over 64 MiB");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, rig_set_up, rig_tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(every_codec_gives_back_what_was_written),
        TEST(runs_go_on_from_block_to_block),
        TEST(integers_of_every_shape_survive),
        TEST(damage_is_an_error_that_names_its_place_or_is_harmless),
        TEST(absurd_sizes_are_refused),
        TEST(absurd_schemas_are_refused),
        TEST(compression_bombs_are_refused),
    };
    print_message("# seed %d\n", SEED);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
