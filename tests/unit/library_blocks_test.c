/* libstoa's decoder of blocks, fed from memory in place of a connection. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include "tools/libstoa/connection.h"

#include <cmocka.h>

#define SEED 7
#define TRIALS 5000

/* Two rows: [(1, 'one')], [(NULL, 'one'), (3, '')]. */
static const char sample[] = "\1\2\1c\x3d"
                             "Array(Tuple(n Nullable(Int8), `s\\`` LowCardinality(String))) "
                             "\1\0\0\0\0\0\0\0"                 /* the dictionary's version */
                             "\1\0\0\0\0\0\0\0\3\0\0\0\0\0\0\0" /* ends */
                             "\0\1\0\1\0\3"                     /* nulls, numbers */
                             "\0\6\0\0\0\0\0\0\2\0\0\0\0\0\0\0\0\3one\3\0\0\0\0\0\0\0\1\1\0";

static StoaConnection fake;
static Str unread;
static unsigned seed = SEED;

/* A damaged size may ask for gigabytes, which a sanitizer is slow to give. The linker sends malloc() here. */
void *real_malloc(size_t size) __asm__("__real_malloc");
void *small_malloc(size_t size) __asm__("__wrap_malloc");

void *small_malloc(size_t size)
{
    return size > MIB ? NULL : real_malloc(size);
}

StoaStep stoa_read(StoaConnection *connection, StoaBytes *bytes)
{
    size_t size = 1 + rand_r(&seed) % 20;
    *bytes = (StoaBytes){ unread.data, MIN(size, unread.size) };
    unread = str_slice(unread, bytes->size, unread.size - bytes->size);
    return bytes->size ? STOA_MORE : STOA_DONE;
}

bool connection_refuse(StoaConnection *connection, ErrorCode code, const char *format, ...)
{
    connection->status.error.code = code;
    return false;
}

static StoaStep decode(const char *bytes, size_t size, StoaBlock *block)
{
    unread = (Str){ bytes, size };
    pool_free(&fake.block);
    fake.undecoded = (StoaBytes){ 0 };
    fake.status = (StoaStatus){ .format = STOA_BLOCKS };
    return stoa_read_block(&fake, block);
}

static void a_block_is_the_same_however_it_is_cut(void **state)
{
    for (int trial = 0; trial < 100; trial++) {
        StoaBlock block;
        assert_int_equal(decode(sample, sizeof sample - 1, &block), STOA_MORE);
        const StoaColumn *fields = block.columns->children->children;
        assert_memory_equal(fields[0].nulls, "\0\1\0", 3);
        assert_string_equal(fields[1].name, "s`");
        const StoaBytes *strings = fields[1].values;
        assert_int_equal(strings[1].size, 3);
        assert_memory_equal(strings[1].data, "one", 3);
        assert_int_equal(strings[2].size, 0);
        assert_int_equal(stoa_read_block(&fake, &block), STOA_DONE);
    }
}

static void a_block_that_is_cut_short_is_an_error(void **state)
{
    for (size_t size = 1; size < sizeof sample - 1; size++)
        assert_int_equal(decode(sample, size, &(StoaBlock){ 0 }), STOA_FAILED);
}

/* Touches all that a caller could. */
static void check_column(const StoaColumn *column)
{
    for (size_t row = 0; row < column->rows && column->layout == STOA_STRING; row++) {
        StoaBytes string = ((const StoaBytes *)column->values)[row];
        assert_true(strnlen(string.data, string.size) <= sizeof sample);
    }
    for (size_t row = 0; row < column->rows && column->layout == STOA_ARRAY; row++)
        assert_true(((const u64 *)column->values)[row] <= column->children->rows);
    for (size_t i = 0; i < column->child_count; i++)
        check_column(&column->children[i]);
}

static void damaged_bytes_give_an_error_or_a_sound_block(void **state)
{
    for (int trial = 0; trial < TRIALS; trial++) {
        char damaged[sizeof sample];
        memcpy(damaged, sample, sizeof sample);
        for (int changes = 1 + rand_r(&seed) % 3; changes--;)
            damaged[rand_r(&seed) % sizeof sample] = sample[rand_r(&seed) % sizeof sample];
        StoaBlock block;
        if (decode(damaged, sizeof sample - 1, &block) == STOA_FAILED)
            assert_int_not_equal(fake.status.error.code, 0);
        for (size_t i = 0; i < block.column_count; i++)
            check_column(&block.columns[i]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_block_is_the_same_however_it_is_cut),
        cmocka_unit_test(a_block_that_is_cut_short_is_an_error),
        cmocka_unit_test(damaged_bytes_give_an_error_or_a_sound_block),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
