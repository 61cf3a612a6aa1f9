/* Each function here that returns false may have left text behind, which postgres_add_where() takes back. */
#include "sql/engines/postgres/condition.h"

#include <math.h>

#include "sql/engines/postgres/quote.h"
#include "sql/exec/evaluator.h"
#include "sql/formats/value_text.h"
#include "sql/functions/arguments.h"
#include "sql/functions/in.h"
#include "sql/functions/moments.h"

#define MOST_LISTED_VALUES 10000
#define NANOSECOND_SCALE 9
/* PostgreSQL has no year 0. */
#define FIRST_WRITTEN_DAY (366 - DAYS_BEFORE_1970)
#define LAST_WRITTEN_DAY (LAST_SECOND / SECONDS_PER_DAY)

typedef enum { IS_EQUAL, IS_UNEQUAL, IS_LESS, IS_AT_MOST, IS_GREATER, IS_AT_LEAST, COMPARISONS } Comparison;

static const struct {
    const char *function;
    const char *sign;
} comparisons[COMPARISONS] = {
    { "equals", "=" },        { "notEquals", "<>" }, { "less", "<" },
    { "lessOrEquals", "<=" }, { "greater", ">" },    { "greaterOrEquals", ">=" },
};

/* How a column's values compare, if reading them changes none. */
typedef enum { AS_NOTHING, AS_EXACT_NUMBER, AS_FLOAT, AS_DATE, AS_TIME, AS_UUID, AS_STRING } Family;

typedef struct {
    Context *context;
    const PostgresTable *table;
    Buffer *sql;
    Block nulls; /* one row: what each column reads a NULL as */
} Writer;

static bool is_exact_number(const Type *type)
{
    return type_is_integer(type) || type->id == TYPE_DECIMAL;
}

static const Zone *column_zone(const Writer *writer, const PostgresColumn *column)
{
    return zone_of(column->wire_leaf, writer->context->settings->session_timezone);
}

static Family family_of(const Writer *writer, const PostgresColumn *column)
{
    const Type *type = column->type;
    switch (column->kind) {
    case POSTGRES_BOOL:
    case POSTGRES_INT2:
    case POSTGRES_INT4:
    case POSTGRES_INT8:
    case POSTGRES_NUMERIC:
        return is_exact_number(type) && !column->may_lose_digits ? AS_EXACT_NUMBER : AS_NOTHING;
    case POSTGRES_FLOAT4:
    case POSTGRES_FLOAT8:
        return type->id == TYPE_FLOAT64 || type->id == column->wire->id ? AS_FLOAT : AS_NOTHING;
    case POSTGRES_DATE:
        return type_is_date(type) ? AS_DATE : AS_NOTHING;
    case POSTGRES_TIMESTAMP:
        /* Where clocks change, their order is not that of time. */
        return type_is_datetime(type) && zone_is_fixed(column_zone(writer, column)) ? AS_TIME : AS_NOTHING;
    case POSTGRES_TIMESTAMPTZ:
        return type_is_datetime(type) ? AS_TIME : AS_NOTHING;
    case POSTGRES_UUID:
        return type->id == TYPE_UUID ? AS_UUID : AS_NOTHING;
    case POSTGRES_TEXT:
    case POSTGRES_ENUM:
        return type->id == TYPE_STRING && writer->table->is_utf8 ? AS_STRING : AS_NOTHING;
    default:
        return AS_NOTHING;
    }
}

/* The collation "C" compares bytes. Equality does without it where it can, because an index is then of use. */
static void add_operand(const Writer *writer, const PostgresColumn *column, bool needs_order)
{
    buffer_add_str(writer->sql, column->quoted_name);
    if (column->kind == POSTGRES_BOOL || column->kind == POSTGRES_ENUM)
        buffer_add_text(writer->sql, column->kind == POSTGRES_BOOL ? "::int4" : "::text");
    if (column->kind >= POSTGRES_TEXT && (needs_order || !column->equals_by_bytes))
        buffer_add_text(writer->sql, " COLLATE \"C\"");
}

/* PostgreSQL's text is UTF-8 without zero bytes. */
static bool can_be_text(Context *context, Str text)
{
    const Expr *is_valid = EXPR_CALL_OF(context, "isValidUTF8", expr_string(context, text));
    return vector_integer(is_valid->value, 0) && !(text.size && memchr(text.data, 0, text.size));
}

static bool add_day(Buffer *sql, i128 days)
{
    if (days < FIRST_WRITTEN_DAY || days > LAST_WRITTEN_DAY)
        return false;
    CivilDate date = calendar_date((i32)days);
    buffer_printf(sql, "%04d-%02u-%02u", date.year, date.month, date.day);
    return true;
}

static Str plain_text(Context *context, const Vector *values, u32 row)
{
    if (values->type->id == TYPE_BOOL)
        values = vector_retype(context->arena, values, type_of(TYPE_UINT8));
    return text_of_value(context->arena, &default_settings, values, row, TEXT_PLAIN);
}

