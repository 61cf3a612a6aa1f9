/* libstoa as a program uses it. tests/server/library_test.py gives it the address of a server of its own. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tools/libstoa/stoa.h"

#define ENDLESS "SELECT count() FROM system.numbers WHERE number % 7 = 8"
#define ROWS_IN_BATCH ((size_t)300000)

static StoaOptions server;
static StoaConnection *connection;

static int connect_anew(void **state)
{
    StoaError error;
    stoa_close(connection);
    connection = stoa_connect(&server, &error);
    return error.code;
}

/* The result, or "error N". */
static const char *finish(void)
{
    static char text[4096];
    size_t size = 0;
    StoaBytes chunk;
    StoaStep step;
    while ((step = stoa_read(connection, &chunk)) == STOA_MORE) {
        assert_true(size + chunk.size < sizeof text);
        memcpy(text + size, chunk.data, chunk.size);
        size += chunk.size;
    }
    text[size] = 0;
    if (step == STOA_FAILED)
        snprintf(text, sizeof text, "error %d", stoa_status(connection)->error.code);
    return text;
}

static const char *run(StoaQuery query)
{
    stoa_start(connection, &query);
    return finish();
}

static void expect(const char *sql, const char *result)
{
    assert_string_equal(run((StoaQuery){ sql }), result);
}

static void begin_insert(void)
{
    expect("DROP TABLE IF EXISTS t", "");
    expect("CREATE TABLE t (x UInt8) ENGINE = MergeTree ORDER BY tuple()", "");
    assert_true(stoa_start(connection, &(StoaQuery){ "INSERT INTO t FORMAT CSV" }));
}

static bool write_batches(int count, char digit)
{
    static char rows[2 * ROWS_IN_BATCH];
    for (size_t i = 0; i < sizeof rows; i += 2) {
        rows[i] = digit;
        rows[i + 1] = '\n';
    }
    while (count-- && stoa_write(connection, rows, sizeof rows))
        continue;
    return count < 0;
}

static void a_query_has_its_own_id_format_settings_and_parameters(void **state)
{
    StoaQuery query = {
        "SELECT {word:String}, value FROM settings WHERE name = 'max_threads'",
        .id = "mine",
        .database = "system",
        .format = "CSV",
        .settings = &(StoaPair){ "max_threads", "7" },
        .setting_count = 1,
        .parameters = &(StoaPair){ "word", "it's" },
        .parameter_count = 1,
    };
    assert_string_equal(run(query), "\"it's\",\"7\"\n");
    assert_string_equal(stoa_status(connection)->id, "mine");
    assert_string_equal(stoa_status(connection)->format, "CSV");
    assert_int_equal(stoa_status(connection)->progress.result_rows, 1);
    expect("SELECT currentDatabase()", "default\n");
}

static void a_session_lasts_as_long_as_its_connection(void **state)
{
    expect("USE system", "");
    expect("SELEC", "error 62");
    expect("SELECT currentDatabase()", "system\n");
    assert_int_equal(connect_anew(state), 0);
    expect("SELECT currentDatabase()", "default\n");
}

static void a_stranger_cannot_log_in(void **state)
{
    StoaOptions options = server;
    options.user = "nobody";
    StoaError error;
    assert_null(stoa_connect(&options, &error));
    assert_int_equal(error.code, 516);
}

static void a_description_past_the_limit_is_refused(void **state)
{
    static char value[300000];
    memset(value, 'x', sizeof value - 1);
    StoaQuery query = { "SELECT 1", .parameters = &(StoaPair){ "x", value }, .parameter_count = 1 };
    assert_string_equal(run(query), "error 36");
    expect("SELECT 1", "1\n");
}

static void a_large_result_arrives_whole_and_in_order(void **state)
{
    assert_true(stoa_start(connection, &(StoaQuery){ "SELECT number FROM numbers(1000000)" }));
    uint64_t expected = 0, number = 0;
    for (StoaBytes chunk; stoa_read(connection, &chunk) == STOA_MORE;) {
        for (size_t i = 0; i < chunk.size; i++) {
            if (chunk.data[i] == '\n')
                assert_int_equal(number, expected++);
            number = chunk.data[i] == '\n' ? 0 : 10 * number + chunk.data[i] - '0';
        }
    }
    assert_int_equal(expected, 1000000);
    assert_int_equal(stoa_status(connection)->error.code, 0);
}

static void a_large_insert_streams(void **state)
{
    begin_insert();
    assert_true(write_batches(20, '3'));
    assert_string_equal(finish(), "");
    expect("SELECT count(), sum(x) FROM t", "6000000\t18000000\n");
}

static void bad_data_stops_an_insert_before_its_end(void **state)
{
    begin_insert();
    assert_false(write_batches(100000, 'x'));
    assert_memory_equal(finish(), "error", 5);
    expect("SELECT count() FROM t", "0\n");
}

static void an_insert_that_is_cancelled_or_left_stores_nothing(void **state)
{
    begin_insert();
    assert_true(write_batches(1, '1'));
    stoa_cancel(connection);
    assert_string_equal(finish(), "error 394");
    expect("SELECT count() FROM t", "0\n");
    begin_insert();
    assert_true(write_batches(10, '1'));
    expect("SELECT count() FROM t", "0\n");
}

