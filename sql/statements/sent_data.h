/* The rows that come with an INSERT. */
#pragma once

#include "sql/engines/table.h"
#include "sql/formats/format.h"
#include "sql/syntax/ast.h"

typedef struct {
    const Format *format;
    Input *input;
} SentData;

/* They follow the statement, or come as blocks of the native protocol if nothing does. Such a client is told the
 * columns of `table`, which may be NULL. */
SentData sent_data(Context *context, const Insert *insert, const Table *table);
