/* ADD, DROP, MODIFY, RENAME and COMMENT COLUMN. */
#include <xxhash.h>

#include "runtime/column/row_binary.h"
#include "sql/analysis/analyze.h"
#include "sql/functions/arguments.h"
#include "sql/functions/cast.h"
#include "sql/statements/alter/conform.h"
#include "sql/statements/alter/redefine.h"
#include "sql/statements/definition.h"
#include "sql/syntax/walk.h"

/* CREATE numbers columns from 1. Later ones get ids that no other table gives to another column, because parts move
 * between tables. */
static u64 new_column_id(const Context *context, Str name, Str definition)
{
    u64 seed = XXH3_64bits_withSeed(definition.data, definition.size, context->query->transaction);
    return XXH3_64bits_withSeed(name.data, name.size, seed) >> 1 | (u64)1 << 62;
}

/* Whether the column has that name, or is in the Nested one that has. */
static bool is_named(const ColumnDefinition *column, Str name)
{
    Str rest = column->name;
    return str_equal(column->name, name) ||
           (str_is(column->type->name, "Array") && str_equal(str_take_until(&rest, '.'), name));
}

static ColumnDefinition *find_column(const Redefinition *change, Str name)
{
    FOR_EACH (column, change->definition->create.columns)
        if (str_equal(column->name, name))
            return column;
    return NULL;
}

/* NULL if there is none, and the command says IF EXISTS. */
static ColumnDefinition *subject_of(const Redefinition *change)
{
    if (!change->command->optional)
        table_need_column(change->context, change->table, change->command->name, NOT_FOUND_COLUMN_IN_BLOCK);
    return find_column(change, change->command->name);
}

static u32 position_of(const Redefinition *change, const ColumnDefinition *column)
{
    return table_find_column(change->table, column->name);
}

static u32 place_named(const Redefinition *change)
{
    ColumnDefinitions columns = change->definition->create.columns;
    const AlterCommand *command = change->command;
    if (!command->after.size)
        return command->first ? 0 : columns.count;
    for (u32 place = columns.count; place > 0; place--)
        if (is_named(&columns.items[place - 1], command->after))
            return place;
    fail(NO_SUCH_COLUMN_IN_TABLE, "There is no other column `%s` to put one after", command->after.data);
}

static void insert_at(const Redefinition *change, u32 place, ColumnDefinition column)
{
    INSERT_ELEMENT(change->context->shared, &change->definition->create.columns, place, column);
}

static void remove_column(const Redefinition *change, ColumnDefinition *column)
{
    REMOVE_ELEMENT(&change->definition->create.columns, column);
}

/* What older rows get, if that is the same for all. Otherwise it is empty, and their values must be written. */
static Str value_for_older_rows(const Redefinition *change, const ColumnDefinition *column, Fields readable)
{
    Context *context = change->context;
    Field field = { .name = column->name, .type = type_resolve(context->shared, column->type) };
    FOR_EACH (other, change->table->fields)
        if (table_nested_name(&field).size && str_equal(table_nested_name(other), table_nested_name(&field)) &&
            !column->default_value)
            return (Str){ 0 };
    const Expr *value =
        column->default_value
            ? expr_cast(context, analyze_expression(context, column->default_value, readable), field.type, CAST_INSERT)
            : expr_default(context, field.type);
    Buffer bytes = { context->shared };
    if (value->kind == EXPR_CONSTANT && column->default_kind <= DEFAULT_MATERIALIZED)
        value_encode(&bytes, field.type, value->value, 0);
    return buffer_finish(&bytes);
}

void redefine_add_column(Redefinition *change)
{
    Context *context = change->context;
    const AlterCommand *command = change->command;
    ColumnDefinitions added = definition_complete_columns(
        context, (ColumnDefinitions){ (ColumnDefinition *)&command->column, 1 }, change->table->declared);
    u32 place = place_named(change);
    FOR_EACH (column, added) {
        if (find_column(change, column->name) && command->optional)
            continue;
        if (find_column(change, column->name))
            fail(DUPLICATE_COLUMN, "The table has a column `%s` already", column->name.data);
        column->id = new_column_id(context, column->name, change->table->stored.definition);
        column->missing = value_for_older_rows(change, column, change->table->declared);
        insert_at(change, place++, *column);
    }
}

typedef struct {
    Arena *arena;
    Str name;
    Str new_name; /* empty to only look */
    bool found;
} NameSearch;

