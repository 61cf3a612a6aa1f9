/* Fills in a query's QueryNotes. Only one of its processes at a time may do so. */
#pragma once

#include "sql/context.h"
#include "sql/syntax/ast.h"

void notes_add_statement(Query *query, const Statement *statement);
/* A table that is noted already, or for which there is no more room, is left out. */
void notes_add_table(Query *query, TableName table);
