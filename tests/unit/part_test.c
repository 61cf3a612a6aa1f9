#include <errno.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "runtime/base/error.h"
#include "runtime/io/io.h"
#include "storage/part/reader.h"
#include "storage/part/writer.h"
#include "tests/unit/random_vectors.h"

#include <setjmp.h>
#include <signal.h>
#include <sys/resource.h>

#include <cmocka.h>

#define COLUMNS 4

static char folder[] = "/tmp/stoa-part-test-XXXXXX";

/* A block, and the part that it is written to. Its first two columns stand for the key. */
typedef struct {
    Arena *arena;
    PartColumn columns[COLUMNS];
    PartOptions options;
    Block block;
    PartSummary summary;
} Sample;

static void remove_file(void *path)
{
    unlink(path);
}

static const char *new_path(Arena *arena)
{
    static u32 files;
    const char *path = str_format(arena, "%s/%u.part", folder, ++files).data;
    arena_defer(arena, remove_file, (void *)path);
    return path;
}

static Sample *random_sample(Arena *arena, u32 rows, bool in_file)
{
    Sample *sample = ARENA_NEW(arena, Sample, arena, .block = block_new(arena, COLUMNS, rows));
    for (u32 i = 0; i < COLUMNS; i++) {
        const Type *type = i == 2 ? type_of(TYPE_STRING) : random_type(arena);
        sample->columns[i] = (PartColumn){ 90 - 7 * i, type, str_format(arena, "c%u", i) };
        sample->block.columns[i] = random_vector(arena, type, rows);
    }
    sample->options = (PartOptions){ sample->columns, COLUMNS, in_file ? new_path(arena) : NULL, .skip_sync = true };
    return sample;
}

static void write_sample(void *context)
{
    Sample *sample = context;
    PartWriter *writer = part_writer_start(sample->arena, &sample->options);
    part_writer_add(writer, &sample->block, &(Block){ sample->block.rows, 2, sample->block.columns });
    sample->summary = part_writer_finish(writer);
}

static Part *open_sample(const Sample *sample)
{
    return sample->summary.bytes.data ? part_open_bytes(sample->arena, sample->summary.bytes, "sample")
                                      : part_open(sample->arena, sample->options.path);
}

static void check_segment(const Sample *sample, Part *part, u32 column, u32 index)
{
    Arena *arena = sample->arena;
    const PartColumn *described = &sample->columns[column];
    PartSegment segment = part_segments(part)[index];
    const Vector *expected = vector_slice(arena, sample->block.columns[column], segment.first_row, segment.rows);
    part_read_ahead(part, described, index, false);
    assert_rows_equal(part_read(arena, part, described, index, NULL, 0), expected, NULL, segment.rows);
    u32 count;
    const u32 *rows = random_rows(arena, segment.rows, &count);
    assert_rows_equal(part_read(arena, part, described, index, rows, count), expected, rows, count);
    bool has_nulls;
    const Vector *bounds = part_bounds(arena, part, described, index, &has_nulls);
    assert_within_bounds(expected, bounds, has_nulls);
    assert_true(bounds || has_nulls || !layout_is_native_integer(described->type->layout));
}

static void check_sample(void *context)
{
    const Sample *sample = context;
    Part *part = open_sample(sample);
    assert_int_equal(part_rows(part), sample->block.rows);
    assert_false(part_has_segment(part, 1, 0));
    u32 granules = part_granule_count(part);
    u32 *key_rows = ARENA_ARRAY(sample->arena, u32, granules + 1);
    for (u32 index = 0; index < part_segment_count(part); index++) {
        PartSegment segment = part_segments(part)[index];
        for (u32 i = 0; i < segment.granule_count; i++)
            key_rows[segment.first_granule + i] = segment.first_row + i * segment.granule_rows;
        for (u32 column = 0; column < COLUMNS; column++)
            check_segment(sample, part, column, index);
    }
    key_rows[granules] = sample->block.rows - 1;
    const Type *key_types[] = { sample->columns[0].type, sample->columns[1].type };
    Block keys = part_index(sample->arena, part, key_types, 2);
    for (u32 i = 0; i < 2; i++)
        assert_rows_equal(keys.columns[i], sample->block.columns[i], key_rows, granules + 1);
}

