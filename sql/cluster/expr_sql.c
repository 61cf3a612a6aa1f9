#include "sql/cluster/expr_sql.h"

#include "runtime/column/compare.h"
#include "sql/analysis/analyze.h"
#include "sql/cluster/greeting.h"
#include "sql/engines/keyed/keyed.h"
#include "sql/formats/binary/native.h"
#include "sql/formats/value_text.h"
#include "sql/functions/arguments.h"
#include "sql/functions/in.h"
#include "sql/syntax/parser.h"
#include "sql/syntax/print.h"

/* Shared subexpressions are written out, and a shard takes no more than max_query_size. */
#define LONGEST_TEXT (32 * KIB)
/* A larger set goes along as a table. */
#define MOST_LISTED_BYTES 512

static const Vector *refuse_to_run(const Batch *batch)
{
    if (batch->call->count)
        remote_fail_without_global();
    fail(NOT_IMPLEMENTED, "%s must be computed on the shards, and they cannot run this query",
         ((const ShardWork *)batch->call->data)->before.data);
}

static const Function on_shards = { "onShards", .kernel = refuse_to_run, .takes_nulls = true };

const Expr *expr_on_shards(Context *context, ShardWork work, const Expr *argument, const Type *type)
{
    /* The texts tell two of these apart. */
    const Expr *all[] = { argument, expr_string(context, work.before), expr_string(context, work.after) };
    const Expr **written = arena_copy(context->shared, all, sizeof all);
    u32 count = argument != NULL;
    const Type **types = exprs_types(context->shared, (Exprs){ written, count });
    Call *call = ARENA_NEW(context->shared, Call, &on_shards, count, written, types, .result = type,
                           .kernel = refuse_to_run, .data = arena_copy(context->shared, &work, sizeof work),
                           .can_fail = true, .written = written + !count, .written_count = count + 2);
    return expr_of_call(context, call, type);
}

typedef struct {
    Context *context;
    Str text;
    Fields fields;
    const Expr *result;
} Reading;

static void read_back(void *argument)
{
    Reading *reading = argument;
    Context *context = reading->context;
    reading->result = analyze_expression(context, parse_expression(context->arena, reading->text), reading->fields);
}

/* NULL if it means nothing. */
static const Expr *meaning_of(Context *context, Str text, Fields fields)
{
    Reading reading = { context, text, fields };
    guard(read_back, &reading, &(Error){ 0 });
    context_check(context);
    return reading.result;
}

static Str cast_sql(Arena *arena, Str value, const Type *type)
{
    Buffer text = { arena };
    buffer_printf(&text, "%s(%.*s, ", type_holds_nullable_tuple(type) ? "_CAST" : "CAST", STR_ARG(value));
    buffer_add_quoted(&text, str_of(type_name(arena, type)), '\'');
    buffer_add_byte(&text, ')');
    return buffer_finish(&text);
}

static bool has_text(const Type *type)
{
    bool has = type->id != TYPE_STATE;
    for (u32 i = 0; i < type->child_count; i++)
        has = has && has_text(type->children[i]);
    return has;
}

Str constant_sql(Context *context, const Expr *constant)
{
    Arena *arena = context->arena;
    const Vector *value = constant->value;
    if (vector_bytes(value) > LONGEST_TEXT || !has_text(constant->type))
        return STR("");
    Str literal = text_of_value(arena, context->settings, value, 0, TEXT_QUOTED);
    Buffer quoted = { arena };
    buffer_add_quoted(&quoted, text_of_value(arena, context->settings, value, 0, TEXT_PLAIN), '\'');
    /* A time's digits are ambiguous in the hour that clocks repeat. */
    Str number = layout_is_native_integer(value->type->layout) ? str_format(arena, "%ld", vector_integer(value, 0))
                                                               : STR("NULL");
    const Str tries[] = { literal, cast_sql(arena, literal, constant->type),
                          cast_sql(arena, buffer_finish(&quoted), constant->type),
                          cast_sql(arena, number, constant->type) };
    for (size_t i = 0; i < COUNT_OF(tries); i++) {
        const Expr *meant = meaning_of(context, tries[i], (Fields){ 0 });
        if (meant && meant->kind == EXPR_CONSTANT && type_equal(meant->type, constant->type) &&
            value_identical(meant->value, 0, value, 0))
            return tries[i];
    }
    return STR("");
}

