/* The checks on reaching other systems, and the patterns of their keys. Nothing here opens a socket. */
#include <arpa/inet.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include "runtime/base/error.h"
#include "sql/formats/glob.h"
#include "sql/outside/reach.h"
#include "sql/syntax/secrets.h"

#include <cmocka.h>

static bool allows_address(const char *text)
{
    struct sockaddr_in short_form = { AF_INET };
    struct sockaddr_in6 long_form = { AF_INET6 };
    if (inet_pton(AF_INET, text, &short_form.sin_addr))
        return reach_allows_address((struct sockaddr *)&short_form);
    assert_true(inet_pton(AF_INET6, text, &long_form.sin6_addr));
    return reach_allows_address((struct sockaddr *)&long_form);
}

static void link_local_addresses_are_refused_unless_allowed(void **state)
{
    static const char *const refused[] = { "169.254.0.0", "169.254.255.255",      "::ffff:169.254.1.1", "fe80::1",
                                           "febf::1",     "64:ff9b::169.254.1.1", "fd00:ec2::1" };
    static const char *const allowed[] = { "127.0.0.1", "169.253.255.255", "169.255.0.0", "::1", "::ffff:10.0.0.1" };
    for (int is_allowed = 0; is_allowed <= 1; is_allowed++) {
        reach_configure((ReachRules){ .allows_link_local = is_allowed });
        for (size_t i = 0; i < COUNT_OF(refused); i++)
            assert_int_equal(allows_address(refused[i]), is_allowed);
        for (size_t i = 0; i < COUNT_OF(allowed); i++)
            assert_true(allows_address(allowed[i]));
    }
}

static void check_on_port_80(void *host)
{
    reach_check_host(str_of(host), 80);
}

static void only_listed_hosts_are_allowed(void **state)
{
    const char *patterns[] = { "a.example", "*.b.example", "c.example:80", "d.example:443", "[::1]:80" };
    static const char *const allowed[] = { "a.example", "A.Example", "x.y.b.example", "c.example", "[::1]", "::1" };
    static const char *const refused[] = { "xa.example", "a.example.test", "b.example",   "xb.example",
                                           "d.example",  "x,y.b.example",  "/x.b.example" };
    reach_configure((ReachRules){ { patterns, COUNT_OF(patterns) } });
    Error error;
    for (size_t i = 0; i < COUNT_OF(allowed); i++)
        assert_true(guard(check_on_port_80, (void *)allowed[i], &error));
    for (size_t i = 0; i < COUNT_OF(refused); i++) {
        assert_false(guard(check_on_port_80, (void *)refused[i], &error));
        assert_int_equal(error.code, UNACCEPTABLE_URL);
    }
}

static void stars_stop_at_slashes_unless_doubled(void **state)
{
    static const char *const matching[][2] = { { "a/*.csv", "a/b.csv" }, { "**.csv", "a/b/c.csv" },
                                               { "a/**/c", "a/c" },      { "a/**/b/c", "a/b/x/b/c" },
                                               { "a/**", "a/b/c" },      { "?", "é" } };
    static const char *const others[][2] = {
        { "*.csv", "a/b.csv" }, { "a/*", "a" }, { "a/**/c", "a/c/d" }, { "a?b", "a/b" }, { "**.csv", "a.csv/b" }
    };
    for (size_t i = 0; i < COUNT_OF(matching); i++)
        assert_true(glob_matches_path(str_of(matching[i][0]), str_of(matching[i][1])));
    for (size_t i = 0; i < COUNT_OF(others); i++)
        assert_false(glob_matches_path(str_of(others[i][0]), str_of(others[i][1])));
}

static void no_start_of_a_statement_shows_its_secret(void **state)
{
    static const char *const statements[] = {
        "SELECT 1 FROM s3('http://h/b/k', 'id', 'ZZ', 'ZZ', CSV, 'a UInt8')",
        "SELECT 1 FROM `s3` /* */ ('http://h/b/k', 'id', concat('ZZ', 'ZZ'))",
        "SELECT 1 FROM url('http://u:ZZ@h/a?x=1&X-Amz-Signature=ZZ', headers('a' = 'ZZ', 'b' = 'ZZ'))",
        "INSERT INTO FUNCTION s3(c, secret_access_key = 'ZZ') VALUES (1)",
        "SELECT 1 FROM remote('h', d.t, 'u', 'ZZ'), remote('h', s3('u', 'id', 'ZZ'), 'u', 'ZZ')",
        "CREATE TABLE t ENGINE = PostgreSQL('h', 'd', 't', 'u', 'ZZ')",
        "CREATE NAMED COLLECTION c AS a = 'ZZ' OVERRIDABLE, b = ZZ",
        "BACKUP ALL TO S3('u', 'id', 'ZZ') SETTINGS base_backup = S3('v', 'id', 'ZZ')",
    };
    Arena *arena = arena_create();
    char shown[256];
    for (size_t i = 0; i < COUNT_OF(statements); i++)
        for (size_t size = 0; size <= strlen(statements[i]); size++)
            assert_null(
                strchr(secrets_hide(shown, sizeof shown, str_copy(arena, (Str){ statements[i], size })).data, 'Z'));
    arena_destroy(arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(link_local_addresses_are_refused_unless_allowed),
        cmocka_unit_test(only_listed_hosts_are_allowed),
        cmocka_unit_test(stars_stop_at_slashes_unless_doubled),
        cmocka_unit_test(no_start_of_a_statement_shows_its_secret),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
