/* Says why a text is not a value. */
#include "sql/formats/value/reader.h"

#define LONGEST_TEXT_SHOWN 120

static ErrorCode code_of_malformed(const Type *type, Str text)
{
    static const ErrorCode codes[TYPE_STATE + 1] = {
        [TYPE_BOOL] = CANNOT_PARSE_BOOL,
        [TYPE_DATE] = CANNOT_PARSE_DATE,
        [TYPE_DATE32] = CANNOT_PARSE_DATE,
        [TYPE_DATETIME] = CANNOT_PARSE_DATETIME,
        [TYPE_DATETIME64] = CANNOT_PARSE_DATETIME,
        [TYPE_UUID] = CANNOT_PARSE_UUID,
        [TYPE_IPV4] = CANNOT_PARSE_IPV4,
        [TYPE_IPV6] = CANNOT_PARSE_IPV6,
        [TYPE_ENUM] = UNKNOWN_ELEMENT_OF_ENUM,
        [TYPE_DECIMAL] = CANNOT_PARSE_TEXT,
        [TYPE_STRING] = CANNOT_PARSE_ESCAPE_SEQUENCE,
        [TYPE_FIXED_STRING] = CANNOT_PARSE_ESCAPE_SEQUENCE,
    };
    if (codes[type->id])
        return codes[type->id];
    char first = text.size ? text.data[0] : 0;
    if (type_is_time(type))
        return byte_is_digit(first) || first == '-' ? CANNOT_PARSE_TEXT : CANNOT_PARSE_DATETIME;
    if (type->layout >= LAYOUT_ARRAY)
        return type->id == TYPE_ARRAY && first != '[' ? CANNOT_READ_ARRAY_FROM_TEXT
                                                      : CANNOT_PARSE_INPUT_ASSERTION_FAILED;
    bool has_sign = first == '-' || first == '+';
    bool has_digit = text.size > has_sign && byte_is_digit(text.data[has_sign]);
    if (type_is_float(type))
        return has_digit ? CANNOT_PARSE_TEXT : CANNOT_PARSE_NUMBER;
    if (!text.size)
        return ATTEMPT_TO_READ_AFTER_EOF;
    bool is_bad_sign = (has_sign && !has_digit) || (first == '-' && !layout_is_signed_integer(type->layout));
    return is_bad_sign ? CANNOT_PARSE_NUMBER : CANNOT_PARSE_TEXT;
}

Str text_excerpt(Arena *arena, Str text)
{
    Buffer out = { arena };
    size_t size = MIN(text.size, LONGEST_TEXT_SHOWN);
    while (size && size < text.size && (text.data[size] & 0xc0) == 0x80)
        size--;
    buffer_add_quoted(&out, str_slice(text, 0, size), '\'');
    buffer_add_text(&out, size < text.size ? "..." : "");
    return buffer_finish(&out);
}

static bool takes_any_keys(const Settings *settings)
{
    return settings->input_format_json_ignore_unknown_keys_in_named_tuple &&
           settings->input_format_json_defaults_for_missing_elements_in_named_tuple;
}

void text_describe_failure(const TextReader *reader, Str text, TextStatus status, Error *error)
{
    const Type *type = reader->type;
    ErrorCode code = code_of_malformed(type, text);
    const char *reason = "";
    if (reader->style == TEXT_JSON && type_is_string(type))
        code = str_starts_with(text, STR("[")) ? INCORRECT_DATA : CANNOT_PARSE_QUOTED_STRING;
    if (reader->style == TEXT_JSON && reader->keys && !takes_any_keys(reader->settings))
        code = INCORRECT_DATA;
    if (status == TEXT_OUT_OF_RANGE) {
        code = type->id == TYPE_DECIMAL        ? ARGUMENT_OUT_OF_BOUND
               : type->id == TYPE_FIXED_STRING ? TOO_LARGE_STRING_SIZE
                                               : VALUE_IS_OUT_OF_RANGE_OF_DATA_TYPE;
        reason = ": it does not fit the type";
    } else if (status == TEXT_AMBIGUOUS) {
        reason = ": either the day or the month could come first. Set date_time_input_format to 'best_effort' for the "
                 "day, or 'best_effort_us' for the month";
    }
    Arena *arena = arena_child(reader->arena);
    const Error *problem = reader->json ? json_parser_problem(reader->json) : NULL;
    if (problem && problem->code) {
        code = problem->code;
        reason = str_format(arena, ". %s", problem->message).data;
    }
    error_set(error, code, "Cannot read %s as %s%s", text_excerpt(arena, text).data, type_name(arena, type), reason);
    arena_destroy(arena);
}
