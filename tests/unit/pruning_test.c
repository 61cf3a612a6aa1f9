/* The verdicts that bounds give, against evaluating random conditions on every row. */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>

#include "runtime/column/builder.h"
#include "runtime/column/compare.h"
#include "sql/exec/evaluator.h"
#include "sql/functions/in.h"
#include "sql/plan/pruning_tree.h"
#include "tests/unit/random_vectors.h"

#include <cmocka.h>

#define RANGES 48
#define RANGE_ROWS 4
#define ROWS (RANGES * RANGE_ROWS)
#define PICK(array) (array)[random_below(COUNT_OF(array))]

enum { SIGNED, UNSIGNED, NULLABLE, FLOAT, STRING, COLUMNS };

static u64 seed;
static Context *context;
static const Expr *columns[COLUMNS];

static const char *const comparisons[] = {
    "equals", "notEquals", "less", "lessOrEquals", "greater", "greaterOrEquals"
};
static const char *const strings[] = {
    "", "a", "a%", "a_", "aa", "ab", "ab\xff", "ac", "b", "b\\", "\xff", "\xff\xff"
};
static const f64 floats[] = { -INFINITY, -300, -2.5, -1, -0.0, 0.0, 1, 2, 2.5, 300, INFINITY, NAN };
static const i64 integers[] = { -128, -127, -100, -2, -1, 0, 1, 2, 3, 100, 126, 127 };

/* A range's values are neighbours in the lists above, so that many conditions hold in all its rows or in none. */
static const Vector *random_values(const Type *type, u32 rows)
{
    Builder out = builder_start(context->arena, type, rows);
    for (u32 row = 0, first = 0, spread = 0; row < rows; row++) {
        if (row % RANGE_ROWS == 0) {
            spread = 1 + random_below(4);
            first = random_below(COUNT_OF(integers) - spread + 1);
        }
        u32 choice = first + random_below(spread);
        if (type->nullable && random_below(8) == 0)
            builder_add_default(&out);
        else if (type->id == TYPE_STRING)
            builder_add_str(&out, str_of(strings[choice]));
        else if (type_is_float(type))
            *(f64 *)builder_add(&out) = floats[choice];
        else
            builder_add_integer(&out, integers[choice]);
    }
    return builder_finish(&out);
}

static const Expr *random_constant(const Type *type)
{
    return expr_constant(context, random_values(type, 1));
}

static const Expr *random_number_constant(void)
{
    return random_constant(columns[random_below(STRING)]->type);
}

static const Expr *random_number(u32 depth)
{
    static const char *const unary[] = { "negate", "abs", "toInt8", "toInt64", "toUInt8", "toFloat64" };
    static const char *const binary[] = { "plus", "minus", "multiply", "divide" };
    if (depth == 0 || random_below(2))
        return columns[random_below(STRING)];
    const Expr *inner = random_number(depth - 1);
    u64 kind = random_below(type_is_float(inner->type) ? 2 : 4);
    if (kind == 0)
        return EXPR_CALL_OF(context, PICK(binary), inner, random_number_constant());
    if (kind == 1)
        return EXPR_CALL_OF(context, PICK(binary), random_number_constant(), inner);
    return EXPR_CALL_OF(context, PICK(unary), inner);
}

static const Expr *random_membership(const Expr *value)
{
    const Type *type = type_plain(context->shared, value->type);
    const Vector *set = random_values(type, 2 * RANGE_ROWS);
    const Block members = { set->rows, 1, &set };
    return expr_in_blocks(context, value, in_members_for(context, value, &type, 1), &members, 1, random_below(2));
}

static const Expr *random_match(void)
{
    static const char *const names[] = { "like", "notLike", "startsWith" };
    static const char *const patterns[] = { "",   "%",   "a",     "a%",   "a_",     "ab%",
                                            "%b", "a%c", "a\\%%", "a\\_", "b\\\\%", "aa" };
    const Expr *pattern = expr_constant(context, vector_of_str(context->arena, str_of(PICK(patterns))));
    if (random_below(4) == 0)
        return EXPR_CALL_OF(context, "startsWith", columns[STRING], random_constant(columns[STRING]->type));
    return EXPR_CALL_OF(context, PICK(names), columns[STRING], pattern);
}

