/* What SQL cannot show of the catalog: conflicts, settling, the deletion of files, and starting again. */
#include <fcntl.h>
#include <ftw.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/base/clock.h"
#include "runtime/base/hash.h"
#include "storage/catalog/folder.h"
#include "storage/catalog/reader.h"
#include "storage/catalog/writer.h"

#include <cmocka.h>

#define DATABASE STR(DEFAULT_DATABASE)

static Arena *arena;
static Arena *server; /* ends when the server stops */
static const char *folder;
static CatalogWriter *writer;
static CatalogReader *reader;
static u64 next_transaction;

static void start_server(void *unused)
{
    arena_reset(server);
    next_transaction = catalog_recover(folder, CATALOG_SCRATCH);
    writer = catalog_writer_open(server, folder, CATALOG_SCRATCH);
    reader = catalog_reader_open(server, folder);
}

static void restart_writer(void)
{
    arena_reset(server);
    writer = catalog_writer_open(server, folder, CATALOG_SCRATCH);
    reader = catalog_reader_open(server, folder);
}

static Change begin(void)
{
    return (Change){ arena, next_transaction++, clock_now_ns() };
}

static ErrorCode commit(const Change *change)
{
    Str bytes = change_encode(arena, change);
    Error error;
    catalog_writer_commit(writer, &bytes, &error, 1);
    return error.code;
}

static void change_table(OperationKind kind, const char *name, bool transient)
{
    Change change = begin();
    change_add(&change, (Operation){ kind, .transient = transient, .database = DATABASE, .name = str_of(name),
                                     .number = STOPPED_MERGES });
    assert_int_equal(commit(&change), ERROR_NONE);
}

static CatalogTable *table(const char *name)
{
    return catalog_find_table(reader, arena, DATABASE, str_of(name), WITH_PARTS);
}

static CatalogPart part_of(PartPiece piece)
{
    piece.bytes = piece.contents.size;
    return (
        CatalogPart){ .partition = STR("all"), .rows = 1, .pieces = { arena_copy(arena, &piece, sizeof piece), 1 } };
}

static CatalogPart write_file(const Change *change, u64 number)
{
    CatalogPart part = part_of((PartPiece){ .file = { change->transaction, number } });
    int file = open(folder_part_path(arena, folder, part.pieces.items->file), O_WRONLY | O_CREAT | O_EXCL, S_IRUSR);
    assert_true(file >= 0);
    close(file);
    return part;
}

/* A change that adds one part, whose file has been written. */
static Change prepare_insert(const char *name)
{
    Change change = begin();
    CatalogPart part = write_file(&change, 0);
    change_add_part(&change, table(name), &part);
    return change;
}

static void insert(const char *name)
{
    Change change = prepare_insert(name);
    assert_int_equal(commit(&change), ERROR_NONE);
}

static Change prepare_merge(const CatalogTable *seen, u32 first, u32 count)
{
    Change change = begin();
    CatalogPart merged = write_file(&change, 0);
    change_replace_parts(&change, seen, seen->parts.items + first, count, &merged);
    return change;
}

static u32 file_count(void)
{
    return folder_list_parts(arena, folder).count;
}

static int set_up(void **state)
{
    arena = arena_create();
    server = arena_child(arena);
    const char *temporary = getenv("TMPDIR");
    folder = mkdtemp((char *)str_format(arena, "%s/stoa-catalog-XXXXXX", temporary ? temporary : "/tmp").data);
    assert_non_null(folder);
    start_server(NULL);
    change_table(CHANGE_CREATE_TABLE, "t", false);
    return 0;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    return remove(path);
}

static int tear_down(void **state)
{
    arena_reset(server);
    int result = nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    arena_destroy(arena);
    return result;
}

