/* CREATE: tables with their columns and engines, views, databases and functions. */
#include "sql/syntax/grammar.h"
#include "sql/syntax/read_access.h"
#include "sql/syntax/words.h"

/* MergeTree, ZSTD(3) or set(100). */
static const Node *read_named_with_arguments(Parser *parser, const char *what)
{
    Node *call = node_call(parser->arena, read_name(parser, what), NULL, 0);
    call->is_bare = !take(parser, "(");
    if (!call->is_bare)
        call->arguments = read_enclosed(parser, ")");
    return finish_node(parser, call);
}

bool at_column_option(const Parser *parser)
{
    return token_is_any(parser->token, COLUMN_OPTION_WORDS);
}

static void read_nullability(Parser *parser, ColumnDefinition *column)
{
    bool nullable = looking_at(parser, "NULL");
    if (!column->type || (!take(parser, "NULL") && !take(parser, "NOT NULL")))
        return;
    if (str_is(column->type->name, "Nullable"))
        fail(ILLEGAL_SYNTAX_FOR_DATA_TYPE, "Column `%s` is Nullable, so it takes neither NULL nor NOT NULL",
             column->name.data);
    if (nullable) {
        TypeNode *outer = ARENA_NEW(parser->arena, TypeNode, STR("Nullable"), .has_parentheses = true);
        LIST_ADD(parser->arena, &outer->arguments, (TypeArgument){ .type = column->type });
        column->type = outer;
    }
}

static void read_default(Parser *parser, ColumnDefinition *column)
{
    static const char *const keywords[] = { NULL, "DEFAULT", "MATERIALIZED", "ALIAS", "EPHEMERAL" };
    int kind = take_one_of(parser, keywords, COUNT_OF(keywords));
    if (kind < 0)
        return;
    column->default_kind = kind;
    bool ends = token_is_any(parser->token, ", )") || parser->token.kind == TOKEN_END || at_column_option(parser);
    if (kind != DEFAULT_EPHEMERAL || !ends)
        column->default_value = read_expression(parser);
}

/* After CODEC and its parenthesis. */
static Nodes read_codecs(Parser *parser)
{
    Nodes codecs = { 0 };
    do
        LIST_ADD(parser->arena, &codecs, read_named_with_arguments(parser, "a codec"));
    while (take(parser, ","));
    expect(parser, ")");
    return codecs;
}

u64 read_natural(Parser *parser, const char *problem)
{
    Literal number;
    if (!take_literal(parser, &number) || number.kind != LITERAL_NATURAL)
        fail_syntax(parser, problem);
    return number.natural;
}

void skip_column_settings(Parser *parser)
{
    do {
        Str name = read_name(parser, "a setting's name");
        if (!word_is_any(name, "min_compress_block_size max_compress_block_size"))
            fail(UNKNOWN_SETTING, "A column has no setting `%.*s`", STR_ARG(name));
        if (take(parser, "="))
            read_natural(parser, "a number of bytes");
    } while (take_comma_within_command(parser));
}

/* They guide ClickHouse's planner. Stoa's has the bounds of each segment. */
void skip_statistics_kinds(Parser *parser)
{
    do {
        Str kind = read_name(parser, "a kind of statistics");
        if (!word_is_any(kind, "basic countmin minmax nullcount tdigest uniq"))
            fail(INCORRECT_QUERY, "There are no statistics of the kind `%.*s`", STR_ARG(kind));
    } while (take_comma_within_command(parser));
}

void read_column_details(Parser *parser, ColumnDefinition *column)
{
    read_nullability(parser, column);
    read_default(parser, column);
    read_nullability(parser, column);
    for (;;) {
        if (!column->comment.data && take(parser, "COMMENT")) {
            column->comment = read_string(parser, "a comment in quotes");
        } else if (!column->codecs.count && take(parser, "CODEC (")) {
            column->codecs = read_codecs(parser);
        } else if (!column->ttl && take(parser, "TTL")) {
            column->ttl = read_expression(parser);
        } else if (take(parser, "STATISTICS (")) {
            skip_statistics_kinds(parser);
            expect(parser, ")");
        } else if (take(parser, "SETTINGS (")) {
            skip_column_settings(parser);
            expect(parser, ")");
        } else if (!parser->context && take(parser, "STORED AS")) {
            column->id = read_natural(parser, "a column's id is a whole number");
            if (parser->token.kind == TOKEN_STRING)
                column->missing = read_string(parser, "a value");
        } else {
            return;
        }
    }
}

