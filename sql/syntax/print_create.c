/* CREATE and ALTER as SQL: the stored form of a definition, and what SHOW CREATE and system.mutations give. */
#include "sql/syntax/lexer.h"
#include "sql/syntax/printer.h"
#include "sql/syntax/words.h"

static void put_option(Printer *printer, const char *words, const Node *node)
{
    if (node) {
        put(printer, words);
        put_unaliased(printer, node);
    }
}

static void put_codecs(Printer *printer, const char *words, Nodes codecs)
{
    if (codecs.count) {
        put(printer, words);
        put_nodes(printer, codecs);
        put(printer, ")");
    }
}

static void put_column(Printer *printer, const ColumnDefinition *column)
{
    static const char *const defaults[] = { "", " DEFAULT", " MATERIALIZED", " ALIAS", " EPHEMERAL" };
    buffer_add_quoted(printer->out, column->name, '`');
    if (column->type) {
        put(printer, " ");
        put_type(printer, column->type);
    }
    put(printer, defaults[column->default_kind]);
    size_t start = printer->out->size;
    put_option(printer, " ", column->default_value);
    if (column->default_kind == DEFAULT_EPHEMERAL)
        quote_if_keyword(printer, start, COLUMN_OPTION_WORDS);
    put_option(printer, " EXPRESSION ", column->expression);
    put_traits(printer, column->traits);
    if (column->comment.size) {
        put(printer, " COMMENT ");
        buffer_add_quoted(printer->out, column->comment, '\'');
    }
    put_codecs(printer, " CODEC(", column->codecs);
    put_option(printer, " TTL ", column->ttl);
    if (column->id)
        buffer_printf(printer->out, " STORED AS %lu", column->id);
    if (column->missing.size) {
        put(printer, " ");
        buffer_add_quoted(printer->out, column->missing, '\'');
    }
}

static void put_constraint(Printer *printer, const Constraint *constraint)
{
    put(printer, "CONSTRAINT ");
    print_name(printer->out, constraint->name);
    put_option(printer, constraint->is_assumed ? " ASSUME " : " CHECK ", constraint->condition);
}

static void put_index(Printer *printer, const IndexDefinition *index)
{
    put(printer, "INDEX ");
    print_name(printer->out, index->name);
    put_option(printer, " ", index->expression);
    put_option(printer, " TYPE ", index->type);
    buffer_printf(printer->out, " GRANULARITY %lu", index->granularity);
}

static void put_projection(Printer *printer, const ProjectionDefinition *projection)
{
    put(printer, "PROJECTION ");
    print_name(printer->out, projection->name);
    put_break(printer, " ");
    put_subquery(&(Printer){ printer->out, printer->style, printer->indent, true }, projection->select);
}

void print_projection_select(Buffer *out, const Select *select)
{
    put_select(&(Printer){ out, .in_projection = true }, select);
}

static void begin_element(Printer *printer, u32 *count)
{
    bool is_first = (*count)++ == 0;
    if (is_first) {
        put_break(printer, " ");
        printer->indent++;
    }
    put(printer, is_first ? "(" : ",");
    put_break(printer, is_first ? "" : " ");
}

static void put_elements(Printer *printer, const Create *create)
{
    u32 count = 0;
    FOR_EACH (column, create->columns) {
        begin_element(printer, &count);
        put_column(printer, column);
    }
    FOR_EACH (index, create->indexes) {
        begin_element(printer, &count);
        put_index(printer, index);
    }
    FOR_EACH (constraint, create->constraints) {
        begin_element(printer, &count);
        put_constraint(printer, constraint);
    }
    FOR_EACH (projection, create->projections) {
        begin_element(printer, &count);
        put_projection(printer, projection);
    }
    if (!count)
        return;
    printer->indent--;
    put_break(printer, "");
    put(printer, ")");
}

static void put_assignments(Printer *printer, const char *words, Assignments assignments)
{
    FOR_EACH (assignment, assignments) {
        put(printer, assignment == assignments.items ? words : ", ");
        print_name(printer->out, assignment->column);
        put_option(printer, " = ", assignment->value);
    }
}

static void put_ttl(Printer *printer, TtlRules rules)
{
    if (rules.count)
        put_break(printer, " ");
    FOR_EACH (rule, rules) {
        put_option(printer, rule == rules.items ? "TTL " : ", ", rule->time);
        put_option(printer, " WHERE ", rule->where);
        put(printer, rule->group_by.count ? " GROUP BY " : "");
        put_nodes(printer, rule->group_by);
        put_assignments(printer, " SET ", rule->assignments);
        put_codecs(printer, " RECOMPRESS CODEC(", rule->codecs);
        if (rule->destination.kind) {
            put(printer, rule->destination.kind == DESTINATION_DISK ? " TO DISK " : " TO VOLUME ");
            put(printer, rule->destination.if_exists ? "IF EXISTS " : "");
            buffer_add_quoted(printer->out, rule->destination.name, '\'');
        }
    }
}