static void a_refused_change_is_undone_whole_and_spares_its_batch(void **state)
{
    Change changes[] = { prepare_insert("t"), prepare_insert("t"), prepare_insert("t") };
    change_add(&changes[1], (Operation){ CHANGE_CREATE_TABLE, .database = DATABASE, .name = STR("t") });
    Str bytes[] = { change_encode(arena, &changes[0]), change_encode(arena, &changes[1]), STR("\x01\x01\x07"),
                    change_encode(arena, &changes[2]) };
    Error errors[COUNT_OF(bytes)];
    catalog_writer_commit(writer, bytes, errors, COUNT_OF(bytes));

    assert_int_equal(errors[0].code, ERROR_NONE);
    assert_int_equal(errors[1].code, TABLE_ALREADY_EXISTS);
    assert_int_equal(errors[2].code, CORRUPTED_DATA);
    assert_int_equal(errors[3].code, ERROR_NONE);
    CatalogParts parts = table("t")->parts;
    assert_int_equal(parts.count, 2);
    assert_string_equal(catalog_part_name(arena, &parts.items[1]).data, "all_2_2_0");
    assert_int_equal(parts.items[1].pieces.items->file.transaction, changes[2].transaction);
}

static void only_one_of_two_merges_of_a_part_commits(void **state)
{
    for (int i = 0; i < 3; i++)
        insert("t");
    Change first = prepare_merge(table("t"), 1, 2), second = prepare_merge(table("t"), 0, 2);
    assert_int_equal(commit(&first), ERROR_NONE);
    assert_int_equal(commit(&second), CHANGE_CONFLICT);
    CatalogParts parts = table("t")->parts;
    assert_int_equal(parts.count, 2);
    assert_string_equal(catalog_part_name(arena, &parts.items[0]).data, "all_1_1_0");
    assert_string_equal(catalog_part_name(arena, &parts.items[1]).data, "all_2_3_1");
}

static void rows_for_a_dropped_table_do_not_reach_its_successor(void **state)
{
    Change late = prepare_insert("t");
    change_table(CHANGE_DROP_TABLE, "t", false);
    change_table(CHANGE_CREATE_TABLE, "t", false);
    assert_int_equal(commit(&late), CHANGE_CONFLICT);
    assert_int_equal(table("t")->parts.count, 0);
}

static void a_part_for_another_schema_or_without_its_file_is_refused(void **state)
{
    Change stale = prepare_insert("t"), lost = prepare_insert("t");
    stale.operations.items[0].number++;
    folder_delete_part(arena, folder, lost.operations.items[0].part.pieces.items->file);
    assert_int_equal(commit(&stale), CHANGE_CONFLICT);
    assert_int_equal(commit(&lost), FILE_DOESNT_EXIST);
}

static void a_change_sent_again_to_a_new_writer_is_applied_once(void **state)
{
    Change change = prepare_insert("t");
    assert_int_equal(commit(&change), ERROR_NONE);
    restart_writer();
    assert_int_equal(commit(&change), ERROR_NONE);
    assert_int_equal(table("t")->parts.count, 1);
}

static void changes_that_lived_through_crashes_of_the_writer_are_refused(void **state)
{
    Operation truncation = { CHANGE_TRUNCATE_TABLE, .database = DATABASE, .name = STR("t") };
    Change through_both = begin();
    change_add(&through_both, truncation);
    u64 earlier_crash_ns = through_both.started_ns + 1;
    Change with_file = prepare_insert("t"), without_file = begin(), later = prepare_insert("t");
    change_add(&without_file, truncation);
    with_file.started_ns = without_file.started_ns = earlier_crash_ns;
    later.started_ns = earlier_crash_ns + 1;
    catalog_writer_distrust(writer, later.started_ns, earlier_crash_ns);
    assert_int_equal(commit(&through_both), ABORTED);
    assert_int_equal(commit(&with_file), ABORTED);
    assert_int_equal(commit(&without_file), ERROR_NONE);
    assert_int_equal(commit(&later), ERROR_NONE);
}

