/* From JSON text to the bytes of a JSON or Dynamic value, with the types that ClickHouse infers. */
#pragma once

#include "sql/formats/value_text.h"

#define LONGEST_JSON_PATH 4096
#define MOST_JSON_PATHS 100000 /* of one value */
/* What json_type_escape_dots_in_keys makes of a dot. */
#define ESCAPED_DOT "%2E"
/* An array is a level of a type's name, and those have a limit. */
#define DEEPEST_JSON_ARRAYS 50

typedef struct JsonParser JsonParser;

JsonParser *json_parser(Arena *arena, const Settings *settings, const Type *json);
/* Both copy what they make into `arena`, or return false. */
bool json_parse_document(JsonParser *parser, Arena *arena, Str text, Str *document);
bool json_parse_dynamic(JsonParser *parser, Arena *arena, Str text, Str *dynamic);
/* Why the last call returned false. */
const Error *json_parser_problem(const JsonParser *parser);
