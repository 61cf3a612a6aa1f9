/* DESCRIBE, SHOW CREATE and EXISTS. */
#include "sql/analysis/analyze.h"
#include "sql/engines/open.h"
#include "sql/host.h"
#include "sql/statements/kinds.h"
#include "sql/syntax/print.h"

static bool is_stored(Context *context, TableName name)
{
    return name.name.size && !str_is(lookup_qualify(context, name).database, SYSTEM_DATABASE);
}

void run_describe(Context *context, const Statement *statement)
{
    const TableSource *source = &statement->described;
    const Relation *input = open_external_table(context, source->table);
    bool is_table = !input && is_stored(context, source->table);
    const Table *table = is_table ? lookup_table(context, source->table, WITHOUT_PARTS) : NULL;
    if (table && (table->engine == ENGINE_DICTIONARY || database_is_built_in(table->stored.database)))
        table = NULL;
    Fields fields = input   ? (Fields){ input->fields.items, input->fields.count - input->hidden_count }
                    : table ? table->declared
                            : analyze_source(context, source)->fields;

    Listing rows = listing_start(context, "name String, type String, default_type String, default_expression String,"
                                          " comment String, codec_expression String, ttl_expression String");
    for (u32 row = 0; row < fields.count; row++) {
        u32 i = table ? table->order.items[row] : row;
        listing_add_str(&rows, fields.items[i].name);
        const Type *type = fields.items[i].type;
        listing_add_str(&rows, context->settings->print_pretty_type_names ? type_pretty_name(context->arena, type)
                                                                          : str_of(type_name(context->arena, type)));
        if (table) {
            const TableColumn *column = &table->columns[i];
            listing_add_str(&rows, table_column_default_kind(column));
            listing_add_sql(&rows, context->arena, table_column_default_text(context->arena, column));
            listing_add_str(&rows, column->definition->comment);
            listing_add_str(&rows, table_column_codec_text(context->arena, column));
            listing_add_sql(&rows, context->arena,
                            column->definition->ttl ? node_sql(context->arena, column->definition->ttl) : STR(""));
        } else {
            listing_skip(&rows, rows.fields.count - rows.next_column);
        }
    }
    Rel *all = rel_scan(context, listing_finish(&rows, STR("answer")));
    bool is_compact = context->settings->describe_compact_output;
    answer_with_plan(context, is_compact ? rel_pass_on(context, all, (Fields){ all->fields.items, 2 }) : all);
}

/* `kind` is OBJECT_VIEW or OBJECT_DICTIONARY. */
static bool is_of_kind(Context *context, TableName name, ObjectKind kind)
{
    const Table *table = lookup_optional(context, name, WITHOUT_PARTS);
    return table && (kind == OBJECT_VIEW ? table->definition->select != NULL : table->engine == ENGINE_DICTIONARY);
}

static void print_create_table(Context *context, Buffer *out, const Statement *statement)
{
    TableName name = statement_target(context, statement);
    if (!lookup_has_table(context, name))
        lookup_fail_no_table(context, name, CANNOT_GET_CREATE_TABLE_QUERY);
    if (statement->object != OBJECT_TABLE && !is_of_kind(context, name, statement->object))
        fail(BAD_ARGUMENTS, "`%.*s` is not a %s", STR_ARG(name.name),
             statement->object == OBJECT_VIEW ? "view" : "dictionary");
    if (!is_stored(context, name))
        fail(CANNOT_GET_CREATE_TABLE_QUERY, "system.%.*s is built in. Use DESCRIBE", STR_ARG(name.name));
    print_create(out, lookup_table(context, name, WITHOUT_PARTS)->definition, PRINT_INDENTED);
}

void run_show_create(Context *context, const Statement *statement)
{
    Buffer text = { context->arena };
    if (statement->object == OBJECT_DATABASE) {
        lookup_need_database(context, statement->target.database);
        buffer_add_text(&text, "CREATE DATABASE ");
        print_name(&text, statement->target.database);
        buffer_add_text(&text, "\nENGINE = Atomic");
        Str comment =
            catalog_database_comment(context->host->catalog(context), context->arena, statement->target.database);
        if (comment.size) {
            buffer_add_text(&text, "\nCOMMENT ");
            buffer_add_quoted(&text, comment, '\'');
        }
    } else {
        print_create_table(context, &text, statement);
    }
    Listing rows = listing_start(context, "statement String");
    listing_add_sql(&rows, context->arena, buffer_finish(&text));
    answer_with_listing(context, &rows);
}

void run_exists(Context *context, const Statement *statement)
{
    TableName name = statement_target(context, statement);
    bool exists;
    if (statement->object == OBJECT_DATABASE)
        exists = lookup_has_database(context, name.database);
    else if (statement->object != OBJECT_TABLE)
        exists = is_of_kind(context, lookup_qualify(context, name), statement->object);
    else
        exists = lookup_has_table(context, lookup_qualify(context, name));
    Listing rows = listing_start(context, "result UInt8");
    listing_add_integer(&rows, exists);
    answer_with_listing(context, &rows);
}
