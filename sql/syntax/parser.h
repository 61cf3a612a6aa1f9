/* Turns SQL into trees, which keep no pointer into the text. Fails with SYNTAX_ERROR and the place, with
 * NOT_IMPLEMENTED for a ClickHouse statement that Stoa lacks, or with TOO_DEEP_RECURSION, TOO_DEEP_AST or TOO_BIG_AST.
 */
#pragma once

#include "sql/context.h"
#include "sql/syntax/ast.h"

/* The statement in query->text, into the query's region, within the limits that its settings give. It reads nothing
 * of an INSERT's data. If query->has_input, the text must hold the whole statement, which the first
 * max_query_size + 1 bytes of a request always do. It does not apply the statement's SETTINGS. */
const Statement *parse_query(Context *context);

/* The value given for {name:Type}, with the request or by SET. Fails with UNKNOWN_QUERY_PARAMETER. */
Str parameter_value(const Context *context, Str name);

/* These parse the whole of `text`, of any size, within the default limits on depth. */
const Statement *parse_statement(Arena *arena, Str text);
const Node *parse_expression(Arena *arena, Str text);
const TypeNode *parse_type(Arena *arena, Str text);
/* a UInt8, b String DEFAULT 'x' */
ColumnDefinitions parse_columns(Arena *arena, Str text);

/* Takes the next statement off the front of `script`, without its semicolon; false if only blanks and comments are
 * left. The rows of VALUES end at a semicolon, and the data of any other format at an empty line. `*complete` says
 * whether such an end was found, so a prompt knows to read on. It never fails: bad SQL is left for the parser. */
bool script_next(Str *script, Str *statement, bool *complete);
