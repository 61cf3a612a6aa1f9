/* What the parser's files share. A read_*() call consumes its construct or fails. Nothing backtracks, so the time is
 * linear in the text. A phrase is symbols or keywords separated by spaces: "ORDER BY". */
#pragma once

#include "sql/context.h"
#include "sql/syntax/lexer.h"
#include "sql/syntax/operators.h"

typedef struct {
    size_t bytes;
    u32 nesting; /* of the parser's own calls */
    u32 depth;   /* of the tree */
    u64 elements;
} ParserLimits;

typedef struct {
    Arena *arena;
    const Context *context; /* for query parameters; may be NULL */
    ParserLimits limits;
    Str text;
    Token token;
    size_t consumed; /* where the token before `token` ends */
    u32 nesting;
    u32 tallest; /* the greatest depth of a tree within the SELECT that is being read */
    u64 elements;
} Parser;

/* tokens.c */
void advance(Parser *parser);
Token token_after(const Parser *parser, Token token);
/* The token `distance` after the current one. */
Token peek(const Parser *parser, u32 distance);
bool looking_at(const Parser *parser, const char *phrase);
bool take(Parser *parser, const char *phrase);
/* Takes the first that matches and returns its index, or -1. NULL phrases are passed over. */
int take_one_of(Parser *parser, const char *const *phrases, size_t count);
void expect(Parser *parser, const char *phrase);
_Noreturn void fail_expected(const Parser *parser, const char *what);
_Noreturn void fail_syntax(const Parser *parser, const char *problem);
bool token_is_name(Token token);
/* A keyword that may follow an expression or a table, and so is an alias only after AS. */
bool token_is_reserved(Token token);
/* Whether {name:Identifier} comes next. */
bool at_name_parameter(const Parser *parser);
Str read_name(Parser *parser, const char *what);
/* a.b as one name, which is how the parts of a Nested column are named. */
Str read_dotted_name(Parser *parser, const char *what);
/* (a, b) */
Names read_names(Parser *parser);
Str read_string(Parser *parser, const char *what);
/* Empty if there is none. */
Str read_alias(Parser *parser, bool needs_as);
TableName read_table_name(Parser *parser);
/* False, with nothing consumed, if no number, string, NULL, true or false comes next. */
bool take_literal(Parser *parser, Literal *literal);
/* {name:Type} where the tree has no place for a parameter. */
Str read_parameter_value(Parser *parser);
void read_setting_value(Parser *parser, SettingChange *change);
void read_setting_changes(Parser *parser, SettingChanges *changes);

/* Around every recursion. */
void descend(Parser *parser);
void ascend(Parser *parser);
/* Counts more of the tree against the limits. */
void count_tree(Parser *parser, u32 depth, u64 elements);

/* read_expression.c */
/* Sets a complete node's depth, and counts it. */
Node *finish_node(Parser *parser, Node *node);
Node *make_call(Parser *parser, const char *name, const Node *const *arguments, u32 count);
#define CALL_OF(parser, name, ...) \
    make_call(parser, name, (const Node *[]){ __VA_ARGS__ }, sizeof((const Node *[]){ __VA_ARGS__ }) / sizeof(Node *))
Node *make_cast(Parser *parser, const Node *value, const TypeNode *type);
Node *make_subquery(Parser *parser, const Select *select);
/* Stops at any operator looser than `loosest`. */
Node *read_operators(Parser *parser, Binding loosest);
Node *read_expression(Parser *parser);
/* Perhaps followed by AS and a name. */
Node *read_aliased(Parser *parser);
/* The expression after `keyword`, or NULL if that does not come next. */
const Node *read_after(Parser *parser, const char *keyword);
/* At least one, separated by commas. */
Nodes read_expressions(Parser *parser);
/* After an opening bracket: any number, and then `closer`. */
Nodes read_enclosed(Parser *parser, const char *closer);

/* read_operand.c */
Node *read_operand(Parser *parser);

