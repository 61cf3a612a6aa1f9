#include "sql/statements/checks.h"

#include "sql/analysis/name_map.h"
#include "sql/engines/merge_tree/columns.h"
#include "sql/exec/mask.h"
#include "sql/exec/tap.h"
#include "sql/functions/arguments.h"
#include "sql/syntax/print.h"

typedef struct {
    const Expr *holds;
    ErrorCode code;
    Str problem;
} Check;

typedef LIST(Check) Checks;

typedef struct {
    Tap tap;
    Str table;
    u32 first_column;
    Checks checks;
} CheckTap;

static void add_constraints(Context *context, const Table *table, Checks *checks)
{
    NameMap names = { context->arena };
    FOR_EACH (constraint, table->definition->create.constraints) {
        if (name_map_add(&names, constraint->name, constraint))
            fail(ILLEGAL_COLUMN, "There are two constraints named `%s`", constraint->name.data);
        if (constraint->is_assumed)
            continue;
        const Expr *holds = table_analyze_stored(context, table, constraint->condition);
        Str text = node_sql(context->arena, constraint->condition);
        if (!type_is_native_number(holds->type))
            fail(UNSUPPORTED_METHOD, "The constraint `%s` must be true or false, and %s is not", constraint->name.data,
                 text.data);
        LIST_ADD(context->arena, checks,
                 (Check){ holds, VIOLATED_CONSTRAINT,
                          str_format(context->shared, "breaks the constraint `%s` (%s)", constraint->name.data,
                                     text.data) });
    }
}

static void add_either_value(Context *context, const Table *table, u32 position, i64 other, Checks *checks)
{
    if (position == NO_COLUMN)
        return;
    const Field *field = &table->fields.items[position];
    const Expr *column = expr_column(context, position, field->type);
    const Expr *is_one = EXPR_CALL_OF(context, "equals", column, expr_integer(context, field->type, 1));
    const Expr *is_other = EXPR_CALL_OF(context, "equals", column, expr_integer(context, field->type, other));
    LIST_ADD(context->arena, checks,
             (Check){ EXPR_CALL_OF(context, "or", is_one, is_other), INCORRECT_DATA,
                      str_format(context->shared, "has neither 1 nor %ld in `%s`", other, field->name.data) });
}

static void add_nested_sizes(Context *context, const Table *table, Checks *checks)
{
    NameMap firsts = { context->arena };
    FOR_EACH (field, table->fields) {
        const Field *first =
            table_nested_name(field).size ? name_map_add(&firsts, table_nested_name(field), field) : NULL;
        if (!first)
            continue;
        const Expr *size = EXPR_CALL_OF(context, "length", expr_column(context, field->id, field->type));
        const Expr *wanted = EXPR_CALL_OF(context, "length", expr_column(context, first->id, first->type));
        LIST_ADD(
            context->arena, checks,
            (Check){ EXPR_CALL_OF(context, "equals", size, wanted), SIZES_OF_ARRAYS_DONT_MATCH,
                     str_format(context->shared, "has arrays of different sizes in `%s` and `%s`, which are Nested",
                                first->name.data, field->name.data) });
    }
}

static Checks checks_of(Context *context, const Table *table)
{
    Checks checks = { 0 };
    add_constraints(context, table, &checks);
    add_either_value(context, table, table->roles.sign, -1, &checks);
    add_either_value(context, table, table->roles.is_deleted, 0, &checks);
    add_nested_sizes(context, table, &checks);
    return checks;
}

void checks_validate(Context *context, const Table *table)
{
    checks_of(context, table);
}

static void test_block(Context *context, Tap *tap, Arena *arena, const Block *block)
{
    const CheckTap *self = (const CheckTap *)tap;
    for (u32 i = 0; i < self->checks.count; i++) {
        const Check *check = &self->checks.items[i];
        if (memchr(mask_of_true(arena, block->columns[self->first_column + i]), false, block->rows))
            fail(check->code, "A row for the table `%.*s` %s", STR_ARG(self->table), check->problem.data);
    }
}

Sink *checks_enforce(Context *context, const Table *table, Rel *project, const GivenColumn *given, const bool *changed,
                     Sink *next)
{
    CheckTap *tap = ARENA_NEW(context->shared, CheckTap, { test_block }, table->stored.name, project->fields.count);
    Checks checks = checks_of(context, table);
    FOR_EACH (check, checks) {
        if (changed && !reads_marked_column(context, changed, (Exprs){ &check->holds, 1 }))
            continue;
        rel_add_expr(context, project, STR("check"), expr_over_given(context, check->holds, given));
        LIST_ADD(context->shared, &tap->checks, *check);
    }
    return tap->checks.count ? tap_sink(context, &tap->tap, next) : next;
}
