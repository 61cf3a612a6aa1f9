/* Native and RowBinary give back any vector, however their bytes arrive, and refuse damaged ones. */
#include <setjmp.h>
#include <stdarg.h>

#include "sql/formats/binary/scanner.h"
#include "tests/unit/random_vectors.h"

#include <cmocka.h>

#define ROUNDS 600

static const RowLimits no_limits = { UINT64_MAX, UINT64_MAX };

typedef struct {
    Arena *arena;
    const Coding *coding;
    const Vector *vector;
    Str bytes;
} Sample;

static Sample sample_of(u64 seed, bool is_native)
{
    random_seed(seed);
    Arena *arena = arena_create();
    const Type *type = random_type(arena);
    const Vector *vector = random_vector(arena, type, 1 + random_below(seed % 10 ? 40 : 700));
    if (type_is_scalar(type) && !random_below(3))
        type = type_with_flags(arena, type, type->nullable, true);
    const Coding *coding = coding_of(arena, type, is_native);
    Buffer out = { arena };
    if (is_native) {
        coding_write_prefix(coding, &out);
        coding_write(coding, arena, &out, vector);
    }
    for (u32 row = 0; !is_native && row < vector->rows; row++)
        coding_write_row(coding, &out, vector, row);
    return (Sample){ arena, coding, vector, buffer_finish(&out) };
}

static Cursor cursor_of(Str bytes)
{
    return cursor_over(bytes, CANNOT_READ_ALL_DATA, "The sample");
}

static void read_native(void *data)
{
    Sample *sample = data;
    Cursor cursor = cursor_of(sample->bytes);
    assert_true(coding_take_prefix(sample->coding, &(PrefixReader){ .cursor = &cursor }));
    sample->vector = coding_read(sample->coding, sample->arena, &cursor, sample->vector->rows);
    sample->bytes.size -= cursor_left(&cursor);
}

/* Where the column ends, if its bytes come a few at a time; 0 if it does not. */
static size_t scanned_size(const Sample *sample)
{
    Scanner *scanner = scanner_create(sample->arena, 0);
    scanner_expect_column(scanner, str_of(type_name(sample->arena, sample->coding->type)), sample->vector->rows);
    const u8 *start = (const u8 *)sample->bytes.data;
    Cursor cursor = cursor_of(str_slice(sample->bytes, 0, 0));
    while (!scanner_run(scanner, &cursor)) {
        size_t left = start + sample->bytes.size - cursor.end, more = 1 + random_below(30);
        if (!left)
            return 0;
        cursor.end += MIN(left, more);
    }
    return cursor.at - start;
}

static void native_gives_back_what_was_written(void **state)
{
    for (u64 seed = 0; seed < ROUNDS; seed++) {
        Sample written = sample_of(seed, true), read = written;
        read_native(&read);
        assert_rows_equal(read.vector, written.vector, NULL, written.vector->rows);
        assert_int_equal(read.bytes.size, written.bytes.size);
        assert_int_equal(scanned_size(&written), written.bytes.size);
        arena_destroy(written.arena);
    }
}

static void damaged_native_is_refused_or_ends_where_the_scanner_says(void **state)
{
    u32 refused = 0;
    for (u64 seed = 0; seed < ROUNDS; seed++) {
        Sample damaged = sample_of(seed, true);
        ((char *)damaged.bytes.data)[random_below(damaged.bytes.size)] = (char)random_below(256);
        Sample read = damaged;
        Error error;
        if (guard(read_native, &read, &error)) {
            assert_int_equal(scanned_size(&damaged), read.bytes.size);
            vector_copy(read.arena, read.vector);
        } else {
            assert_int_not_equal(error.code, MEMORY_LIMIT_EXCEEDED);
            refused++;
        }
        arena_destroy(damaged.arena);
    }
    assert_in_range(refused, 1, ROUNDS - 1);
}

static void row_binary_gives_back_what_was_written_and_knows_a_row_that_is_cut_short(void **state)
{
    for (u64 seed = 0; seed < ROUNDS; seed++) {
        Sample sample = sample_of(seed, false);
        Builder builder = builder_start(sample.arena, sample.coding->type, 0);
        for (Cursor cursor = cursor_of(sample.bytes); cursor_left(&cursor);) {
            Cursor skipped = cursor, short_row = cursor;
            assert_true(coding_skip_row(sample.coding, &skipped, &no_limits));
            short_row.end = cursor.at + random_below(skipped.at - cursor.at);
            assert_false(coding_skip_row(sample.coding, &short_row, &no_limits));
            coding_read_row(sample.coding, &builder, &cursor);
            assert_ptr_equal(cursor.at, skipped.at);
        }
        assert_rows_equal(builder_finish(&builder), sample.vector, NULL, sample.vector->rows);
        arena_destroy(sample.arena);
    }
}

static Str native_bytes(Arena *arena, const Vector *vector)
{
    Buffer out = { arena };
    coding_write(coding_of(arena, vector->type, true), arena, &out, vector);
    return buffer_finish(&out);
}

static void values_that_no_row_shows_are_not_sent(void **state)
{
    Arena *arena = arena_create();
    Str strings[] = { str_copy(arena, STR("shown")), str_copy(arena, STR("hidden")) };
    const Type *words = type_with_flags(arena, type_of(TYPE_STRING), false, true);
    const Vector *vectors[] = {
        vector_dictionary(arena, vector_over(arena, words, strings, NULL, 2), (const u32[]){ 0, 0, 0 }, 3),
        vector_over(arena, type_nullable(arena, type_of(TYPE_STRING)), strings, (const u8[]){ 0, 1 }, 2),
        vector_over(arena, type_nullable(arena, type_of(TYPE_UINT64)), arena_copy(arena, "shown...hidden..", 16),
                    (const u8[]){ 0, 1 }, 2),
    };
    for (size_t i = 0; i < COUNT_OF(vectors); i++) {
        Str bytes = native_bytes(arena, vectors[i]);
        assert_non_null(memmem(bytes.data, bytes.size, "shown", 5));
        assert_null(memmem(bytes.data, bytes.size, "hidden", 6));
    }
    arena_destroy(arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(native_gives_back_what_was_written),
        cmocka_unit_test(damaged_native_is_refused_or_ends_where_the_scanner_says),
        cmocka_unit_test(row_binary_gives_back_what_was_written_and_knows_a_row_that_is_cut_short),
        cmocka_unit_test(values_that_no_row_shows_are_not_sent),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
