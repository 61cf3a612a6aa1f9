/* Takes a condition apart into checks that bounds can answer. */
#include "runtime/column/sort.h"
#include "sql/functions/arguments.h"
#include "sql/functions/function.h"
#include "sql/functions/in.h"
#include "sql/plan/pruning_tree.h"

/* Shared subexpressions can make a small condition a huge tree. What lies past this many is taken as unknown. */
#define MOST_STEPS 2000
/* A larger set takes longer to sort than it is likely to save. */
#define LARGEST_SET (1 << 17)
#define NO_SUBJECT UINT32_MAX

typedef struct {
    Context *context;
    const Expr *const *subjects;
    u32 subject_count;
    RangeTest *test;
    u32 steps;
} Analysis;

static const Check anything = { CHECK_FIXED, MAY_BE_ANYTHING };

static const Check *analyse(Analysis *analysis, const Expr *condition);

static const Check *both(Analysis *analysis, const Check *left, const Check *right)
{
    if (left == &anything && right == &anything)
        return &anything;
    return ARENA_NEW(analysis->context->shared, Check, CHECK_AND, .left = left, .right = right);
}

static const Check *negation(Analysis *analysis, const Check *check)
{
    if (check->kind == CHECK_NOT)
        return check->left;
    return check == &anything ? check : ARENA_NEW(analysis->context->shared, Check, CHECK_NOT, .left = check);
}

static const Check *either(Analysis *analysis, const Check *left, const Check *right)
{
    return negation(analysis, both(analysis, negation(analysis, left), negation(analysis, right)));
}

/* For a condition that needs `check` to hold, and more besides. */
static const Check *at_least(Analysis *analysis, const Check *check)
{
    return both(analysis, check, &anything);
}

static const Check *leaf(Analysis *analysis, Check check)
{
    analysis->test->used[check.subject] = true;
    if (check.expr)
        check.evaluator = analysis->test->evaluator_count++;
    return arena_copy(analysis->context->shared, &check, sizeof check);
}

static u32 find_subject(const Analysis *analysis, const Expr *expr)
{
    if (expr->type->layout >= LAYOUT_ARRAY)
        return NO_SUBJECT;
    for (u32 i = 0; i < analysis->subject_count; i++)
        if (analysis->subjects[i] && expr_equal(analysis->subjects[i], expr))
            return i;
    return NO_SUBJECT;
}

/* The position of the call's only argument that is not constant, or its count. */
static u32 only_variable(const Call *call)
{
    u32 found = call->count;
    for (u32 i = 0; i < call->count; i++) {
        if (call->arguments[i]->kind == EXPR_CONSTANT)
            continue;
        if (found < call->count)
            return call->count;
        found = i;
    }
    return found;
}

static bool is_inequality(const Expr *expr)
{
    return expr_is_call(expr, "less") || expr_is_call(expr, "lessOrEquals") || expr_is_call(expr, "greater") ||
           expr_is_call(expr, "greaterOrEquals");
}

/* If `expr` is monotonic in a subject, fills in the check's subject, expression and outcomes. */
static bool follow_chain(Analysis *analysis, const Expr *expr, Check *check)
{
    Context *context = analysis->context;
    check->subject = find_subject(analysis, expr);
    if (check->subject != NO_SUBJECT) {
        check->expr = expr_column(context, 0, expr->type);
        check->outcomes = MAY_BE_NULL;
        return true;
    }
    if (expr->kind != EXPR_CALL || expr->varies || !(expr->call->monotonic || is_inequality(expr)))
        return false;
    const Call *call = expr->call;
    u32 variable = only_variable(call);
    if (variable == call->count || !follow_chain(analysis, call->arguments[variable], check))
        return false;
    const Expr **arguments = arena_copy(context->shared, call->arguments, call->count * sizeof *arguments);
    arguments[variable] = check->expr;
    check->expr = expr_with_arguments(context, expr, arguments);
    if (call->function->takes_nulls)
        check->outcomes = MAY_BE_ANYTHING;
    return true;
}

static bool is_monotonic(Analysis *analysis, const Expr *expr)
{
    return follow_chain(analysis, expr, &(Check){ 0 });
}

static const Check *step(Analysis *analysis, const Expr *condition)
{
    Check check = { CHECK_STEP };
    return follow_chain(analysis, condition, &check) ? leaf(analysis, check) : &anything;
}

static const Check *comparison(Analysis *analysis, const char *name, const Expr *left, const Expr *right)
{
    return analyse(analysis, EXPR_CALL_OF(analysis->context, name, left, right));
}

static const Check *equality(Analysis *analysis, const Expr *variable, const Expr *constant)
{
    if (!is_monotonic(analysis, variable))
        return &anything;
    return both(analysis, comparison(analysis, "greaterOrEquals", variable, constant),
                comparison(analysis, "lessOrEquals", variable, constant));
}

