#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include "runtime/base/hash.h"
#include "sql/syntax/lexer.h"
#include "sql/syntax/parser.h"
#include "sql/syntax/print.h"
#include "sql/syntax/secrets.h"

#include <cmocka.h>

static const char *const samples[] = {
    "SELECT -a + b * (c - 1) % 2, NOT a = 1 OR b <> 2 AND c IS NOT NULL, a || 'x' || b, a ? 1.5 : -2e-7, - -1 FROM t",
    "SELECT [1, [2]][1], (a, 'b').2, (1,), (), t.x.1, `a b`.c, x'41', $q$it's$q$, 0xff, inf, {p:Array(UInt8)}",
    "SELECT CAST(a AS Tuple(x Int8, y Enum8('a' = -1))), 1.50::Decimal(3, 2), a::DOUBLE PRECISION, DATE '2024-01-02'",
    "SELECT CASE a WHEN 1 THEN 2 END, CASE WHEN a THEN b ELSE c END z, a NOT BETWEEN 1 AND 2, (a AS n) + n, a DIV 2",
    "SELECT d + INTERVAL 1 DAY, INTERVAL '1 day 2 hours', EXTRACT(YEAR FROM d), TRIM(BOTH 'x' FROM s), "
    "SUBSTRING(s FROM 1 FOR 2), POSITION('a' IN s), dateDiff(day, a, b), DATE_ADD(month, 1, d)",
    "SELECT quantile(0.5)(DISTINCT x) FILTER (WHERE y), any(x) RESPECT NULLS OVER w, f((x, y) -> x + y, z -> 1), "
    "sum(x) OVER (w PARTITION BY a ORDER BY b DESC ROWS BETWEEN 1 PRECEDING AND UNBOUNDED FOLLOWING) "
    "FROM t WINDOW w AS (ORDER BY c) QUALIFY x > 1",
    "WITH 1 AS one, c(n) AS (SELECT 1) SELECT DISTINCT * EXCEPT (a) REPLACE (b + 1 AS b), t.* APPLY sum, COLUMNS('x') "
    "FROM db.t AS t FINAL SAMPLE 1 / 2 LEFT ANY JOIN u USING (k), 'a.csv' f LEFT ARRAY JOIN a AS e "
    "GLOBAL FULL JOIN (SELECT 1) v ON t.k = v.k PREWHERE a WHERE a IN (SELECT 1) AND b > ALL (SELECT 2)",
    "SELECT a FROM numbers(3) GROUP BY ROLLUP(a, b) WITH TOTALS HAVING EXISTS (SELECT 1) ORDER BY a DESC NULLS FIRST "
    "WITH FILL FROM 1 TO 9 STEP 2, b COLLATE 'en' INTERPOLATE (c AS c + 1) LIMIT 1, 2 BY a LIMIT 3 OFFSET 4 "
    "SETTINGS x = 1, y = 'z'",
    "(SELECT 1 UNION ALL SELECT 2) EXCEPT SELECT a GROUP BY GROUPING SETS ((a), ()) INTERSECT DISTINCT "
    "SELECT DISTINCT ON (a) b ORDER BY ALL OFFSET 1 ROW FETCH FIRST 2 ROWS WITH TIES",
    "CREATE OR REPLACE TABLE db.t (a Int8 NULL DEFAULT 1 COMMENT 'c' CODEC(Delta, ZSTD(3)), b ALIAS a + 1, "
    "INDEX i a TYPE set(9) GRANULARITY 2) ENGINE = MergeTree() PARTITION BY f(a) ORDER BY (a, b) TTL d "
    "SETTINGS n = 8 COMMENT 'x' AS SELECT 1",
    "CREATE MATERIALIZED VIEW IF NOT EXISTS v ON CLUSTER c TO t (a String) AS SELECT a FROM u",
    "SELECT `top`(1), a IN `partition`, a GLOBAL IN `partition`[1], a NOT IN `partition`.t",
    "CREATE TABLE t (a Int8 EPHEMERAL `comment`, b Int8 EPHEMERAL `ttl` + 1, c Int8 EPHEMERAL COMMENT 'c') ENGINE = "
    "Log",
    "CREATE FUNCTION f AS (x, y) -> x + y",
};

typedef struct {
    Arena *arena;
    Str text;
    PrintStyle style;
    Str printed; /* empty for a kind of statement that has no printer */
    Str names;   /* of the result's columns, which spell out the tree without its operators */
} Trip;

