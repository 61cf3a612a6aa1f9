/* System tables that clients ask about, and that have little to say. */
#include "sql/engines/system/system.h"

static void fill_nothing(Context *context, Listing *rows)
{
}

const SystemTable system_warnings = { "warnings", "SystemWarnings", "No rows: the server's warnings go to its own log.",
                                      "message String, message_format_string LowCardinality(String)", fill_nothing };