static const Expr *random_condition(u32 depth)
{
    switch (random_below(depth ? 14 : 9)) {
    case 0:
        return EXPR_CALL_OF(context, PICK(comparisons), random_number_constant(), random_number(2));
    case 1:
        return EXPR_CALL_OF(context, PICK(comparisons), columns[STRING], random_constant(columns[STRING]->type));
    case 2:
        return random_membership(columns[random_below(COLUMNS)]);
    case 3:
        return random_match();
    case 4:
        return EXPR_CALL_OF(context, random_below(2) ? "isNull" : "isNotNull", random_number(1));
    case 5:
        return random_number(1);
    case 6:
    case 7:
    case 8:
        return EXPR_CALL_OF(context, PICK(comparisons), random_number(2), random_number_constant());
    case 9:
        return EXPR_CALL_OF(context, "not", random_condition(depth - 1));
    default:
        return EXPR_CALL_OF(context, random_below(2) ? "and" : "or", random_condition(depth - 1),
                            random_condition(depth - 1));
    }
}

static Bounds bounds_of(const Vector *values)
{
    u32 *lows = ARENA_ARRAY(context->arena, u32, RANGES);
    u32 *highs = ARENA_ARRAY(context->arena, u32, RANGES);
    u8 *has_nulls = ARENA_ZEROED(context->arena, u8, RANGES);
    for (u32 row = 0; row < ROWS; row++) {
        u32 range = row / RANGE_ROWS;
        bool is_first = row % RANGE_ROWS == 0;
        has_nulls[range] |= vector_is_null(values, row);
        /* NaN is above every number in both, so it ends up as the high bound; NULL is chosen last. */
        if (is_first || value_compare(values, row, values, lows[range], false) < 0)
            lows[range] = row;
        if (is_first || vector_is_null(values, highs[range]) ||
            (!vector_is_null(values, row) && value_compare(values, row, values, highs[range], false) > 0))
            highs[range] = row;
    }
    return (Bounds){ vector_gather(context->arena, values, lows, RANGES),
                     vector_gather(context->arena, values, highs, RANGES), NULL, has_nulls };
}

static void check_one_condition(void *verdict_counts)
{
    static const TypeId types[COLUMNS] = { TYPE_INT8, TYPE_UINT8, TYPE_INT16, TYPE_FLOAT64, TYPE_STRING };
    Arena *arena = context->arena;
    Block block = block_new(arena, COLUMNS, ROWS);
    Bounds bounds[COLUMNS];
    for (u32 i = 0; i < COLUMNS; i++) {
        columns[i] = expr_column(context, i, type_with_flags(arena, type_of(types[i]), i == NULLABLE, false));
        block.columns[i] = random_values(columns[i]->type, ROWS);
        bounds[i] = random_below(10) ? bounds_of(block.columns[i]) : (Bounds){ 0 };
    }
    const Expr *condition = random_condition(3);
    const RangeTest *test = range_test_create(context, condition, columns, COLUMNS);
    if (!test)
        return;
    const u8 *verdicts = pruner_judge(pruner_create(context, arena, test), arena, bounds, RANGES);
    const Vector *results = evaluate(context, arena, condition, &block);
    for (u32 row = 0; row < ROWS; row++) {
        Verdict verdict = verdicts[row / RANGE_ROWS];
        ((u64 *)verdict_counts)[verdict]++;
        if (verdict == (outcome_of(results, row) == MAY_BE_TRUE ? NO_ROW_PASSES : EVERY_ROW_PASSES))
            fail_msg("seed %lu: row %u contradicts the verdict %d", seed, row, verdict);
    }
}

static void verdicts_hold_for_every_row_and_are_often_decisive(void **state)
{
    Arena *arena = arena_create();
    Query query = { .settings = default_settings };
    context = &(Context){ &query, &query.settings, arena, arena };
    u64 counts[EVERY_ROW_PASSES + 1] = { 0 };
    for (seed = 1; seed <= 4000; seed++) {
        random_seed(seed);
        Error error;
        if (!guard(check_one_condition, counts, &error))
            fail_msg("seed %lu: %s", seed, error.message);
        arena_reset(arena);
    }
    assert_true(counts[NO_ROW_PASSES] > counts[SOME_ROWS_MAY_PASS] / 4);
    assert_true(counts[EVERY_ROW_PASSES] > counts[SOME_ROWS_MAY_PASS] / 4);
    arena_destroy(arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(verdicts_hold_for_every_row_and_are_often_decisive),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