static const Check *analyse_equals(Analysis *analysis, const Expr *condition)
{
    const Call *call = condition->call;
    u32 position = only_variable(call);
    if (call->count != 2 || position == 2)
        return &anything;
    return equality(analysis, call->arguments[position], call->arguments[1 - position]);
}

static const Check *membership(Analysis *analysis, const Expr *variable, const Vector *values)
{
    Context *context = analysis->context;
    Check check = { CHECK_SET, .values = values };
    if (values->rows > LARGEST_SET || !follow_chain(analysis, variable, &check))
        return &anything;
    Arena *scratch = arena_child(context->arena);
    const u32 *order = sort_rows(scratch, &(Block){ values->rows, 1, &values }, &(SortKey){ 0 }, 1, values->rows);
    check.order = arena_copy(context->shared, order, values->rows * sizeof *order);
    arena_destroy(scratch);
    /* Whether NULL is in a set depends on a setting. */
    check.outcomes = MAY_BE_ANYTHING;
    return leaf(analysis, check);
}

static const Check *analyse_in(Analysis *analysis, const Expr *condition)
{
    const Expr *variable = condition->call->arguments[0];
    const Vector *values = in_set_values(condition->call);
    if (!expr_is_call(variable, "tuple"))
        return membership(analysis, variable, values);
    const Check *check = &anything;
    for (u32 i = 0; i < variable->call->count; i++)
        if (!variable->type->children[i]->nullable)
            check = both(analysis, check, membership(analysis, variable->call->arguments[i], values->children[i]));
    return check;
}

/* The strings with a prefix lie between it and the same with its last byte raised. */
static const Check *has_prefix(Analysis *analysis, const Expr *string, Str prefix)
{
    Context *context = analysis->context;
    const Check *from = comparison(analysis, "greaterOrEquals", string, expr_string(context, prefix));
    char *end = arena_copy(context->arena, prefix.data, prefix.size);
    size_t size = prefix.size;
    while (size > 0 && (u8)end[size - 1] == UINT8_MAX)
        size--;
    if (size == 0)
        return from;
    end[size - 1] = (char)((u8)end[size - 1] + 1);
    return both(analysis, from, comparison(analysis, "less", string, expr_string(context, (Str){ end, size })));
}

static bool is_special(char byte)
{
    return byte == '%' || byte == '_' || byte == '\\';
}

static const Check *matches_pattern(Analysis *analysis, const Expr *string, Str pattern)
{
    Buffer prefix = { analysis->context->arena };
    size_t at = 0;
    for (; at < pattern.size && pattern.data[at] != '%' && pattern.data[at] != '_'; at++) {
        if (pattern.data[at] == '\\') {
            if (at + 1 == pattern.size || !is_special(pattern.data[at + 1]))
                break;
            at++;
        }
        buffer_add_byte(&prefix, pattern.data[at]);
    }
    if (prefix.size == 0)
        return &anything;
    const Check *check = has_prefix(analysis, string, buffer_finish(&prefix));
    return str_is(str_slice(pattern, at, pattern.size - at), "%") ? check : at_least(analysis, check);
}

/* like, notLike and startsWith. */
static const Check *analyse_match(Analysis *analysis, const Expr *condition)
{
    const Call *call = condition->call;
    if (call->written_count != 2)
        return &anything;
    const Expr *string = call->arguments[0];
    const Expr *pattern = call->written[1];
    if (string->type->id != TYPE_STRING || pattern->type->id != TYPE_STRING || pattern->kind != EXPR_CONSTANT ||
        vector_is_null(pattern->value, 0) || !is_monotonic(analysis, string))
        return &anything;
    Str text = vector_str(pattern->value, 0);
    return expr_is_call(condition, "startsWith") ? has_prefix(analysis, string, text)
                                                 : matches_pattern(analysis, string, text);
}

static const Check *is_empty(Analysis *analysis, const Expr *string)
{
    return string->type->id == TYPE_STRING ? equality(analysis, string, expr_string(analysis->context, STR("")))
                                           : &anything;
}

static const Check *is_null(Analysis *analysis, const Expr *value)
{
    u32 subject = find_subject(analysis, value);
    return subject == NO_SUBJECT ? &anything
                                 : leaf(analysis, (Check){ CHECK_IS_NULL, MAY_BE_TRUE, .subject = subject });
}

static const Check *is_nonzero(Analysis *analysis, const Expr *number)
{
    if (!is_monotonic(analysis, number))
        return &anything;
    const Expr *zero = expr_integer(analysis->context, type_of(TYPE_UINT8), 0);
    return negation(analysis, equality(analysis, number, zero));
}