/* A lambda's parameter of that name is renamed too, with its uses. */
static void visit_name(void *data, const Node *node)
{
    NameSearch *search = data;
    Names *parts = &((Node *)node)->parts;
    for (u32 i = 0; node->kind == NODE_LAMBDA && search->new_name.size && i < parts->count; i++)
        if (str_equal(parts->items[i], search->name))
            parts->items[i] = search->new_name;
    if (node->kind != NODE_NAME)
        return;
    bool is_nested =
        parts->count > 1 &&
        str_equal(str_format(search->arena, "%s.%s", parts->items[0].data, parts->items[1].data), search->name);
    if (!is_nested && !str_equal(parts->items[0], search->name))
        return;
    search->found = true;
    if (!search->new_name.size)
        return;
    *parts = (Names){ parts->items + is_nested, parts->count - is_nested };
    parts->items[0] = search->new_name;
}

/* In a lambda, a parameter would hide a column that took its name. */
static void refuse_capture(void *data, const Node *node)
{
    const NameSearch *renaming = data;
    for (u32 i = 0; node->kind == NODE_LAMBDA && i < node->parts.count; i++) {
        if (!str_equal(node->parts.items[i], renaming->new_name))
            continue;
        NameSearch search = { renaming->arena, renaming->name };
        walk_node(&(Visitor){ visit_name, .data = &search }, node);
        if (search.found)
            fail(BAD_ARGUMENTS, "A lambda in the table's definition reads `%s`, and has a parameter `%s` already",
                 renaming->name.data, renaming->new_name.data);
    }
}

static void check_unused(const Redefinition *change, const ColumnDefinition *dropped)
{
    const EngineColumns *roles = &change->table->roles;
    u32 position = position_of(change, dropped);
    bool is_listed = false;
    FOR_EACH (listed, roles->listed)
        is_listed |= *listed == position && !table_nested_name(&change->table->fields.items[position]).size;
    if (is_listed || position == roles->version || position == roles->sign || position == roles->is_deleted)
        fail(ALTER_OF_COLUMN_IS_FORBIDDEN, "The engine needs the column `%s`", dropped->name.data);
    if (table_column_is_key(change->context, change->table, position))
        fail(UNKNOWN_IDENTIFIER, "The column `%s` cannot be dropped, since a key reads it", dropped->name.data);
    FOR_EACH (column, change->definition->create.columns) {
        NameSearch search = { change->context->arena, dropped->name };
        walk_node(&(Visitor){ visit_name, .data = &search }, column->default_value);
        if (search.found)
            fail(ILLEGAL_COLUMN, "The column `%s` cannot be dropped, since the default of `%s` reads it",
                 dropped->name.data, column->name.data);
    }
}

void redefine_drop_column(Redefinition *change)
{
    ColumnDefinitions *columns = &change->definition->create.columns;
    u32 count = columns->count;
    for (u32 i = count; i-- > 0;) {
        if (!is_named(&columns->items[i], change->command->name))
            continue;
        check_unused(change, &columns->items[i]);
        remove_column(change, &columns->items[i]);
    }
    if (columns->count == count)
        subject_of(change);
}

/* A value that does not fit fails the change. */
static bool keeps_versions_apart(const Type *from, const Type *to)
{
    bool is_as_fine = type_is_integer(from) ? type_is_integer(to) : from->id == to->id && from->scale <= to->scale;
    return (is_as_fine && !to->nullable) || type_change_is_free(from, to);
}

/* A key's expression could give other values for another type, even over the same bytes. */
static bool key_allows(const Redefinition *change, u32 position, const Type *from, const Type *to)
{
    const Table *table = change->table;
    if (!table_column_is_key(change->context, table, position))
        return true;
    bool is_computed_on = table_key_reads(change->context, &table->partition_key, position);
    if (position == table->roles.version && !is_computed_on &&
        !table_key_reads(change->context, &table->sorting_key, position))
        return keeps_versions_apart(from, to);
    FOR_EACH (expr, table->sorting_key.exprs)
        is_computed_on |= (*expr)->kind != EXPR_COLUMN && expr_reads(change->context, *expr, position);
    bool means_the_same =
        from->id == to->id && (from->id == TYPE_ENUM || type_equal(type_plain(change->context->arena, from),
                                                                   type_plain(change->context->arena, to)));
    return type_change_is_free(from, to) && (means_the_same || !is_computed_on);
}