ColumnDefinition read_column_definition(Parser *parser)
{
    ColumnDefinition column = { read_dotted_name(parser, "a column's name") };
    if (!token_is_any(parser->token, "DEFAULT MATERIALIZED ALIAS EPHEMERAL"))
        column.type = read_type(parser);
    read_column_details(parser, &column);
    return column;
}

Constraint read_constraint(Parser *parser)
{
    Constraint constraint = { read_name(parser, "a constraint's name") };
    constraint.is_assumed = take(parser, "ASSUME");
    if (!constraint.is_assumed)
        expect(parser, "CHECK");
    constraint.condition = read_expression(parser);
    return constraint;
}

IndexDefinition read_index(Parser *parser, Str name)
{
    IndexDefinition index = { name, read_expression(parser), .granularity = 1 };
    expect(parser, "TYPE");
    index.type = read_named_with_arguments(parser, "an index's type");
    if (take(parser, "GRANULARITY"))
        index.granularity = read_natural(parser, "GRANULARITY takes a whole number");
    return index;
}

ProjectionDefinition read_projection(Parser *parser)
{
    ProjectionDefinition projection = { read_name(parser, "a projection's name") };
    if (looking_at(parser, "INDEX"))
        fail_unsupported(parser, "A PROJECTION with ");
    expect(parser, "(");
    projection.select = read_select(parser);
    expect(parser, ")");
    return projection;
}

static void read_key(Parser *parser, const Node **key)
{
    if (*key)
        fail_syntax(parser, "the table already has this clause");
    *key = read_expression(parser);
}

static bool at_directed_tuple(const Parser *parser)
{
    u32 depth = 0;
    for (Token token = parser->token; token.kind != TOKEN_END; token = token_after(parser, token)) {
        depth += token_is(token, "(") - token_is(token, ")");
        if (depth == 0)
            return false;
        if (depth == 1 && token_is_any(token, "ASC DESC") && token_is_any(token_after(parser, token), ", )"))
            return true;
    }
    return false;
}

static void skip_direction(Parser *parser)
{
    if (!take(parser, "ASC"))
        take(parser, "DESC");
}

/* Parts are read backwards as fast as forwards, so a key's directions are not kept. */
static void read_sorting_key(Parser *parser, const Node **key)
{
    if (*key || !looking_at(parser, "(") || !at_directed_tuple(parser)) {
        read_key(parser, key);
        skip_direction(parser);
        return;
    }
    Nodes items = { 0 };
    expect(parser, "(");
    do {
        LIST_ADD(parser->arena, &items, read_expression(parser));
        skip_direction(parser);
    } while (take(parser, ","));
    expect(parser, ")");
    Node *tuple = make_call(parser, "tuple", items.items, items.count);
    tuple->is_operator = true;
    *key = items.count == 1 ? items.items[0] : tuple;
}

/* After the opening parenthesis. */
static void read_table_elements(Parser *parser, Create *create)
{
    Nodes key_columns = { 0 };
    do {
        if (take(parser, "PRIMARY KEY")) {
            read_key(parser, &create->storage.primary_key);
        } else if (looking_at(parser, "INDEX") && !token_is_any(peek(parser, 2), ", )") && take(parser, "INDEX")) {
            LIST_ADD(parser->arena, &create->indexes, read_index(parser, read_name(parser, "an index's name")));
        } else if (token_is_any(peek(parser, 2), "CHECK ASSUME") && take(parser, "CONSTRAINT")) {
            LIST_ADD(parser->arena, &create->constraints, read_constraint(parser));
        } else if ((token_starts_select(peek(parser, 3)) || token_is(peek(parser, 2), "INDEX")) &&
                   take(parser, "PROJECTION")) {
            LIST_ADD(parser->arena, &create->projections, read_projection(parser));
        } else {
            ColumnDefinition column = read_column_definition(parser);
            LIST_ADD(parser->arena, &create->columns, column);
            if (take(parser, "PRIMARY KEY"))
                LIST_ADD(parser->arena, &key_columns, node_word(parser->arena, column.name));
        }
    } while (take(parser, ",") && !looking_at(parser, ")"));
    if (key_columns.count && create->storage.primary_key)
        fail(BAD_ARGUMENTS, "The table has more than one PRIMARY KEY");
    if (key_columns.count)
        create->storage.primary_key = make_call(parser, "tuple", key_columns.items, key_columns.count);
    if (!take(parser, ")"))
        fail_expected(parser, "',' or ')'");
}