static void put_key(Printer *printer, const char *keyword, const Node *key)
{
    if (key)
        put_break(printer, " ");
    put_option(printer, keyword, key);
}

static void put_engine_name(Printer *printer, const Node *engine)
{
    if (engine->arguments.count)
        put_node(printer, engine);
    else
        print_name(printer->out, engine->name);
}

static void put_engine_clauses(Printer *printer, const EngineClauses *storage)
{
    put_key(printer, "PARTITION BY ", storage->partition_by);
    put_key(printer, "PRIMARY KEY ", storage->primary_key);
    put_key(printer, "ORDER BY ", storage->order_by);
    put_key(printer, "SAMPLE BY ", storage->sample_by);
    put_ttl(printer, storage->ttl);
    put_settings(printer, storage->settings);
}

void print_engine(Buffer *out, const EngineClauses *storage)
{
    Printer printer = { out };
    if (storage->engine)
        put_engine_name(&printer, storage->engine);
    put_engine_clauses(&printer, storage);
}

static void put_heading(Printer *printer, const Statement *statement)
{
    const Create *create = &statement->create;
    put(printer, create->or_replace ? "CREATE OR REPLACE " : "CREATE ");
    put(printer, statement->temporary ? "TEMPORARY " : "");
    put(printer, create->materialized ? "MATERIALIZED " : "");
    static const char *const kinds[] = {
        [STATEMENT_CREATE_TABLE] = "TABLE ",           [STATEMENT_CREATE_VIEW] = "VIEW ",
        [STATEMENT_CREATE_DATABASE] = "DATABASE ",     [STATEMENT_CREATE_FUNCTION] = "FUNCTION ",
        [STATEMENT_CREATE_DICTIONARY] = "DICTIONARY ",
    };
    put(printer, kinds[statement->kind]);
    put(printer, statement->if_not_exists ? "IF NOT EXISTS " : "");
    put_table_name(printer, statement->target);
    if (statement->cluster.size) {
        put(printer, " ON CLUSTER ");
        print_name(printer->out, statement->cluster);
    }
    if (create->refresh)
        put_refresh(printer, create->refresh);
    if (create->to.name.size) {
        put(printer, " TO ");
        put_table_name(printer, create->to);
    }
}

static void put_security(Printer *printer, const Create *create)
{
    static const char *const kinds[] = { NULL, "DEFINER", "INVOKER", "NONE" };
    if (!create->security)
        return;
    put_break(printer, " ");
    if (create->definer.size) {
        put(printer, "DEFINER = ");
        if (word_is_any(create->definer, "CURRENT_USER currentUser"))
            buffer_add_quoted(printer->out, create->definer, '`');
        else
            print_name(printer->out, create->definer);
        put(printer, " ");
    }
    buffer_printf(printer->out, "SQL SECURITY %s", kinds[create->security]);
}

void print_create(Buffer *out, const Statement *statement, PrintStyle style)
{
    Printer *printer = &(Printer){ out, style };
    const Create *create = &statement->create;
    put_heading(printer, statement);
    put_elements(printer, create);
    put_option(printer, " AS ", create->as_function);
    if (create->as_table.name.size) {
        put(printer, create->clone ? " CLONE AS " : " AS ");
        put_table_name(printer, create->as_table);
    }
    if (create->storage.engine) {
        put_break(printer, " ");
        put(printer, "ENGINE = ");
        put_engine_name(printer, create->storage.engine);
    }
    put_engine_clauses(printer, &create->storage);
    if (create->dictionary)
        put_dictionary(printer, create->dictionary);
    put_security(printer, create);
    if (create->comment.size) {
        put_break(printer, " ");
        put(printer, "COMMENT ");
        buffer_add_quoted(out, create->comment, '\'');
    }
    if (statement->select) {
        put_break(printer, " ");
        put(printer, create->populate ? "POPULATE " : "");
        put(printer, create->empty ? "EMPTY AS " : "AS ");
        put_select(printer, statement->select);
    }
}

void print_command(Buffer *out, const AlterCommand *command)
{
    Printer *printer = &(Printer){ out };
    if (command->kind != ALTER_UPDATE && command->kind != ALTER_DELETE && command->kind != ALTER_HIDE) {
        buffer_add_str(out, command->written);
        return;
    }
    put(printer, command->kind == ALTER_DELETE ? "DELETE"
                 : command->kind == ALTER_HIDE ? "UPDATE _row_exists = 0"
                                               : "");
    put_assignments(printer, "UPDATE ", command->assignments);
    put_option(printer, command->partition.kind == PARTITION_BY_ID ? " IN PARTITION ID " : " IN PARTITION ",
               command->partition.value);
    put_option(printer, " WHERE ", command->value);
}