static void note_progress(const StoaProgress *progress, void *has_read)
{
    if (progress->read_rows)
        sem_post(has_read);
}

static void *cancel_later(void *has_read)
{
    sem_wait(has_read);
    stoa_cancel(connection);
    return NULL;
}

static void another_thread_cancels_a_query_that_shows_progress(void **state)
{
    sem_t has_read;
    sem_init(&has_read, 0, 0);
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, cancel_later, &has_read), 0);
    assert_string_equal(run((StoaQuery){ ENDLESS, .on_progress = note_progress, .context = &has_read }), "error 394");
    pthread_join(thread, NULL);
    expect("SELECT 1", "1\n");
}

static void a_timeout_ends_the_query_and_keeps_the_connection(void **state)
{
    assert_string_equal(run((StoaQuery){ ENDLESS, .timeout_ms = 20 }), "error 159");
    expect("SELECT 1", "1\n");
}

static void a_result_need_not_be_read_to_its_end(void **state)
{
    assert_true(stoa_start(connection, &(StoaQuery){ "SELECT number FROM system.numbers" }));
    assert_int_equal(stoa_read(connection, &(StoaBytes){ 0 }), STOA_MORE);
    expect("SELECT 'next'", "next\n");
}

static StoaBlock first_rows(const char *sql)
{
    assert_true(stoa_start(connection, &(StoaQuery){ sql, .format = STOA_BLOCKS }));
    StoaBlock block;
    do
        assert_int_equal(stoa_read_block(connection, &block), STOA_MORE);
    while (!block.rows);
    return block;
}

static void assert_bytes(const StoaColumn *column, size_t row, const char *text)
{
    StoaBytes bytes = ((const StoaBytes *)column->values)[row];
    assert_int_equal(column->layout, STOA_STRING);
    assert_int_equal(bytes.size, strlen(text));
    assert_memory_equal(bytes.data, text, bytes.size);
}

static void a_block_shows_values_nulls_and_children(void **state)
{
    StoaBlock block =
        first_rows("SELECT toInt16(-number) AS n, toLowCardinality(if(number = 1, NULL, toString(number))),"
                   " map('k', range(number))::Map(String, Array(UInt8)),"
                   " (1.5, 'x')::Tuple(`a, b` Decimal(10, 2), e Enum8('x' = 3, ')' = 4)) FROM numbers(3)");
    const StoaColumn *columns = block.columns;
    assert_int_equal(block.rows, 3);
    assert_int_equal(block.column_count, 4);
    assert_string_equal(columns[0].name, "n");
    assert_memory_equal(columns[0].values, ((int16_t[]){ 0, -1, -2 }), 3 * columns[0].width);
    assert_string_equal(columns[1].type, "LowCardinality(Nullable(String))");
    assert_memory_equal(columns[1].nulls, "\0\1\0", 3);
    assert_bytes(&columns[1], 2, "2");
    const StoaColumn *pairs = columns[2].children;
    assert_bytes(&pairs->children[0], 1, "k");
    assert_memory_equal(pairs->children[1].values, ((uint64_t[]){ 0, 1, 3 }), 3 * sizeof(uint64_t));
    assert_memory_equal(pairs->children[1].children->values, "\0\0\1", 3);
    assert_string_equal(columns[3].children[0].name, "a, b");
    assert_int_equal(((const int64_t *)columns[3].children[0].values)[2], 150);
    assert_int_equal(*(const int8_t *)columns[3].children[1].values, 3);
}

static void an_empty_result_still_names_its_columns(void **state)
{
    assert_true(stoa_start(connection, &(StoaQuery){ "SELECT now('Asia/Tokyo') WHERE 0", .format = STOA_BLOCKS }));
    StoaBlock block;
    assert_int_equal(stoa_read_block(connection, &block), STOA_MORE);
    assert_int_equal(block.rows, 0);
    assert_string_equal(block.columns[0].type, "DateTime('Asia/Tokyo')");
    assert_int_equal(stoa_read_block(connection, &block), STOA_DONE);
}

static void blocks_of_every_layout_are_read_and_written_back(void **state)
{
    static const char rows[] =
        "generateRandom('a Bool, b Int128, c Nullable(Float32), d String, e FixedString(3), f Date, g DateTime64(3),"
        " h UUID, i IPv6, j Decimal(40, 3), k LowCardinality(String), l Array(LowCardinality(Nullable(UInt16))),"
        " m Map(String, Tuple(x Nullable(String), y Array(Date32))), n Point, o IPv4', 7, 20, 3) LIMIT 70000";
    char sql[1024];
    snprintf(sql, sizeof sql, "CREATE TABLE sent ENGINE = Memory AS SELECT * FROM %s", rows);
    expect("SET allow_suspicious_low_cardinality_types = 1", "");
    expect(sql, "");
    expect("CREATE TABLE received AS sent", "");
    StoaConnection *reader = stoa_connect(&server, &(StoaError){ 0 });
    assert_true(stoa_start(reader, &(StoaQuery){ "SELECT * FROM sent", .format = STOA_BLOCKS }));
    assert_true(stoa_start(connection, &(StoaQuery){ "INSERT INTO received FORMAT " STOA_BLOCKS }));
    for (StoaBlock block; stoa_read_block(reader, &block) == STOA_MORE;)
        assert_true(stoa_write_block(connection, &block));
    assert_string_equal(stoa_status(reader)->error.message, "");
    stoa_close(reader);
    assert_string_equal(finish(), "");
    expect(
        "SELECT count(), sum(cityHash64(toString(tuple(*)))) = (SELECT sum(cityHash64(toString(tuple(*)))) FROM sent)"
        " FROM received",
        "70000\t1\n");
}