Destination read_destination(Parser *parser)
{
    if (!token_is_any(parser->token, "DISK VOLUME"))
        fail_expected(parser, "DISK or VOLUME");
    Destination destination = { looking_at(parser, "DISK") ? DESTINATION_DISK : DESTINATION_VOLUME };
    advance(parser);
    destination.if_exists = take(parser, "IF EXISTS");
    destination.name = read_string(parser, "a name in quotes");
    return destination;
}

static TtlRule read_ttl_rule(Parser *parser)
{
    TtlRule rule = { read_expression(parser) };
    if (take(parser, "TO")) {
        rule.destination = read_destination(parser);
        return rule;
    }
    if (take(parser, "RECOMPRESS")) {
        expect(parser, "CODEC (");
        rule.codecs = read_codecs(parser);
        return rule;
    }
    take(parser, "DELETE");
    rule.where = read_after(parser, "WHERE");
    if (take(parser, "GROUP BY")) {
        do
            LIST_ADD(parser->arena, &rule.group_by, read_expression(parser));
        while (take_comma_within_command(parser));
        if (take(parser, "SET"))
            rule.assignments = read_assignments(parser);
    }
    return rule;
}

TtlRules read_ttl_rules(Parser *parser)
{
    TtlRules rules = { 0 };
    do
        LIST_ADD(parser->arena, &rules, read_ttl_rule(parser));
    while (take_comma_within_command(parser));
    return rules;
}

static void read_engine_clauses(Parser *parser, Create *create)
{
    EngineClauses *storage = &create->storage;
    for (;;) {
        if (!storage->engine && take(parser, "ENGINE")) {
            take(parser, "=");
            storage->engine = read_named_with_arguments(parser, "an engine's name");
        } else if (take(parser, "PARTITION BY")) {
            read_key(parser, &storage->partition_by);
        } else if (take(parser, "PRIMARY KEY")) {
            read_key(parser, &storage->primary_key);
        } else if (take(parser, "ORDER BY")) {
            read_sorting_key(parser, &storage->order_by);
        } else if (take(parser, "SAMPLE BY")) {
            read_key(parser, &storage->sample_by);
        } else if (!storage->ttl.count && take(parser, "TTL")) {
            storage->ttl = read_ttl_rules(parser);
        } else if (!storage->settings.count && !create->comment.data && take(parser, "SETTINGS")) {
            read_setting_changes(parser, &storage->settings);
        } else if (!create->comment.data && take(parser, "COMMENT")) {
            create->comment = read_string(parser, "a comment in quotes");
        } else {
            return;
        }
    }
}

static void read_as(Parser *parser, Statement *statement)
{
    Create *create = &statement->create;
    if (token_starts_select(parser->token) || looking_at(parser, "(") || statement->kind == STATEMENT_CREATE_VIEW) {
        read_main_select(parser, statement);
        if (!create->comment.data && take(parser, "COMMENT"))
            create->comment = read_string(parser, "a comment in quotes");
        return;
    }
    TableSource source = read_table_source(parser);
    create->as_table = source.table;
    create->as_function = source.function;
    read_engine_clauses(parser, create);
}

/* ClickHouse has printed these in several orders. */
static void read_view_options(Parser *parser, Create *create)
{
    for (size_t before = 0; before != parser->consumed;) {
        before = parser->consumed;
        read_security(parser, create);
        if (!create->comment.data && take(parser, "COMMENT"))
            create->comment = read_string(parser, "a comment in quotes");
        create->populate = create->populate || (create->materialized && take(parser, "POPULATE"));
        create->empty = create->empty || take(parser, "EMPTY");
    }
}

