/* Every function's example, and the fast paths of functions against plain ways to the same answer. */
#include <setjmp.h>
#include <stdarg.h>

#include "runtime/base/hash.h"
#include "runtime/column/wide.h"
#include "sql/analysis/analyze.h"
#include "sql/engines/keyed/keyed.h"
#include "sql/exec/evaluator.h"
#include "sql/formats/value_text.h"
#include "sql/functions/arguments.h"
#include "sql/functions/text/needle.h"
#include "sql/functions/text/re2_binding.h"
#include "sql/functions/text/regex.h"
#include "sql/syntax/parser.h"

#include <cmocka.h>

#define ROWS 1500
#define PICK(array) (array)[random_word() % COUNT_OF(array)]

static Context *context;
static u64 draws;

static u64 random_word(void)
{
    return hash_u64(draws++);
}

/* Of any magnitude and either sign. */
static u64 random_integer(void)
{
    u64 value = random_word() >> (random_word() % 64);
    return random_word() % 2 ? value : -value;
}

static Str random_text(const char *const *pieces, size_t piece_count, u32 most)
{
    Buffer text = { context->arena };
    for (u32 left = random_word() % (most + 1); left; left--)
        buffer_add_text(&text, pieces[random_word() % piece_count]);
    return buffer_finish(&text);
}

static void every_example_gives_its_result(void **state)
{
    for (const Function *const *each = function_list(); *each; each++) {
        const Function *function = *each;
        assert_ptr_equal(function_find(str_of(function->name)), function);
        assert_non_null(function->doc);
        const Node *node = parse_expression(context->arena, str_of(function->example.sql));
        /* These need a catalog or a model's file. Other tests cover them. */
        if (keyed_function_names_table(str_of(function->name)) ||
            str_ends_with(str_of(function->name), STR("Evaluate")))
            continue;
        const Expr *expr = analyze_expression(context, node, (Fields){ 0 });
        const Vector *value = evaluate(context, context->arena, expr, &(Block){ .rows = 1 });
        Str text = text_of_value(context->arena, context->settings, value, 0, TEXT_ESCAPED);
        if (!str_is(text, function->example.result))
            fail_msg("%s gave %s, not %s", function->example.sql, text.data, function->example.result);
    }
}

static void a_constant_operand_gives_what_a_column_of_it_does(void **state)
{
    static const char *const names[] = { "intDiv", "modulo", "less", "greaterOrEquals", "equals", "minus" };
    for (u32 round = 0; round < 4000; round++) {
        const char *name = PICK(names);
        Vector *values = vector_new(context->arena, type_of_layout(random_word() % LAYOUT_F32), ROWS);
        for (size_t row = 0, width = values->type->width; row < ROWS; row++)
            memcpy((u8 *)values->data + row * width, &(u64){ random_integer() }, width);
        const Expr *constant = expr_integer(context, type_of_layout(random_word() % LAYOUT_F32), random_integer());
        u64 ones = UINT64_MAX >> (64 - 8 * constant->type->width);
        if (((vector_integer(constant->value, 0) + (u64)1) & ones) <= 1)
            continue;
        const Expr *column = expr_column(context, 0, values->type);
        const Expr *fast = EXPR_CALL_OF(context, name, column, constant);
        const Expr *plain = EXPR_CALL_OF(context, name, column, EXPR_CALL_OF(context, "materialize", constant));
        Block input = { ROWS, 1, (const Vector *[]){ values } };
        Arena *arena = arena_child(context->arena);
        const Vector *got = vector_flatten(arena, evaluate(context, arena, fast, &input));
        const Vector *expected = vector_flatten(arena, evaluate(context, arena, plain, &input));
        assert_true(type_equal(got->type, expected->type));
        assert_memory_equal(got->data, expected->data, ROWS * got->type->width);
        arena_destroy(arena);
    }
}

static void wide_division_undoes_multiplication(void **state)
{
    for (u32 round = 0; round < 20000; round++) {
        u256 bits = { { random_word(), random_word(), random_word(), random_word() } };
        u256 dividend = wide_shift_right(bits, random_word() % 256, true);
        u256 divisor = wide_shift_right(wide_multiply(bits, bits), random_word() % 250, true);
        if (wide_is_zero(divisor))
            continue;
        u256 rest;
        u256 product;
        assert_true(wide_multiply_checked(wide_divide(dividend, divisor, true, &rest), divisor, &product));
        assert_int_equal(wide_compare(wide_add(product, rest), dividend, true), 0);
        assert_true(wide_compare(wide_magnitude(rest), wide_magnitude(divisor), false) < 0);
        i128 narrow = (i128)((u128)random_integer() << 64 | random_word());
        assert_true(wide_to_f64(wide_of_i128(narrow), true) == (f64)narrow);
    }
}