/* read_call.c. The name has been read, and a parenthesis comes next. */
Node *read_call(Parser *parser, Str name);
/* After INTERVAL. */
Node *read_interval(Parser *parser);
bool token_is_time_unit(Token token);

/* read_window.c */
OrderItems read_order_items(Parser *parser);
/* ASC or DESC, NULLS FIRST and the rest. */
OrderItem read_ordering(Parser *parser, const Node *expression);
/* (PARTITION BY ...) */
Window read_window(Parser *parser);

/* read_type.c */
const TypeNode *read_type(Parser *parser);

/* read_select.c */
bool token_starts_select(Token token);
/* A list whose aliases need no AS. */
Nodes read_columns(Parser *parser);
const Select *read_select(Parser *parser);
/* The set operations, if any, that follow `first`. */
const Select *read_select_after(Parser *parser, const Select *first);

/* read_from.c */
/* After EXPLAIN, up to the query. */
ExplainKind read_explain_kind(Parser *parser);
TableSource read_table_source(Parser *parser);
void read_joins(Parser *parser, Select *select);
/* After FROM. */
void read_from(Parser *parser, Select *select);

/* read_dictionary.c */
/* After the dictionary's name. */
void read_dictionary(Parser *parser, Create *create);

/* read_refresh.c */
/* After REFRESH. */
const RefreshSchedule *read_refresh(Parser *parser);

/* read_backup.c */
/* After BACKUP or RESTORE. */
void read_backup(Parser *parser, Statement *statement);

/* read_collection.c */
/* False, with nothing consumed, unless CREATE, ALTER or DROP NAMED COLLECTION comes next. */
bool take_collection_statement(Parser *parser, Statement *statement);

/* read_system.c */
/* After SYSTEM. */
void read_system(Parser *parser, Statement *statement);

/* read_create.c */
void skip_statistics_kinds(Parser *parser);
/* `problem` is the error if no whole number comes next. */
u64 read_natural(Parser *parser, const char *problem);
ColumnDefinition read_column_definition(Parser *parser);
/* What follows a column's name. */
void read_column_details(Parser *parser, ColumnDefinition *column);
bool at_column_option(const Parser *parser);
/* They tune blocks that Stoa does not have. */
void skip_column_settings(Parser *parser);
/* Each after its keyword. */
Constraint read_constraint(Parser *parser);
ProjectionDefinition read_projection(Parser *parser);
TtlRules read_ttl_rules(Parser *parser);
/* After TO. */
Destination read_destination(Parser *parser);
/* What follows an index's name. */
IndexDefinition read_index(Parser *parser, Str name);
/* After CREATE. */
void read_create(Parser *parser, Statement *statement);

/* read_alter.c */
/* a = 1, b = 2. It leaves a comma that no assignment follows. */
Assignments read_assignments(Parser *parser);
/* After PARTITION. */
PartitionName read_partition_name(Parser *parser);
/* Takes a comma, unless an ALTER's next command follows it. */
bool take_comma_within_command(Parser *parser);
/* Each after its first keyword. */
void read_alter(Parser *parser, Statement *statement);
void read_delete(Parser *parser, Statement *statement);
void read_update(Parser *parser, Statement *statement);
/* Each after INDEX. */
void read_create_index(Parser *parser, Statement *statement);
void read_drop_index(Parser *parser, Statement *statement);

/* read_statement.c */
/* NOT_IMPLEMENTED, naming the current token after the words `before`. */
_Noreturn void fail_unsupported(const Parser *parser, const char *before);
bool at_statement_end(const Parser *parser);
void read_cluster(Parser *parser, Statement *statement);
/* TABLE, VIEW, DATABASE, FUNCTION or DICTIONARY, into statement->object. */
bool take_object_kind(Parser *parser, Statement *statement);
/* The target, which is of the kind `statement->object`, and ON CLUSTER. */
void read_target(Parser *parser, Statement *statement);
/* The statement's SELECT, whose SETTINGS hold for the whole statement. */
void read_main_select(Parser *parser, Statement *statement);
const Statement *read_statement(Parser *parser);