static void settling_deletes_only_what_that_transaction_left_uncommitted(void **state)
{
    Change committed = prepare_insert("t"), dead = prepare_insert("t"), running = prepare_insert("t");
    write_file(&committed, 1);
    assert_int_equal(commit(&committed), ERROR_NONE);
    assert_true(catalog_writer_settle(writer, committed.transaction));
    assert_false(catalog_writer_settle(writer, dead.transaction));
    assert_int_equal(file_count(), 2);
    assert_int_equal(commit(&running), ERROR_NONE);
}

static void an_aborted_transaction_never_commits_even_once_it_is_forgotten(void **state)
{
    Change late = begin();
    CatalogPart part = part_of((PartPiece){ .contents = STR("x") });
    change_add_part(&late, table("t"), &part);
    assert_false(catalog_writer_settle(writer, late.transaction));
    assert_int_equal(commit(&late), ABORTED);
    catalog_writer_collect(writer, clock_now_ns() + 1);
    assert_false(catalog_writer_has_garbage(writer));
    assert_int_equal(commit(&late), ABORTED);
}

static void replaced_files_outlive_the_queries_that_can_see_them(void **state)
{
    insert("t");
    insert("t");
    u64 reader_began = clock_now_ns();
    Change merge = prepare_merge(table("t"), 0, 2);
    assert_int_equal(commit(&merge), ERROR_NONE);
    for (int restarts = 0; restarts < 2; restarts++) {
        catalog_writer_collect(writer, reader_began);
        assert_int_equal(file_count(), 3);
        assert_true(catalog_writer_has_dead_files(writer));
        restart_writer();
    }
    catalog_writer_collect(writer, clock_now_ns() + 1);
    assert_int_equal(file_count(), 1);
    assert_false(catalog_writer_has_dead_files(writer));
}

static void a_shared_file_goes_with_the_last_part_that_has_it(void **state)
{
    change_table(CHANGE_CREATE_TABLE, "copy", false);
    insert("t");
    Change copy = begin();
    change_add_part(&copy, table("copy"), table("t")->parts.items);
    change_table(CHANGE_DROP_TABLE, "t", false);
    assert_int_equal(commit(&copy), ERROR_NONE);
    catalog_writer_collect(writer, clock_now_ns() + 1);
    start_server(NULL);
    assert_int_equal(file_count(), 1);
    change_table(CHANGE_TRUNCATE_TABLE, "copy", false);
    catalog_writer_collect(writer, clock_now_ns() + 1);
    assert_int_equal(file_count(), 0);
}

static void no_merge_joins_parts_from_before_and_after_a_pending_mutation(void **state)
{
    insert("t");
    Change mutation = begin();
    change_add_about(&mutation, CHANGE_ADD_MUTATION, table("t"), 0);
    assert_int_equal(commit(&mutation), ERROR_NONE);
    insert("t");
    Change merge = prepare_merge(table("t"), 0, 2);
    assert_int_equal(commit(&merge), CHANGE_CONFLICT);

    Change end = begin();
    change_add(&end, (Operation){ CHANGE_END_MUTATION, .table = table("t")->id,
                                  .mutation = { .number = table("t")->last_mutation, .state = MUTATION_KILLED } });
    assert_int_equal(commit(&end), ERROR_NONE);
    assert_int_equal(commit(&merge), ERROR_NONE);
}

static void a_cold_start_keeps_only_durable_committed_parts(void **state)
{
    change_table(CHANGE_CREATE_TABLE, "memory", true);
    change_table(CHANGE_STOP_WORK, "t", false);
    insert("t");
    insert("memory");
    Change unfinished = prepare_insert("t");
    assert_true(table("t")->stopped);

    start_server(NULL);
    assert_int_equal(table("t")->parts.count, 1);
    assert_false(table("t")->stopped);
    assert_int_equal(table("memory")->parts.count, 0);
    assert_int_equal(file_count(), 1);
    assert_true(next_transaction > unfinished.transaction);
}