static bool add_literal(const Writer *writer, Family family, const Vector *values, u32 row)
{
    Buffer *sql = writer->sql;
    const Type *type = values->type;
    if (family == AS_EXACT_NUMBER && is_exact_number(type)) {
        buffer_add_str(sql, plain_text(writer->context, values, row));
    } else if (family == AS_FLOAT && type_is_float(type) && !isnan(vector_f64(values, row))) {
        buffer_printf(sql, "'%.17g'::float8", vector_f64(values, row));
    } else if (family == AS_DATE && type_is_date(type)) {
        buffer_add_byte(sql, '\'');
        bool is_written = add_day(sql, vector_integer(values, row));
        buffer_add_byte(sql, '\'');
        return is_written;
    } else if (family == AS_UUID && type->id == TYPE_UUID) {
        postgres_add_string(sql, plain_text(writer->context, values, row));
    } else if (family == AS_STRING && type->id == TYPE_STRING &&
               can_be_text(writer->context, vector_str(values, row))) {
        postgres_add_string(sql, vector_str(values, row));
    } else {
        return false;
    }
    return true;
}

static i128 round_down(i128 value, i128 step)
{
    return value - (value % step + step) % step;
}

static bool add_time_bound(const Writer *writer, const PostgresColumn *column, const char *sign, i128 nanoseconds)
{
    const i128 per_second = powers_of_ten[NANOSECOND_SCALE];
    if (column->kind == POSTGRES_TIMESTAMP)
        nanoseconds += zone_period(column_zone(writer, column), 0).offset * per_second;
    i128 midnight = round_down(nanoseconds, SECONDS_PER_DAY * per_second);
    u32 second = (nanoseconds - midnight) / per_second;
    u32 microsecond = (nanoseconds - midnight) % per_second / 1000;
    buffer_printf(writer->sql, "%s %s '", column->quoted_name.data, sign);
    bool is_written = add_day(writer->sql, midnight / (SECONDS_PER_DAY * per_second));
    buffer_printf(writer->sql, " %02u:%02u:%02u.%06u%s'", second / SECONDS_PER_HOUR,
                  second % SECONDS_PER_HOUR / SECONDS_PER_MINUTE, second % SECONDS_PER_MINUTE, microsecond,
                  column->kind == POSTGRES_TIMESTAMP ? "" : "+00");
    return is_written;
}

/* A time is rounded down as it is read, so the times that equal a constant are those from `low` to before `high`. */
static bool add_time_comparison(const Writer *writer, const PostgresColumn *column, Comparison comparison,
                                const Vector *constant)
{
    if (!type_is_datetime(constant->type))
        return false;
    i128 time = (i128)vector_integer(constant, 0) * powers_of_ten[NANOSECOND_SCALE - constant->type->scale];
    i128 step = powers_of_ten[NANOSECOND_SCALE - column->wire_leaf->scale];
    i128 low = round_down(time + step - 1, step);
    i128 high = round_down(time, step) + step;
    if (comparison == IS_LESS || comparison == IS_AT_MOST)
        return add_time_bound(writer, column, "<", comparison == IS_LESS ? low : high);
    if (comparison == IS_GREATER || comparison == IS_AT_LEAST)
        return add_time_bound(writer, column, ">=", comparison == IS_GREATER ? high : low);
    bool is_equality = comparison == IS_EQUAL;
    bool has_low = add_time_bound(writer, column, is_equality ? ">=" : "<", low);
    buffer_add_text(writer->sql, is_equality ? " AND " : " OR ");
    return has_low && add_time_bound(writer, column, is_equality ? "<" : ">=", high);
}

static bool add_comparison(const Writer *writer, const PostgresColumn *column, Comparison comparison,
                           const Vector *constant)
{
    Family family = family_of(writer, column);
    bool needs_order = comparison > IS_UNEQUAL;
    if (family == AS_TIME)
        return add_time_comparison(writer, column, comparison, constant);
    /* UUIDs have another order there. */
    if (family == AS_UUID && needs_order)
        return false;
    /* There, NaN is greater than any number. */
    if (family == AS_FLOAT && comparison >= IS_GREATER)
        buffer_printf(writer->sql, "%s <> 'NaN' AND ", column->quoted_name.data);
    add_operand(writer, column, needs_order);
    buffer_printf(writer->sql, " %s ", comparisons[comparison].sign);
    return add_literal(writer, family, constant, 0);
}

/* Stoa's sets tell 0 from -0. */
static bool add_membership(const Writer *writer, const PostgresColumn *column, const Vector *values, bool is_negated)
{
    Family family = family_of(writer, column);
    bool is_written = family != AS_FLOAT && values->rows > 0 && values->rows <= MOST_LISTED_VALUES;
    add_operand(writer, column, false);
    buffer_add_text(writer->sql, is_negated ? " NOT IN (" : " IN (");
    for (u32 row = 0; is_written && row < values->rows; row++) {
        buffer_add_text(writer->sql, row ? ", " : "");
        is_written = add_literal(writer, family, values, row);
    }
    buffer_add_byte(writer->sql, ')');
    return is_written;
}