static void parts_give_back_their_rows_bounds_and_keys(void **state)
{
    for (u64 seed = 1; seed <= 90; seed++) {
        random_seed(seed);
        io_use_plain_calls(seed % 5 == 0);
        Sample *sample = random_sample(*state, seed % 30 ? 1 + random_below(seed % 4 ? 3000 : 2) : 140000, seed % 7);
        sample->options.granule_rows = seed % 4 == 2 ? 100 : 0;
        sample->options.memory_limit_bytes = seed % 2 * 20000;
        write_sample(sample);
        assert_int_equal(!sample->summary.bytes.data,
                         sample->options.path && sample->summary.size_bytes > sample->options.memory_limit_bytes);
        check_sample(sample);
        arena_reset(*state);
    }
}

static void wide_rows_get_small_granules(void **state)
{
    Arena *arena = *state;
    random_seed(1);
    Sample *sample = random_sample(arena, 1000, false);
    sample->block.columns[2] = vector_repeat(arena, vector_of_str(arena, str_format(arena, "%100000d", 1)), 0, 1000);
    write_sample(sample);
    const PartSegment *segments = part_segments(open_sample(sample));
    assert_int_equal(segments[0].granule_rows, 64);
    assert_int_equal(segments[0].rows, 512);
}

static void every_damaged_byte_is_noticed(void **state)
{
    for (u64 seed = 1; seed <= 12; seed++) {
        random_seed(seed);
        Sample *sample = random_sample(*state, seed * seed * 2 - 1, false);
        write_sample(sample);
        Str whole = sample->summary.bytes;
        for (size_t at = whole.size; at-- > 0; at -= MIN(at, (whole.size - at) / 200)) {
            sample->arena = arena_child(*state);
            char *bytes = arena_copy(sample->arena, whole.data, whole.size);
            bytes[at] ^= 1 << random_below(8);
            sample->summary.bytes = (Str){ bytes, random_below(8) ? whole.size : at };
            Error error;
            assert_false(guard(check_sample, sample, &error));
            assert_non_null(strstr(error.message, "part sample"));
            arena_destroy(sample->arena);
        }
        arena_reset(*state);
    }
}

static void any_operation_may_fail(void **state)
{
    random_seed(3);
    Sample *sample = random_sample(*state, 3000, true);
    Error error;
    u64 nth = 1;
    for (io_inject_fault(nth, ENOSPC); !guard(write_sample, sample, &error); io_inject_fault(++nth, ENOSPC)) {
        assert_int_equal(error.code, NOT_ENOUGH_SPACE);
        sample->options.path = new_path(*state);
    }
    assert_true(nth > 2);
    for (nth = 1;; nth++) {
        sample->arena = arena_child(*state);
        io_inject_fault(nth, EIO);
        bool passed = guard(check_sample, sample, &error);
        io_inject_fault(0, 0);
        arena_destroy(sample->arena);
        part_cache_clear();
        if (passed)
            break;
        assert_non_null(strstr(error.message, sample->options.path));
    }
    assert_true(nth > 4);
}

static void a_query_may_hold_more_parts_than_descriptors(void **state)
{
    Sample *samples[300];
    for (size_t i = 0; i < COUNT_OF(samples); i++) {
        random_seed(i);
        samples[i] = random_sample(*state, 40, true);
        write_sample(samples[i]);
        assert_ptr_equal(open_sample(samples[i]), open_sample(samples[i]));
    }
    part_cache_clear();
    for (size_t i = 0; i < COUNT_OF(samples); i++)
        check_sample(samples[i]);
    arena_reset(*state);
}

static void a_forked_child_has_its_own_ring_and_panics_if_a_sync_fails(void **state)
{
    io_use_plain_calls(false);
    IoFile file = io_create(*state, new_path(*state));
    io_write(file, "ab", 2, 0);
    io_sync(file);
    io_sync_folder(folder);
    pid_t child = fork();
    if (child == 0) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 });
        close(STDERR_FILENO);
        io_write(file, "c", 1, 2);
        io_inject_fault(1, EIO);
        io_sync(file);
        _exit(0);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT);
    char text[3];
    io_read(file, text, sizeof text, 0);
    assert_memory_equal(text, "abc", sizeof text);
}

static int set_up(void **state)
{
    *state = arena_create();
    return !mkdtemp(folder);
}

static int tear_down(void **state)
{
    arena_destroy(*state);
    part_cache_clear();
    return rmdir(folder);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(parts_give_back_their_rows_bounds_and_keys),
        cmocka_unit_test(wide_rows_get_small_granules),
        cmocka_unit_test(every_damaged_byte_is_noticed),
        cmocka_unit_test(any_operation_may_fail),
        cmocka_unit_test(a_query_may_hold_more_parts_than_descriptors),
        cmocka_unit_test(a_forked_child_has_its_own_ring_and_panics_if_a_sync_fails),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