static void needles_in_any_case_are_found_in_adjacent_strings(void **state)
{
    static const char *const pieces[] = { "a", "A", "b", "B", "@", "`", "é" };
    enum { COUNT = 20 };
    for (u32 round = 0; round < 1000; round++) {
        Str all = random_text(pieces, COUNT_OF(pieces), 600);
        Str haystacks[COUNT];
        for (size_t i = 0, at = 0; i < COUNT; at += haystacks[i++].size)
            haystacks[i] = str_slice(all, at, random_word() % (all.size - at + 1) / (1 + i % 4));
        Str needle = random_text(pieces, COUNT_OF(pieces), 4);
        if (round % 4 == 0)
            needle = str_copy(context->arena, str_from(haystacks[0], haystacks[0].size / 2));
        u8 truths[COUNT];
        needle_mark(truths, haystacks, COUNT, needle, true, false);
        for (u32 i = 0; i < COUNT; i++) {
            const char *haystack = str_copy(context->arena, haystacks[i]).data;
            const char *expected = strcasestr(haystack, needle.data);
            assert_int_equal(truths[i], expected != NULL);
            assert_int_equal(needle_find(haystacks[i], needle, true),
                             expected ? (size_t)(expected - haystack) : NOT_FOUND);
        }
    }
}

static void a_needle_is_found_where_memmem_finds_it(void **state)
{
    static const char *const pieces[] = { "a", "a", "b", "п", "о" };
    for (u32 round = 0; round < 50000; round++) {
        Str haystack = random_text(pieces, COUNT_OF(pieces), 80);
        Str needle = random_text(pieces, COUNT_OF(pieces), 6);
        haystack.size -= MIN(haystack.size, round % 5);
        const char *expected = memmem(haystack.data, haystack.size, needle.data, needle.size);
        assert_int_equal(needle_find(haystack, needle, false),
                         expected ? (size_t)(expected - haystack.data) : NOT_FOUND);
    }
}

static void compare_with_re2(Regex *regex, const Re2 *re2, Str pattern, Str text)
{
    u32 count = MIN(regex_group_count(regex) + 1, REGEX_MOST_GROUPS);
    Str groups[REGEX_MOST_GROUPS];
    size_t bounds[2 * REGEX_MOST_GROUPS];
    bool found = regex_search(regex, text, 0, groups, count);
    bool same = found == re2_search(re2, text.data, text.size, 0, bounds, count);
    for (u32 i = 0; same && found && i < count; i++) {
        same = str_equal(groups[i], str_slice(text, bounds[2 * i], bounds[2 * i + 1] - bounds[2 * i])) &&
               groups[0].data == text.data + bounds[0];
    }
    if (!same)
        fail_msg("/%s/ on '%s'", pattern.data, text.data);
}

static void a_pattern_in_heavy_use_still_matches_as_in_re2(void **state)
{
    static const char *const syntax[] = { "a", "b",   "é",    ".",    "*",   "+",    "?",     "(",   ")",    "(a|)",
                                          "|", "^",   "$",    "\\d",  "\\W", "\\b",  "\\B",   "\\s", "[^a]", "[",
                                          "]", "{2}", "{,2}", "{1,}", "(?:", "(.*)", "[a-é]", "\\.", "-" };
    static const char *const letters[] = { "a", "a", "b", "é", "1", "\n", "\v", ".", "\xff", "a", "b", "-" };
    for (u32 round = 0; round < 4000; round++) {
        Str pattern = random_text(syntax, COUNT_OF(syntax), 7);
        Arena *arena = arena_child(context->arena);
        Re2 *re2 = re2_compile(pattern.data, pattern.size);
        arena_defer(arena, re2_free, re2);
        Regex *regex = re2_error(re2) ? NULL : regex_compile(arena, pattern);
        for (u32 i = 0; regex && i < 130; i++)
            compare_with_re2(regex, re2, pattern, random_text(letters, COUNT_OF(letters), 6));
        arena_destroy(arena);
    }
}

int main(void)
{
    Arena *arena = arena_create();
    Query *query = ARENA_NEW(arena, Query, .id = STR("1"), .user = STR("default"), .start_time = 1700000000,
                             .session.database = "default", .settings = default_settings);
    query->settings.allow_deprecated_error_prone_window_functions = true;
    context = ARENA_NEW(arena, Context, query, &query->settings, arena, arena);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_example_gives_its_result),
        cmocka_unit_test(a_constant_operand_gives_what_a_column_of_it_does),
        cmocka_unit_test(wide_division_undoes_multiplication),
        cmocka_unit_test(needles_in_any_case_are_found_in_adjacent_strings),
        cmocka_unit_test(a_needle_is_found_where_memmem_finds_it),
        cmocka_unit_test(a_pattern_in_heavy_use_still_matches_as_in_re2),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    arena_destroy(arena);
    return failures;
}
