/* A TextReader's insides. */
#pragma once

#include "sql/formats/value/bytes.h"
#include "sql/formats/value/json_parser.h"
#include "sql/formats/value/number.h"
#include "sql/formats/value/time_text.h"

typedef struct DynamicReader DynamicReader;

struct TextReader {
    const Type *type;
    const Settings *settings;
    TextStyle style;
    u32 flags;
    NumberRun *run;
    TimeReader *time;
    const TextReader **children;
    const Str *keys; /* of a tuple that JSON may write as an object */
    u32 *members;    /* an Enum's, from 1, by the hash of their names */
    u32 member_mask;
    u8 *tags; /* a Variant's, in the order in which to try them */
    JsonParser *json;
    DynamicReader *dynamic;
    Arena *arena;
};

INLINE TextStatus status_of(bool is_valid)
{
    return is_valid ? TEXT_OK : TEXT_MALFORMED;
}

/* Both may leave part of a row behind when they fail. The first takes a text with no quotes or escapes. */
TextStatus reader_read_scalar(const TextReader *reader, Str text, Builder *out);
TextStatus reader_read_styled(const TextReader *reader, Str text, Builder *out);

/* False unless the text is the number of a member. */
bool enum_parse_number(const Type *type, Str text, void *value);

DynamicReader *dynamic_reader(Arena *arena, const Settings *settings);
/* The text is one value, with its quotes in TEXT_QUOTED and TEXT_JSON. The result lies in `arena`. */
TextStatus dynamic_reader_read(DynamicReader *reader, Arena *arena, Str text, TextStyle style, Str *value);