static void parse_and_print(void *data)
{
    Trip *trip = data;
    const Statement *statement = parse_statement(trip->arena, trip->text);
    Buffer printed = { trip->arena }, names = { trip->arena };
    if (statement->kind == STATEMENT_SELECT) {
        print_select(&printed, statement->select, trip->style);
        FOR_EACH (column, statement->select->columns)
            print_column_name(&names, *column, NULL);
    } else if (statement->kind >= STATEMENT_CREATE_TABLE && statement->kind <= STATEMENT_CREATE_FUNCTION) {
        print_create(&printed, statement, trip->style);
    }
    trip->printed = buffer_finish(&printed);
    trip->names = buffer_finish(&names);
}

static ErrorCode refusal_of(Arena *arena, Str text)
{
    Error error = { 0 };
    guard(parse_and_print, &(Trip){ arena, text }, &error);
    return error.code;
}

/* Returns whether the text parsed at all. */
static bool check_round_trip(Arena *arena, Str text, PrintStyle style)
{
    Error error;
    Trip first = { arena, text, style };
    if (!guard(parse_and_print, &first, &error) || !first.printed.size)
        return false;
    Trip second = { arena, first.printed, style };
    if (!guard(parse_and_print, &second, &error))
        fail_msg("%.*s\nwas printed as\n%s\nwhich gives %s", STR_ARG(text), first.printed.data, error.message);
    assert_string_equal(first.printed.data, second.printed.data);
    assert_string_equal(first.names.data, second.names.data);
    return true;
}

static u64 below(u64 *seed, u64 bound)
{
    return hash_u64(++*seed) % bound;
}

static Str random_tokens(u64 *seed, Str text)
{
    Token first = lex(text, below(seed, text.size)), last = first;
    for (u64 more = below(seed, 3); more; more--)
        last = lex(text, token_end(text, last));
    return (Str){ first.text.data, token_end(text, last) - token_start(text, first) };
}

/* Drops a few tokens, or puts in some from another sample or one arbitrary byte. */
static Str mutate(Arena *arena, u64 *seed, Str text)
{
    Str place = random_tokens(seed, text);
    size_t start = place.data - text.data, end = start + (below(seed, 2) ? place.size : 0);
    Buffer out = { arena };
    buffer_add_str(&out, str_slice(text, 0, start));
    u64 choice = below(seed, 8);
    if (choice == 0)
        buffer_add_byte(&out, below(seed, 256));
    else if (choice > 1)
        buffer_add_byte(&out, ' ');
    if (choice > 1)
        buffer_add_str(&out, random_tokens(seed, str_of(samples[below(seed, COUNT_OF(samples))])));
    buffer_add_byte(&out, ' ');
    buffer_add_str(&out, str_slice(text, end, text.size - end));
    return buffer_finish(&out);
}

static void what_is_printed_parses_back_to_the_same_tree(void **state)
{
    const char *chosen = getenv("SEED");
    u64 seed = chosen ? strtoull(chosen, NULL, 10) : 1, parsed = 0;
    print_message("seed %lu\n", seed);
    Arena *arena = arena_create();
    for (size_t i = 0; i < COUNT_OF(samples); i++) {
        assert_true(check_round_trip(arena, str_of(samples[i]), PRINT_INDENTED));
        for (u32 round = 0; round < 1500; round++) {
            Str text = mutate(arena, &seed, str_of(samples[i]));
            parsed += check_round_trip(arena, round % 3 ? text : mutate(arena, &seed, text), round % 2);
            arena_reset(arena);
        }
    }
    assert_true(parsed > 500);
    arena_destroy(arena);
}

static void deep_or_explosive_nesting_is_refused(void **state)
{
    static const struct {
        const char *before, *after;
        ErrorCode code;
    } shapes[] = {
        { "(", ")", TOO_DEEP_RECURSION },
        { "f([", "])", TOO_DEEP_RECURSION },
        { "NOT ", "", TOO_DEEP_RECURSION },
        { "x -> ", "", TOO_DEEP_RECURSION },
        { "1 FROM (SELECT ", ")", TOO_DEEP_RECURSION },
        { "", " + 1", TOO_DEEP_AST },
        { "", " UNION ALL SELECT 1 EXCEPT SELECT 1", TOO_DEEP_AST },
        { "", " BETWEEN 1 AND 2", TOO_BIG_AST },
    };
    Arena *arena = arena_create();
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        Buffer text = { arena };
        buffer_add_text(&text, "SELECT ");
        for (u32 piece = 0; piece <= 20000; piece++)
            buffer_add_text(&text, piece < 10000 ? shapes[i].before : piece == 10000 ? "a" : shapes[i].after);
        assert_int_equal(refusal_of(arena, buffer_finish(&text)), shapes[i].code);
    }
    arena_destroy(arena);
}