static void a_bad_block_is_named_and_stores_nothing(void **state)
{
    const StoaColumn good = { "x", "UInt8", "\1\2" };
    const StoaColumn bad[] = {
        { "x", "UInt8" },
        { "x", "UInt8", "\1\2", (const uint8_t *)"\0\1" },
        { "x", "Array(UInt8)", (uint64_t[]){ 1, 2 } },
        { "x", "Array(UInt8)", (uint64_t[]){ 2, 1 }, NULL, &good, 1 },
        { "x", "Array(UInt8", "\1\2" },
    };
    begin_insert();
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++) {
        assert_true(stoa_start(connection, &(StoaQuery){ "INSERT INTO t FORMAT " STOA_BLOCKS }));
        assert_true(stoa_write_block(connection, &(StoaBlock){ 2, &good, 1 }));
        assert_false(stoa_write_block(connection, &(StoaBlock){ 2, &bad[i], 1 }));
        assert_non_null(strstr(stoa_status(connection)->error.message, "`x`"));
        assert_memory_equal(finish(), "error", 5);
    }
    expect("SELECT count() FROM t", "0\n");
}

static void what_is_no_block_is_refused(void **state)
{
    const char *const queries[] = { "SELECT 1 FORMAT CSV", "SELECT uniqState(1)" };
    for (size_t i = 0; i < sizeof queries / sizeof *queries; i++) {
        assert_true(stoa_start(connection, &(StoaQuery){ queries[i], .format = STOA_BLOCKS }));
        assert_int_equal(stoa_read_block(connection, &(StoaBlock){ 0 }), STOA_FAILED);
        assert_int_equal(stoa_status(connection)->error.code, i ? 48 : 36);
    }
    expect("SELECT 1", "1\n");
}

static pid_t find_gateway(void)
{
    return (pid_t)strtol(run((StoaQuery){ "SELECT pid FROM system.actors WHERE role = 'gateway'" }), NULL, 10);
}

static void a_lost_connection_is_made_again_and_its_insert_is_not(void **state)
{
    pid_t gateway = find_gateway();
    assert_true(gateway > 1);
    begin_insert();
    assert_true(write_batches(1, '1'));
    kill(gateway, SIGKILL);
    assert_false(write_batches(100000, '1'));
    assert_string_equal(finish(), "error 210");
    expect("SELECT count() FROM t", "0\n");
}

static void a_changed_session_is_not_replaced(void **state)
{
    expect("USE system", "");
    pid_t gateway = find_gateway();
    assert_true(gateway > 1);
    assert_true(stoa_start(connection, &(StoaQuery){ ENDLESS }));
    kill(gateway, SIGKILL);
    assert_string_equal(finish(), "error 210");
    expect("SELECT 1", "error 372");
    expect("SELECT 1", "error 372");
}

#define CASE(name) cmocka_unit_test_setup(name, connect_anew)

int main(int argument_count, char **arguments)
{
    if (argument_count != 2) {
        fputs("Usage: library_cases ADDRESS\n", stderr);
        return EXIT_FAILURE;
    }
    server.address = arguments[1];
    const struct CMUnitTest tests[] = {
        CASE(a_query_has_its_own_id_format_settings_and_parameters),
        CASE(a_session_lasts_as_long_as_its_connection),
        CASE(a_stranger_cannot_log_in),
        CASE(a_description_past_the_limit_is_refused),
        CASE(a_large_result_arrives_whole_and_in_order),
        CASE(a_large_insert_streams),
        CASE(bad_data_stops_an_insert_before_its_end),
        CASE(an_insert_that_is_cancelled_or_left_stores_nothing),
        CASE(another_thread_cancels_a_query_that_shows_progress),
        CASE(a_timeout_ends_the_query_and_keeps_the_connection),
        CASE(a_result_need_not_be_read_to_its_end),
        CASE(a_block_shows_values_nulls_and_children),
        CASE(an_empty_result_still_names_its_columns),
        CASE(blocks_of_every_layout_are_read_and_written_back),
        CASE(a_bad_block_is_named_and_stores_nothing),
        CASE(what_is_no_block_is_refused),
        CASE(a_lost_connection_is_made_again_and_its_insert_is_not),
        CASE(a_changed_session_is_not_replaced),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    stoa_close(connection);
    return failures;
}