/* SELECT * FROM (select) AS named (names) */
static const Select *select_renamed(Arena *arena, const Select *select, Names names)
{
    const TableSource *source = ARENA_NEW(arena, TableSource, .subquery = select, STR("named"), names);
    Select *outer = ARENA_NEW(arena, Select, .depth = select->depth + 1, .from = source);
    LIST_ADD(arena, &outer->columns, ARENA_NEW(arena, Node, NODE_MATCHER, .depth = 1));
    return outer;
}

static void read_table_or_view(Parser *parser, Statement *statement)
{
    Create *create = &statement->create;
    bool is_view = statement->kind == STATEMENT_CREATE_VIEW;
    if (looking_at(parser, "UUID"))
        fail_unsupported(parser, "CREATE with ");
    if (create->materialized && take(parser, "REFRESH"))
        create->refresh = read_refresh(parser);
    if (create->materialized && take(parser, "TO"))
        create->to = read_table_name(parser);
    bool lists_names = is_view && looking_at(parser, "(") && token_is_any(peek(parser, 2), ", )");
    Names names = lists_names ? read_names(parser) : (Names){ 0 };
    if (take(parser, "("))
        read_table_elements(parser, create);
    if (!is_view || create->materialized)
        read_engine_clauses(parser, create);
    if (is_view)
        read_view_options(parser, create);
    create->empty |= take(parser, "EMPTY");
    create->clone = !is_view && take(parser, "CLONE");
    if (take(parser, "AS"))
        read_as(parser, statement);
    else if (is_view || create->empty || create->clone)
        fail_expected(parser, "AS");
    if (lists_names)
        statement->select = select_renamed(parser->arena, statement->select, names);
}

void read_create(Parser *parser, Statement *statement)
{
    Create *create = &statement->create;
    if (!create->only_replace && take(parser, "INDEX")) {
        read_create_index(parser, statement);
        return;
    }
    create->or_replace = create->only_replace || take(parser, "OR REPLACE");
    if (!create->only_replace && take_entity_statement(parser, statement, ACCESS_CREATE))
        return;
    read_security(parser, create);
    statement->temporary = take(parser, "TEMPORARY");
    create->materialized = looking_at(parser, "MATERIALIZED VIEW") && take(parser, "MATERIALIZED");
    if (token_is_any(parser->token, "UNIQUE LIVE WINDOW WORKLOAD RESOURCE"))
        fail_unsupported(parser, "CREATE ");
    if (!take_object_kind(parser, statement))
        fail_expected(parser, "TABLE, VIEW, DICTIONARY, DATABASE or FUNCTION");
    if (create->security && statement->object != OBJECT_VIEW && statement->object != OBJECT_DICTIONARY)
        fail_syntax(parser, "only a view or a dictionary has a DEFINER or SQL SECURITY");
    statement->if_not_exists = take(parser, "IF NOT EXISTS");
    read_target(parser, statement);

    switch (statement->object) {
    case OBJECT_TABLE:
    case OBJECT_VIEW:
        statement->kind = statement->object == OBJECT_VIEW ? STATEMENT_CREATE_VIEW : STATEMENT_CREATE_TABLE;
        read_table_or_view(parser, statement);
        break;
    case OBJECT_DICTIONARY:
        statement->kind = STATEMENT_CREATE_DICTIONARY;
        read_dictionary(parser, create);
        break;
    case OBJECT_DATABASE:
        statement->kind = STATEMENT_CREATE_DATABASE;
        read_engine_clauses(parser, create);
        break;
    case OBJECT_FUNCTION:
        statement->kind = STATEMENT_CREATE_FUNCTION;
        expect(parser, "AS");
        create->as_function = read_expression(parser);
        if (create->as_function->kind != NODE_LAMBDA)
            fail(BAD_ARGUMENTS, "A function is defined by a lambda, such as (x) -> x + 1");
        break;
    }
}
