#include "sql/engines/merge_tree/expiry_rules.h"

#include <xxhash.h>

#include "sql/functions/arguments.h"
#include "sql/functions/cast.h"
#include "sql/syntax/print.h"
#include "sql/syntax/walk.h"

typedef struct {
    const Table *table;
    Buffer *text;
    bool *is_signed; /* for each declared column */
} Signing;

/* The same text is another rule once a name in it stands for another column, type or ALIAS expression. */
static void sign_columns(void *data, const Node *node)
{
    Signing *signing = data;
    const Table *table = signing->table;
    for (u32 i = 0; node->kind == NODE_NAME && i < node->parts.count; i++) {
        FOR_EACH (field, table->declared) {
            Str rest = field->name;
            bool is_named = str_equal(field->name, node->parts.items[i]) ||
                            str_equal(str_take_until(&rest, '.'), node->parts.items[i]);
            if (!is_named || signing->is_signed[field->id])
                continue;
            signing->is_signed[field->id] = true;
            const TableColumn *column = &table->columns[field->id];
            buffer_add_varint(signing->text, column->id);
            type_write_name(signing->text, field->type);
            if (column->definition->default_kind != DEFAULT_ALIAS)
                continue;
            print_node(signing->text, column->definition->default_value);
            walk_node(&(Visitor){ sign_columns, .data = signing }, column->definition->default_value);
        }
    }
}

u64 expiry_signature(Arena *arena, const Table *table)
{
    Buffer text = { arena };
    Signing signing = { table, &text, ARENA_ZEROED(arena, bool, table->declared.count) };
    const Visitor visitor = { sign_columns, .data = &signing };
    const Create rules = { .storage.ttl = table->definition->create.storage.ttl };
    print_engine(&text, &rules.storage);
    walk_create(&visitor, &rules);
    for (u32 i = 0; i < table->fields.count; i++) {
        if (!table->columns[i].definition->ttl)
            continue;
        buffer_add_varint(&text, table->columns[i].id);
        print_node(&text, table->columns[i].definition->ttl);
        walk_node(&visitor, table->columns[i].definition->ttl);
    }
    return text.size ? XXH3_64bits(text.data, text.size) | 1 : 0;
}

/* Date and DateTime wrap round, which would make a far expiry a past one. So sums are taken in the wider types. */
static const Node *without_wrapping(Context *context, const Table *table, const Node *node)
{
    bool adds = node_is_call(node, "plus") || (node->kind == NODE_CALL && str_starts_with(node->name, STR("add")));
    if (!adds)
        return node;
    Arena *arena = context->arena;
    Nodes widened = { 0 };
    FOR_EACH (written, node->arguments) {
        const Node *argument = without_wrapping(context, table, *written);
        TypeId type = table_analyze_stored(context, table, argument)->type->id;
        if (type == TYPE_DATE)
            argument = node_call(arena, STR("toDate32"), &argument, 1);
        if (type == TYPE_DATETIME)
            argument = node_call(arena, STR("toDateTime64"), (const Node *[]){ argument, node_natural(arena, 0) }, 2);
        LIST_ADD(arena, &widened, argument);
    }
    return node_call(arena, node->name, widened.items, widened.count);
}

/* As in ClickHouse, a time of zero never comes. */
static const Expr *due_time(Context *context, const Table *table, const Node *time, const Node *where)
{
    Context strict = context_for_stored(context, time, "A TTL");
    const Expr *written = table_analyze_stored(&strict, table, time);
    if ((!type_is_date(written->type) && !type_is_datetime(written->type)) || written->type->nullable)
        fail(BAD_TTL_EXPRESSION, "A TTL must be a date or a time, and %s is %s", node_sql(context->arena, time).data,
             type_name(context->arena, written->type));
    Context neutral = *context;
    neutral.settings = &default_settings;
    const Type *int64 = type_of(TYPE_INT64);
    const Expr *moment = table_analyze_stored(context, table, without_wrapping(context, table, time));
    moment = expr_cast(&neutral, moment, type_datetime64(context->shared, 0, NULL), CAST_SQL);
    const Expr *seconds = EXPR_CALL_OF(&neutral, "toUnixTimestamp64Second", moment);
    const Expr *applies = EXPR_CALL_OF(&neutral, "notEquals", seconds, expr_integer(context, int64, 0));
    if (where)
        applies = EXPR_CALL_OF(&neutral, "and", applies, table_analyze_stored(context, table, where));
    return expr_cast(context, EXPR_CALL_OF(&neutral, "if", applies, seconds, expr_integer(context, int64, NEVER_DUE)),
                     int64, CAST_SQL);
}

static void check_grouping(Context *context, const Table *table, Nodes group_by)
{
    Exprs key = table->primary_key.exprs;
    for (u32 i = 0; i < group_by.count; i++)
        if (i >= key.count || !expr_equal(table_analyze_stored(context, table, group_by.items[i]), key.items[i]))
            fail(BAD_TTL_EXPRESSION, "A TTL must GROUP BY a prefix of the primary key, which is (%.*s)",
                 STR_ARG(table->primary_key.text));
}

ExpiryRules expiry_rules(Context *context, Arena *arena, const Table *table)
{
    ExpiryRules rules = { 0 };
    u32 unconditional = 0;
    u32 moving = 0;
    FOR_EACH (written, table->definition->create.storage.ttl) {
        ExpiryAction action = written->group_by.count     ? EXPIRE_BY_GROUPING
                              : written->destination.kind ? EXPIRE_BY_MOVING
                              : written->codecs.count     ? EXPIRE_BY_RECOMPRESSING
                                                          : EXPIRE_ROW;
        unconditional += action == EXPIRE_ROW && !written->where;
        if (unconditional > 1)
            fail(BAD_TTL_EXPRESSION, "Only one TTL may delete rows without a WHERE");
        moving += action == EXPIRE_BY_MOVING;
        if (moving > MOST_MOVE_RULES)
            fail(BAD_TTL_EXPRESSION, "At most %d rules of a TTL may move parts", MOST_MOVE_RULES);
        check_grouping(context, table, written->group_by);
        LIST_ADD(arena, &rules,
                 (ExpiryRule){ action, due_time(context, table, written->time, written->where), NO_COLUMN, written,
                               column_codec_resolve(written->codecs) });
    }
    FOR_EACH (field, table->declared) {
        const Node *time = table->columns[field->id].definition->ttl;
        if (!time)
            continue;
        if (field->id >= table->fields.count || table_column_is_key(context, table, field->id))
            fail(ILLEGAL_COLUMN, "The column `%s` is in a key or is not stored, so it cannot have a TTL",
                 field->name.data);
        LIST_ADD(arena, &rules, (ExpiryRule){ EXPIRE_COLUMN, due_time(context, table, time, NULL), field->id });
    }
    return rules;
}

bool expiry_reads(Context *context, const Table *table, u32 position)
{
    ExpiryRules rules = expiry_rules(context, context->arena, table);
    FOR_EACH (rule, rules)
        if (expr_reads(context, rule->due, position))
            return true;
    return false;
}
