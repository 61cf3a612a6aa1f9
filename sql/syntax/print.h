/* Trees as text. */
#pragma once

#include "runtime/base/buffer.h"
#include "sql/syntax/ast.h"

/* What ClickHouse calls a result column: its alias, or text such as plus(number, 1). `namer`, which may be NULL, is
 * asked first about each node without an alias; it writes the name of one whose name depends on what it refers to. */
typedef struct {
    bool (*name)(void *data, Buffer *out, const Node *node);
    void *data;
} Namer;

void print_column_name(Buffer *out, const Node *node, const Namer *namer);
Str node_column_name(Arena *arena, const Node *node);

/* SQL that parses back to the same tree, laid out as ClickHouse does. */
typedef enum { PRINT_ONE_LINE, PRINT_INDENTED } PrintStyle;

void print_node(Buffer *out, const Node *node);
/* Separated by commas. */
void print_nodes(Buffer *out, Nodes nodes);
void print_type(Buffer *out, const TypeNode *type);
void print_select(Buffer *out, const Select *select, PrintStyle style);
void print_projection_select(Buffer *out, const Select *select);
/* MergeTree ORDER BY k SETTINGS ..., on one line: system.tables.engine_full. */
void print_engine(Buffer *out, const EngineClauses *storage);
/* A CREATE statement of any kind. SHOW CREATE is PRINT_INDENTED. */
void print_create(Buffer *out, const Statement *statement, PrintStyle style);
/* As system.mutations shows it. */
void print_command(Buffer *out, const AlterCommand *command);
/* In backquotes if it needs them. */
void print_name(Buffer *out, Str name);

Str node_sql(Arena *arena, const Node *node);
