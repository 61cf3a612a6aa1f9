/* The privileges that each statement needs on what it names. What it reads is checked where that is looked up. */
#pragma once

#include "sql/context.h"
#include "sql/syntax/ast.h"

/* Fails with ACCESS_DENIED. A kind of statement that is not known here needs every privilege. */
void authorize(Context *context, const Statement *statement);
/* The same for ALTER, OPTIMIZE and CHECK, with the table that holds the rows in place of the view that they name. */
void authorize_on_rows(Context *context, const Statement *statement, TableName table);
