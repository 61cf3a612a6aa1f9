/* Results and inserted rows as packets of the native protocol. See exchange.h. */
#pragma once

#include "sql/formats/format.h"

/* No SQL can name it. Reading a request that streams first asks the client for its blocks. */
extern const Format packets_format;

/* Tells the client of the table's columns and their defaults, in ClickHouse's text. */
void packets_write_table_columns(Context *context, Str description);

Sink *packets_write(Context *context, const Format *format, Fields fields, Output *output);
void packets_ask_for_blocks(Context *context, Fields fields);