Str remote_send_along(Context *context, Remote *remote, Fields fields, const Block *blocks, u32 count)
{
    u64 bytes = 0;
    for (u32 i = 0; i < count; i++)
        bytes += block_bytes(&blocks[i]);
    FOR_EACH (table, remote->tables)
        bytes += table->data.size;
    if (bytes > MOST_ATTACHED_BYTES / 2)
        return STR("");
    Buffer structure = { context->shared }, data = { context->shared };
    FOR_EACH (field, fields)
        buffer_printf(&structure, "%s%s %s", structure.size ? ", " : "", field->name.data,
                      type_name(context->arena, field->type));
    NativeShape shape = native_shape(context, fields, (NativeClient){ 0 });
    native_write_block(&shape, context->arena, &data, &(Block){ 0 });
    for (u32 i = 0; i < count; i++)
        native_write_block(&shape, context->arena, &data, &blocks[i]);
    Str name = remote_new_name(context, STR("_sent"));
    LIST_ADD(context->shared, &remote->tables,
             (ExternalTable){ name, .structure = buffer_finish(&structure), buffer_finish(&data) });
    return name;
}

/* What is too large or too special to be read back. While a text is checked, a column stands in for it. */
typedef struct {
    const Expr *expr;
    ColumnId column;
    Str sql;
} Hole;

typedef struct {
    Context *context;
    Remote *remote;
    bool uses_spellings;
    Buffer text, checked; /* the second has the holes' names */
    Fields fields;
    LIST(Hole) holes;
    bool has_failed;
} Writer;

static void put(Writer *writer, Str text)
{
    buffer_add_str(&writer->text, text);
    buffer_add_str(&writer->checked, text);
    writer->has_failed |= writer->text.size > LONGEST_TEXT;
}

static Str set_sql(Context *context, Remote *remote, const Expr *membership)
{
    const Vector *values = in_set_values(membership->call);
    Str left = expr_sql(context, remote, membership->call->arguments[0]);
    Field field = { 0, STR("member"), values->type };
    Str table = left.size
                    ? remote_send_along(context, remote, (Fields){ &field, 1 }, &(Block){ values->rows, 1, &values }, 1)
                    : STR("");
    if (!table.size)
        return table;
    return cast_sql(context->arena,
                    str_format(context->arena, "%s(%s, %s)", membership->call->function->name, left.data, table.data),
                    membership->type);
}

static Str shard_work_sql(Context *context, Remote *remote, const Expr *expr)
{
    const ShardWork *work = expr->call->data;
    Str argument = expr->call->count ? expr_sql(context, remote, expr->call->arguments[0]) : STR("");
    if (expr->call->count && !argument.size)
        return argument;
    FOR_EACH (table, work->tables)
        LIST_ADD(context->shared, &remote->tables, *table);
    return cast_sql(context->arena,
                    str_format(context->arena, "%s%s%s", work->before.data, argument.data, work->after.data),
                    expr->type);
}

static bool is_large_set(const Expr *expr)
{
    const Call *call = expr->call;
    return (expr_is_call(expr, "in") || expr_is_call(expr, "notIn")) && call->count == 1 &&
           vector_bytes(call->written[1]->value) > MOST_LISTED_BYTES;
}

static void put_hole(Writer *writer, const Expr *expr)
{
    Context *context = writer->context;
    Hole hole = { expr, rel_new_column(context) };
    hole.sql = (is_large_set(expr) ? set_sql : shard_work_sql)(context, writer->remote, expr);
    Str name = str_format(context->arena, "_hole_%u", hole.column);
    LIST_ADD(context->arena, &writer->holes, hole);
    LIST_ADD(context->arena, &writer->fields, (Field){ hole.column, name, expr->type });
    buffer_add_str(&writer->text, hole.sql);
    buffer_add_str(&writer->checked, name);
    writer->has_failed |= !hole.sql.size;
}

/* A dictionary is looked up on this host, so the shards need not have it. */
static bool has_name(const Call *call)
{
    Str name = str_of(call->function->name);
    return function_find(name) == call->function && !keyed_function_names_table(name);
}

static void put_expr(Writer *writer, const Expr *expr, const Names *lambda_inputs);

static Str name_of_column(const Writer *writer, const Expr *column, const Names *lambda_inputs)
{
    if (lambda_inputs)
        return column->column < lambda_inputs->count ? lambda_inputs->items[column->column] : STR("");
    FOR_EACH (field, writer->fields)
        if (field->id == column->column)
            return field->name;
    return STR("");
}

static void put_lambda(Writer *writer, const Call *call, const Names *outer)
{
    Context *context = writer->context;
    Names inputs = { 0 };
    put(writer, STR("("));
    for (u32 i = 0; i < call->lambda->parameter_count; i++) {
        LIST_ADD(context->arena, &inputs, remote_new_name(context, STR("x")));
        put(writer, i ? STR(", ") : STR(""));
        put(writer, inputs.items[i]);
    }
    for (u32 i = call_own_count(call); i < call->count; i++) {
        const Expr *captured = call->arguments[i];
        LIST_ADD(context->arena, &inputs,
                 captured->kind == EXPR_COLUMN ? name_of_column(writer, captured, outer) : STR(""));
    }
    put(writer, STR(") -> "));
    put_expr(writer, call->lambda->body, &inputs);
}

