/* The text through which JSONExtract and its kin read a JSON value. */
#include "sql/formats/value/digits.h"
#include "sql/formats/value/quoting.h"
#include "sql/functions/arguments.h"
#include "sql/functions/open/open.h"
#include "sql/functions/string_loops.h"

static bool is_oversized_integer(Str word)
{
    bool is_negative = word.data[0] == '-';
    const char *digits = word.data + is_negative;
    if (digits == str_end(word) || bytes_skip_digits(digits, str_end(word)) != str_end(word))
        return false;
    u64 value;
    return !digits_read(digits, str_end(word) - digits, &value) || (is_negative && value > (u64)1 << 63);
}

/* A float such as 1e20 prints as an integer, and to those functions an integer past 64 bits spoils the whole text. */
INLINE Str write_with_points(const Batch *batch, u32 row, Buffer *out)
{
    Str text = vector_str(batch->arguments[0], row);
    const char *end = str_end(text);
    const char *copied = text.data;
    for (const char *at = text.data; at && at < end;) {
        if (*at == '"') {
            at = quoting_skip_string(at, end);
            continue;
        }
        const char *start = at++;
        if (*start != '-' && !byte_is_digit(*start))
            continue;
        while (at < end && !strchr(",]}", *at))
            at++;
        if (is_oversized_integer(str_between(start, at))) {
            buffer_add_str(out, str_between(copied, at));
            buffer_add_text(out, ".0");
            copied = at;
        }
    }
    buffer_add_str(out, str_between(copied, end));
    return WRITTEN;
}

static const Vector *run_source(const Batch *batch)
{
    return build_strings(batch, write_with_points);
}

static void bind_source(Context *context, Call *call)
{
    call->result = type_of(TYPE_STRING);
}

const Expr *expr_json_source(Context *context, const Expr *json)
{
    static const Function function = { "jsonSource", 1, 1, bind_source, run_source };
    const Expr *text = expr_cast_values(context, json, type_of(TYPE_STRING));
    return expr_bind(context, &function, &text, 1);
}