static void a_syntax_error_points_at_its_place(void **state)
{
    Arena *arena = arena_create();
    Error error;
    assert_false(guard(parse_and_print, &(Trip){ arena, STR("SELECT 1\nWHERE 'é' ORDER x") }, &error));
    assert_string_equal(error.message, "Syntax error at line 2, column 17: expected BY, found x\n"
                                       "WHERE 'é' ORDER x\n"
                                       "                ^");
    arena_destroy(arena);
}

static void the_data_of_an_insert_is_found_and_left_unread(void **state)
{
    static const char *const cases[][2] = {
        { "INSERT INTO t VALUES ('open", "('open" },
        { "INSERT INTO t (a) SETTINGS x = 1 FORMAT CSV \r\n\n/* \"", "\n/* \"" },
        { "INSERT INTO FUNCTION file('a') FORMAT JSONEachRow {}", "{}" },
        { "INSERT INTO t FORMAT TSV", "" },
    };
    Arena *arena = arena_create();
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(cases[i][0] + parse_statement(arena, str_of(cases[i][0]))->insert.data_start, cases[i][1]);
    arena_destroy(arena);
}

static void a_script_splits_outside_quotes_comments_and_data(void **state)
{
    static const char *const expected[] = {
        "SELECT ';' /* ; */",
        "INSERT INTO t VALUES (';')",
        "INSERT INTO format FORMAT CSV\nit's;1\n",
        "SELECT 'a;",
    };
    Str script = STR("; -- ;\nSELECT ';' /* ; */;INSERT INTO t VALUES (';'); INSERT INTO format FORMAT CSV\nit's;1\n\n"
                     "SELECT 'a;");
    Str statement;
    bool complete;
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        assert_true(script_next(&script, &statement, &complete));
        assert_true(str_is(statement, expected[i]));
        assert_int_equal(complete, i + 1 < COUNT_OF(expected));
    }
    assert_false(script_next(&script, &statement, &complete));
}

static void secrets_are_hidden_even_in_statements_that_are_refused(void **state)
{
    static const char *const statements[] = {
        "SELECT encrypt('aes-128-ecb', a = 1 ? 'x' : 'y', 'ZZ')",
        "SELECT 1 FROM icebergS3Cluster('c', 'u', 'id', 'ZZ')",
        "CREATE DATABASE d ENGINE = PostgreSQL('h', 'd', 'u', 'ZZ')",
        "BACKUP ALL TO File('f') SETTINGS password = 'ZZ'",
        "CREATE TABLE t (a Int8) ENGINE = RabbitMQ SETTINGS rabbitmq_password = 'ZZ'",
        "CREATE TABLE t (a Int8) ORDER BY a SETTINGS disk = disk(type = s3, secret_access_key = 'ZZ')",
        "ATTACH DICTIONARY d (a Int8) SOURCE(CLICKHOUSE(PASSWORD 'ZZ'))",
        "CREATE DICTIONARY d (a Int8) SOURCE(HTTP(URL 'http://u:ZZ@h/' HEADERS(HEADER(NAME 'k' VALUE 'ZZ'))))",
    };
    char shown[256];
    for (size_t i = 0; i < COUNT_OF(statements); i++)
        assert_null(strchr(secrets_hide(shown, sizeof shown, str_of(statements[i])).data, 'Z'));
    assert_false(secrets_are_in(STR("CREATE TABLE t ENGINE = Log SETTINGS a = 1 AS SELECT 1 WHERE secret = 'x'")));
    assert_false(secrets_are_in(STR("CREATE VIEW v AS SELECT 1 SETTINGS insert_deduplication_token = 'x'")));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_is_printed_parses_back_to_the_same_tree),
        cmocka_unit_test(deep_or_explosive_nesting_is_refused),
        cmocka_unit_test(a_syntax_error_points_at_its_place),
        cmocka_unit_test(the_data_of_an_insert_is_found_and_left_unread),
        cmocka_unit_test(a_script_splits_outside_quotes_comments_and_data),
        cmocka_unit_test(secrets_are_hidden_even_in_statements_that_are_refused),
    };
    cmocka_set_message_output(CM_OUTPUT_TAP);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