static const Check *analyse_operands(Analysis *analysis, const Expr *condition)
{
    const Call *call = condition->call;
    const Check *check = analyse(analysis, call->arguments[0]);
    for (u32 i = 1; i < call->count; i++) {
        const Check *next = analyse(analysis, call->arguments[i]);
        check = expr_is_call(condition, "and") ? both(analysis, check, next) : either(analysis, check, next);
        if (analysis->steps > MOST_STEPS && next == &anything)
            break;
    }
    return check;
}

static const Check *analyse_first_argument(Analysis *analysis, const Expr *condition)
{
    return analyse(analysis, condition->call->arguments[0]);
}

static const Check *analyse_empty(Analysis *analysis, const Expr *condition)
{
    return is_empty(analysis, condition->call->arguments[0]);
}

static const Check *analyse_is_null(Analysis *analysis, const Expr *condition)
{
    return is_null(analysis, condition->call->arguments[0]);
}

static const struct {
    const char *name;
    const Check *(*analyse)(Analysis *analysis, const Expr *condition);
    bool negated;
} known_calls[] = {
    { "and", analyse_operands },
    { "or", analyse_operands },
    { "not", analyse_first_argument, true },
    { "equals", analyse_equals },
    { "notEquals", analyse_equals, true },
    { "less", step },
    { "lessOrEquals", step },
    { "greater", step },
    { "greaterOrEquals", step },
    { "in", analyse_in },
    { "notIn", analyse_in, true },
    { "like", analyse_match },
    { "notLike", analyse_match, true },
    { "startsWith", analyse_match },
    { "empty", analyse_empty },
    { "notEmpty", analyse_empty, true },
    { "isNull", analyse_is_null },
    { "isNotNull", analyse_is_null, true },
};

typedef struct {
    Analysis *analysis;
    u32 subject;
    bool reads_more;
} SoleSubject;

static bool note_subject(void *data, const Expr *expr)
{
    SoleSubject *sole = data;
    u32 subject = find_subject(sole->analysis, expr);
    if (sole->subject == NO_SUBJECT)
        sole->subject = subject;
    sole->reads_more |= subject == NO_SUBJECT ? expr->kind == EXPR_COLUMN : subject != sole->subject;
    return subject == NO_SUBJECT && !sole->reads_more;
}

static const Expr *replace_subject(void *data, const Expr *expr)
{
    Analysis *analysis = data;
    return find_subject(analysis, expr) == NO_SUBJECT ? NULL : expr_column(analysis->context, 0, expr->type);
}

/* Any function of one subject is known where that has one value, as a partition's key has. Not so for floats, whose
 * two zeros are equal. */
static const Check *point(Analysis *analysis, const Expr *condition)
{
    SoleSubject sole = { analysis, NO_SUBJECT, condition->varies };
    expr_walk(analysis->context, condition, note_subject, &sole);
    if (sole.reads_more || sole.subject == NO_SUBJECT || type_is_float(analysis->subjects[sole.subject]->type))
        return &anything;
    const Expr *expr = expr_rewrite(analysis->context, condition, replace_subject, analysis);
    return leaf(analysis, (Check){ CHECK_POINT, MAY_BE_ANYTHING, .subject = sole.subject, .expr = expr });
}

static const Check *analyse(Analysis *analysis, const Expr *condition)
{
    if (++analysis->steps > MOST_STEPS || !type_is_native_number(condition->type))
        return &anything;
    if (condition->kind == EXPR_CONSTANT)
        return ARENA_NEW(analysis->context->shared, Check, CHECK_FIXED, outcome_of(condition->value, 0));
    u32 known = 0;
    while (known < COUNT_OF(known_calls) && !expr_is_call(condition, known_calls[known].name))
        known++;
    const Check *check;
    if (known == COUNT_OF(known_calls) || find_subject(analysis, condition) != NO_SUBJECT) {
        check = is_nonzero(analysis, condition);
    } else {
        check = known_calls[known].analyse(analysis, condition);
        check = known_calls[known].negated ? negation(analysis, check) : check;
    }
    return check == &anything ? point(analysis, condition) : check;
}

const RangeTest *range_test_create(Context *context, const Expr *condition, const Expr *const *subjects, u32 count)
{
    if (!condition || count == 0 || !context->settings->allow_optimizations)
        return NULL;
    RangeTest *test = ARENA_NEW(context->shared, RangeTest, .used = ARENA_ZEROED(context->shared, bool, count));
    test->root = analyse(&(Analysis){ context, subjects, count, test }, condition);
    return memchr(test->used, true, count) ? test : NULL;
}

bool range_test_uses(const RangeTest *test, u32 subject)
{
    return test->used[subject];
}