static void change_type(const Redefinition *change, ColumnDefinition *column, const ColumnDefinition *wanted)
{
    Context *context = change->context;
    ColumnDefinitions spelled = definition_complete_columns(
        context, (ColumnDefinitions){ &(ColumnDefinition){ wanted->name, wanted->type }, 1 }, (Fields){ 0 });
    if (!str_equal(spelled.items->name, column->name))
        fail(NOT_IMPLEMENTED, "Column `%s` cannot become Nested", column->name.data);
    u32 position = position_of(change, column);
    const Type *from = change->table->declared.items[position].type;
    const Type *to = type_resolve(context->shared, spelled.items->type);
    if (!key_allows(change, position, from, to))
        fail(ALTER_OF_COLUMN_IS_FORBIDDEN,
             "The column `%s` cannot become %s, since a key or the engine depends on its values", column->name.data,
             type_name(context->arena, to));
    if (from->nullable && !to->nullable && !column->default_value)
        fail(BAD_ARGUMENTS, "Give the column `%s` a DEFAULT, to take the place of its NULLs", column->name.data);
    column->type = spelled.items->type;
    if (!type_change_is_free(from, to))
        column->missing = (Str){ 0 };
}

void redefine_modify_column(Redefinition *change)
{
    const AlterCommand *command = change->command;
    const ColumnDefinition *wanted = &command->column;
    ColumnDefinition *column = subject_of(change);
    if (!column)
        return;
    if (wanted->default_kind) {
        column->default_kind = wanted->default_kind;
        column->default_value = wanted->default_value;
    }
    if (column->default_kind > DEFAULT_MATERIALIZED)
        column->missing = (Str){ 0 };
    if (wanted->type)
        change_type(change, column, wanted);
    column->comment = wanted->comment.data ? wanted->comment : column->comment;
    Arena *arena = change->context->arena;
    if (wanted->codecs.count)
        column->codecs = column_codecs_complete(arena, wanted->codecs, type_resolve(arena, column->type));
    column->ttl = wanted->ttl ? wanted->ttl : column->ttl;
    if (!command->first && !command->after.size)
        return;
    ColumnDefinition moved = *column;
    remove_column(change, column);
    insert_at(change, place_named(change), moved);
}

void redefine_remove_property(Redefinition *change)
{
    ColumnDefinition *column = subject_of(change);
    u32 property = change->command->property;
    if (!column)
        return;
    if (property == PROPERTY_COMMENT && column->comment.size) {
        column->comment = (Str){ 0 };
    } else if (property == PROPERTY_CODEC && column->codecs.count) {
        column->codecs = (Nodes){ 0 };
    } else if (property == PROPERTY_TTL && column->ttl) {
        column->ttl = NULL;
    } else if (property <= PROPERTY_ALIAS && property == column->default_kind) {
        column->default_kind = DEFAULT_NONE;
        column->default_value = NULL;
    } else {
        fail(BAD_ARGUMENTS, "The column `%s` has no such thing to remove", column->name.data);
    }
}

void redefine_rename_column(Redefinition *change)
{
    Create *create = &change->definition->create;
    NameSearch search = { change->context->arena, change->command->name, change->command->text };
    ColumnDefinition *column = subject_of(change);
    if (!column)
        return;
    if (find_column(change, search.new_name))
        fail(DUPLICATE_COLUMN, "The table has a column `%s` already", search.new_name.data);
    if (table_column_is_key(change->context, change->table, position_of(change, column)))
        fail(ALTER_OF_COLUMN_IS_FORBIDDEN, "The column `%s` cannot be renamed, since a key or the engine names it",
             column->name.data);
    Field field = change->table->declared.items[position_of(change, column)];
    Str nested = table_nested_name(&field);
    field.name = column->name = search.new_name;
    if (!str_equal(nested, table_nested_name(&field)))
        fail(BAD_ARGUMENTS, "A column cannot be renamed into or out of a Nested one");
    walk_create(&(Visitor){ refuse_capture, .data = &search }, create);
    Visitor visitor = { visit_name, .data = &search };
    walk_create(&visitor, create);
    /* Other engines' arguments name keys, formats and collections, and no columns. */
    if (engine_is_merge_tree(change->table->engine) || change->table->engine == ENGINE_DISTRIBUTED)
        walk_node(&visitor, create->storage.engine);
    FOR_EACH (rule, create->storage.ttl) {
        FOR_EACH (assignment, rule->assignments)
            if (str_equal(assignment->column, search.name))
                assignment->column = search.new_name;
    }
}

void redefine_comment_column(Redefinition *change)
{
    ColumnDefinition *column = subject_of(change);
    if (column)
        column->comment = change->command->text;
}
