/* Makes and checks the text that the catalog keeps for a table. */
#pragma once

#include "sql/engines/table.h"

/* A CREATE TABLE that stands alone: every column has its type, the engine and its keys are spelled out, and nothing
 * refers to another table. `selected` is the columns of AS SELECT, if there is one. */
Str definition_write(Context *context, const Create *create, Fields selected);
/* A CREATE VIEW whose tables name their databases. It lists its columns, unless its SELECT has parameters. */
Str definition_write_view(Context *context, const Statement *statement);
/* Resolves a new or changed definition. Fails on all that Stoa could not honour later. */
const Table *definition_check(Context *context, const CatalogTable *stored);

/* A tree of the caller's own, to change in place and then print. */
Statement *definition_read(Context *context, const Table *table);
Str definition_text(Context *context, const Statement *definition);
/* With Nested ones flattened, and every type spelled out. Their defaults may read `others`. */
ColumnDefinitions definition_complete_columns(Context *context, ColumnDefinitions written, Fields others);
/* A copy. With `qualifies`, its tables name their databases. */
const Select *definition_select(Context *context, const Select *select, bool qualifies);
ColumnDefinitions definition_view_columns(Context *context, Fields fields);