static void put_call(Writer *writer, const Expr *expr, const Names *lambda_inputs)
{
    bool is_spelled = writer->uses_spellings && expr->spelling && !expr->spelling->lambda && has_name(expr->spelling);
    const Call *call = is_spelled ? expr->spelling : expr->call;
    bool is_cast = !is_spelled && expr_is_call(expr, "CAST");
    writer->has_failed |= !is_cast && !has_name(call);
    put(writer, str_of(call->function->name));
    put(writer, STR("("));
    if (call->lambda)
        put_lambda(writer, call, lambda_inputs);
    for (u32 i = 0; i < (is_cast ? 1 : call->written_count); i++) {
        put(writer, i || call->lambda ? STR(", ") : STR(""));
        put_expr(writer, call->written[i], lambda_inputs);
    }
    if (is_cast) {
        Buffer type = { writer->context->arena };
        buffer_add_text(&type, ", ");
        buffer_add_quoted(&type, str_of(type_name(type.arena, expr->type)), '\'');
        put(writer, buffer_finish(&type));
    }
    put(writer, STR(")"));
}

static void put_expr(Writer *writer, const Expr *expr, const Names *lambda_inputs)
{
    if (writer->has_failed)
        return;
    if (expr->kind != EXPR_CALL) {
        Str text = expr->kind == EXPR_COLUMN ? name_of_column(writer, expr, lambda_inputs)
                                             : constant_sql(writer->context, expr);
        put(writer, text);
        writer->has_failed |= !text.size;
    } else if (!lambda_inputs && (expr->call->function == &on_shards || is_large_set(expr))) {
        put_hole(writer, expr);
    } else {
        put_call(writer, expr, lambda_inputs);
    }
}

static const Expr *fill_hole(void *data, const Expr *expr)
{
    const Writer *writer = data;
    FOR_EACH (hole, writer->holes)
        if (expr->kind == EXPR_COLUMN && expr->column == hole->column)
            return hole->expr;
    return NULL;
}

static Str write_checked(Context *context, Remote *remote, const Expr *expr, bool uses_spellings)
{
    Writer writer = { context, remote, uses_spellings, { context->shared }, { context->arena } };
    Exprs columns = expr_columns(context, expr);
    FOR_EACH (column, columns) {
        Str name = remote->columns.items[fields_position(&remote->relation.fields, (*column)->column)].sql;
        LIST_ADD(context->arena, &writer.fields, (Field){ (*column)->column, name, (*column)->type });
    }
    u32 table_count = remote->tables.count;
    put_expr(&writer, expr, NULL);
    const Expr *meant = writer.has_failed ? NULL : meaning_of(context, buffer_finish(&writer.checked), writer.fields);
    if (meant && expr_equal(expr_rewrite(context, meant, fill_hole, &writer), expr))
        return buffer_finish(&writer.text);
    remote->tables.count = table_count;
    return STR("");
}

Str expr_sql(Context *context, Remote *remote, const Expr *expr)
{
    if (expr->kind == EXPR_COLUMN)
        return remote->columns.items[fields_position(&remote->relation.fields, expr->column)].sql;
    Str text = write_checked(context, remote, expr, true);
    return text.size ? text : write_checked(context, remote, expr, false);
}

typedef struct {
    Context *context;
    const AggregateCall *call;
    bool is_same;
} Rebinding;

static void bind_again(void *argument)
{
    Rebinding *rebinding = argument;
    const AggregateCall *call = rebinding->call;
    const AggregateCall *again = aggregate_bind(rebinding->context, call->name, call->parameters, call->arguments);
    rebinding->is_same = str_equal(again->name, call->name) && type_equal(again->result, call->result) &&
                         again->arguments.count == call->arguments.count;
}

static bool add_list(Context *context, Remote *remote, Buffer *text, Exprs exprs)
{
    buffer_add_byte(text, '(');
    FOR_EACH (expr, exprs) {
        Str item = expr_sql(context, remote, *expr);
        if (!item.size)
            return false;
        buffer_printf(text, "%s%s", expr == exprs.items ? "" : ", ", item.data);
    }
    buffer_add_byte(text, ')');
    return true;
}

Str aggregate_sql(Context *context, Remote *remote, const AggregateCall *call, const char *suffix)
{
    Rebinding rebinding = { context, call };
    if (aggregate_exists(call->name))
        guard(bind_again, &rebinding, &(Error){ 0 });
    Buffer text = { context->shared };
    buffer_printf(&text, "%.*s%s", STR_ARG(call->name), suffix);
    bool is_written = rebinding.is_same &&
                      (!call->parameters.count || add_list(context, remote, &text, call->parameters)) &&
                      add_list(context, remote, &text, call->arguments);
    return is_written ? buffer_finish(&text) : STR("");
}