/* The two differ on a backslash that escapes nothing. */
static bool add_likeness(const Writer *writer, const PostgresColumn *column, const Vector *pattern, bool is_negated)
{
    add_operand(writer, column, false);
    buffer_add_text(writer->sql, is_negated ? " NOT LIKE " : " LIKE ");
    return family_of(writer, column) == AS_STRING && add_literal(writer, AS_STRING, pattern, 0) &&
           !memchr(vector_str(pattern, 0).data, '\\', vector_str(pattern, 0).size);
}

/* For a value that is not NULL. It gives NULL for one that is. */
static bool add_test(const Writer *writer, const PostgresColumn *column, const Expr *test)
{
    if (test->kind == EXPR_COLUMN)
        return add_comparison(writer, column, IS_UNEQUAL,
                              vector_of_integer(writer->context->arena, type_of(TYPE_UINT8), 0));
    const Call *call = test->call;
    if (expr_is_call(test, "in") || expr_is_call(test, "notIn"))
        return call->count == 1 && add_membership(writer, column, in_set_values(call), expr_is_call(test, "notIn"));
    const Vector *constant = call->count == 2 ? call_constant(call, 1) : NULL;
    if (!constant || vector_is_null(constant, 0))
        return false;
    if (expr_is_call(test, "like") || expr_is_call(test, "notLike"))
        return add_likeness(writer, column, constant, expr_is_call(test, "notLike"));
    for (Comparison comparison = 0; comparison < COMPARISONS; comparison++)
        if (expr_is_call(test, comparisons[comparison].function))
            return add_comparison(writer, column, comparison, constant);
    return false;
}

/* A column that is not Nullable reads NULL as its default, for which the test has an answer. */
static void add_answer_for_null(const Writer *writer, const PostgresColumn *column, const Expr *test)
{
    const Vector *answer = evaluate(writer->context, writer->context->arena, test, &writer->nulls);
    if (vector_is_null(answer, 0))
        return;
    bool is_true = test->kind == EXPR_CALL && vector_integer(answer, 0);
    buffer_printf(writer->sql, is_true ? " OR %s IS NULL" : " AND %s IS NOT NULL", column->quoted_name.data);
}

static bool add_column_test(const Writer *writer, const Expr *test)
{
    bool has_operand = test->kind == EXPR_CALL && test->call->count;
    const Expr *operand = has_operand ? expr_before_widening(test->call->arguments[0]) : test;
    if (operand->kind != EXPR_COLUMN)
        return false;
    const PostgresColumn *column = &writer->table->columns.items[operand->column];
    if (expr_is_call(test, "isNull") || expr_is_call(test, "isNotNull")) {
        buffer_printf(writer->sql, "%s IS %sNULL", column->quoted_name.data,
                      expr_is_call(test, "isNull") ? "" : "NOT ");
        /* A row whose fields are all NULL also IS NULL there. */
        return column->type->nullable && column->kind != POSTGRES_OTHER;
    }
    buffer_add_byte(writer->sql, '(');
    if (!add_test(writer, column, test))
        return false;
    buffer_add_byte(writer->sql, ')');
    if (column->may_be_null)
        add_answer_for_null(writer, column, test);
    return true;
}

static bool add_condition(const Writer *writer, const Expr *condition)
{
    bool is_negation = expr_is_call(condition, "not");
    bool is_written = true;
    buffer_add_text(writer->sql, is_negation ? "(NOT " : "(");
    if (is_negation || expr_is_call(condition, "and") || expr_is_call(condition, "or")) {
        for (u32 i = 0; is_written && i < condition->call->count; i++) {
            buffer_add_text(writer->sql, !i ? "" : expr_is_call(condition, "and") ? " AND " : " OR ");
            is_written = add_condition(writer, condition->call->arguments[i]);
        }
    } else {
        is_written = add_column_test(writer, condition);
    }
    buffer_add_byte(writer->sql, ')');
    return is_written;
}

bool postgres_add_where(Context *context, Buffer *sql, const PostgresTable *table, const Expr *condition)
{
    Writer writer = { context, table, sql, block_new(context->arena, table->columns.count, 1) };
    for (u32 i = 0; i < table->columns.count; i++)
        writer.nulls.columns[i] = vector_defaults(context->arena, table->columns.items[i].type, 1);
    Exprs conjuncts = { 0 };
    expr_add_conjuncts(context->arena, &conjuncts, condition);
    u32 written = 0;
    FOR_EACH (conjunct, conjuncts) {
        size_t start = sql->size;
        buffer_add_text(sql, written ? " AND " : " WHERE ");
        if (add_condition(&writer, *conjunct))
            written++;
        else
            sql->size = start;
    }
    return written == conjuncts.count;
}
