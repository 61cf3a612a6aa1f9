/* What Dynamic and JSON share. */
#pragma once

#include "sql/formats/binary/coding.h"
#include "sql/formats/value/json_parser.h"
#include "sql/functions/open/dynamic.h"

/* Of Dynamic and JSON values inside one another. */
#define DEEPEST_OPEN_VALUE 128

/* The version, in a prefix of either type, that shares nothing. */
#define FLATTENED_LAYOUT 3

/* Each is made when it is first needed. */
struct JsonTexts {
    Arena *arena;
    const TextWriter *writer;
    JsonParser *parser;
};

Str document_of_text(JsonParser *parser, Arena *arena, Str text, const Cursor *source);

/* Between a Dynamic's own bytes and RowBinary's, where a JSON is text unless `as_text` is NULL. The last takes only
 * what dynamic_skip_binary() has passed. */
void dynamic_to_binary(Buffer *out, Str value, const Settings *as_text);
bool dynamic_skip_binary(Cursor *cursor, const RowLimits *limits, const Settings *as_text);
Str dynamic_from_binary(Arena *arena, Cursor *cursor, const Settings *as_text);
/* The same for bytes that are unchecked, and should be one value. */
Str dynamic_from_checked_binary(Arena *arena, Str bytes, const Cursor *source);
/* The names that a prefix lists, after a limit that only the first layout has. False if the bytes end too early. */
bool outline_take_names(PrefixReader *reader, bool has_limit, u64 most, Str **names, u32 *count);
/* A version, and names as it lists them. */
Str outline_of_names(Arena *arena, u64 version, const Str *names, u32 count);

void flat_dynamics_write(const Coding *coding, Arena *scratch, Buffer *out, const Vector *vector);
const Vector *flat_dynamics_read(const Coding *coding, Arena *arena, Cursor *cursor, u32 rows);
bool flat_dynamics_scan(Scanner *scanner, ScanStep *step, Cursor *cursor);