static void assert_start_fails_and_deletes_nothing(void)
{
    Error error;
    assert_false(guard(start_server, NULL, &error));
    assert_int_equal(error.code, CORRUPTED_DATA);
    assert_int_equal(file_count(), 1);
}

static void a_damaged_empty_or_missing_catalog_stops_the_start(void **state)
{
    insert("t");
    /* Closing the only connection moves the log into the catalog's own file. */
    arena_reset(server);
    catalog_recover(folder, CATALOG_SCRATCH);
    const char *path = folder_catalog_path(arena, folder);
    for (int size = 3 * 4096; size >= 0; size -= 4096) {
        assert_int_equal(truncate(path, size), 0);
        assert_start_fails_and_deletes_nothing();
    }
    assert_int_equal(unlink(path), 0);
    assert_start_fails_and_deletes_nothing();
}

static void a_catalog_that_names_a_missing_file_sweeps_nothing(void **state)
{
    insert("t");
    prepare_merge(table("t"), 0, 1);
    folder_delete_part(arena, folder, table("t")->parts.items[0].pieces.items->file);
    start_server(NULL);
    assert_int_equal(file_count(), 1);
}

static void assert_same_parts(CatalogParts cached, CatalogParts fresh)
{
    assert_int_equal(cached.count, fresh.count);
    for (u32 i = 0; i < fresh.count; i++) {
        assert_int_equal(cached.items[i].id, fresh.items[i].id);
        assert_true(str_equal(cached.items[i].pieces.items->contents, fresh.items[i].pieces.items->contents));
    }
}

static void a_reader_that_caches_agrees_with_a_new_one(void **state)
{
    u64 seed = getenv("STOA_SEED") ? strtoull(getenv("STOA_SEED"), NULL, 10) : 1;
    print_message("# seed %lu\n", seed);
    for (u64 step = 0; step < 300; step++) {
        Arena *scope = arena_child(arena);
        CatalogTable *fresh =
            catalog_find_table(catalog_reader_open(scope, folder), arena, DATABASE, STR("t"), WITH_PARTS);
        arena_destroy(scope);
        u64 random = hash_u64(hash_combine(seed, step));
        if (random % 3 == 0)
            assert_same_parts(table("t")->parts, fresh->parts);

        Change change = begin();
        CatalogPart part = part_of((PartPiece){ .contents = str_format(arena, "%lu", step) });
        u64 action = (random >> 8) % 20;
        if (action == 0)
            change_add(&change, (Operation){ CHANGE_TRUNCATE_TABLE, .database = DATABASE, .name = STR("t") });
        else if (action < 7 && fresh->parts.count > 1)
            change_replace_parts(&change, fresh, fresh->parts.items + (random >> 16) % (fresh->parts.count - 1), 2,
                                 &part);
        else
            change_add_part(&change, fresh, &part);
        assert_int_equal(commit(&change), ERROR_NONE);
    }
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_refused_change_is_undone_whole_and_spares_its_batch),
        TEST(only_one_of_two_merges_of_a_part_commits),
        TEST(rows_for_a_dropped_table_do_not_reach_its_successor),
        TEST(a_part_for_another_schema_or_without_its_file_is_refused),
        TEST(a_change_sent_again_to_a_new_writer_is_applied_once),
        TEST(changes_that_lived_through_crashes_of_the_writer_are_refused),
        TEST(settling_deletes_only_what_that_transaction_left_uncommitted),
        TEST(an_aborted_transaction_never_commits_even_once_it_is_forgotten),
        TEST(replaced_files_outlive_the_queries_that_can_see_them),
        TEST(a_shared_file_goes_with_the_last_part_that_has_it),
        TEST(no_merge_joins_parts_from_before_and_after_a_pending_mutation),
        TEST(a_cold_start_keeps_only_durable_committed_parts),
        TEST(a_damaged_empty_or_missing_catalog_stops_the_start),
        TEST(a_catalog_that_names_a_missing_file_sweeps_nothing),
        TEST(a_reader_that_caches_agrees_with_a_new_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
