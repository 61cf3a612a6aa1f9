/* Cutting strings by position, and lengthening them. */
#include "sql/functions/text/needle.h"
#include "sql/functions/text/signature.h"

#define MOST_REPEATS 1000000
#define LONGEST_REPEATED GIB

/* Positions count from 1, or back from the end if negative. A negative length stops that far from the end. */
INLINE Str slice(Str text, i64 offset, i64 length, bool utf8)
{
    i64 size = (i64)units_count(text, utf8 && (offset < 0 || length < 0));
    i128 start = offset < 0 ? size + offset : offset > 0 ? offset - 1 : size;
    /* As in ClickHouse, bytes before the start count towards the length, but characters do not. */
    start = utf8 ? MAX(start, 0) : start;
    i128 end = length < 0 ? size + length : length == INT64_MAX ? size : MIN(start + length, size);
    start = MAX(start, 0);
    if (end <= start)
        return str_slice(text, 0, 0);
    text = str_from(text, units_skip(text, start, utf8));
    return str_slice(text, 0, units_skip(text, end - start, utf8));
}

INLINE Str substring(const Batch *batch, u32 row, Str text)
{
    return slice(text, argument_i64(batch, 1, row, 1), argument_i64(batch, 2, row, INT64_MAX),
                 call_has(batch->call, UTF8));
}

static const Vector *run_substring(const Batch *batch)
{
    bool is_fixed = batch->arguments[0]->form == VECTOR_FLAT && !call_has(batch->call, UTF8);
    for (u32 i = 1; i < batch->call->count; i++)
        is_fixed = is_fixed && batch->arguments[i]->form == VECTOR_CONSTANT && argument_i64(batch, i, 0, 0) > 0;
    if (!is_fixed)
        return map_to_views(batch, substring);
    size_t skipped = argument_i64(batch, 1, 0, 1) - 1;
    size_t most = argument_i64(batch, 2, 0, INT64_MAX);
    const Str *texts = batch->arguments[0]->data;
    Vector *result = vector_new(batch->arena, batch->call->result, batch->rows);
    Str *restrict pieces = result->data;
    for (size_t row = 0, rows = batch->rows; row < rows; row++) {
        size_t start = MIN(skipped, texts[row].size);
        pieces[row] = str_slice(texts[row], start, MIN(most, texts[row].size - start));
    }
    return result;
}

INLINE Str side(const Batch *batch, u32 row, Str text)
{
    i64 length = MAX(argument_i64(batch, 1, row, 0), 1 - INT64_MAX);
    bool utf8 = call_has(batch->call, UTF8);
    if (call_has(batch->call, FROM_END))
        return slice(text, length < 0 ? 1 - length : -length, INT64_MAX, utf8);
    return slice(text, 1, length, utf8);
}
VIEW_KERNEL(side)

INLINE Str substring_index(const Batch *batch, u32 row, Str text)
{
    Str delimiter = argument_str(batch, 1, row);
    i64 count = argument_i64(batch, 2, row, 0);
    if (units_count(delimiter, call_has(batch->call, UTF8)) != 1)
        fail(BAD_ARGUMENTS, "The delimiter of substringIndex must be one character, not '%.*s'", STR_ARG(delimiter));
    for (size_t at = 0; count > 0; at += delimiter.size) {
        size_t found = needle_find(str_from(text, at), delimiter, false);
        if (found == NOT_FOUND)
            return text;
        at += found;
        if (--count == 0)
            return str_slice(text, 0, at);
    }
    for (size_t end = text.size; count < 0 && end >= delimiter.size; end--) {
        if (text.data[end - delimiter.size] == delimiter.data[0] && str_ends_with(str_slice(text, 0, end), delimiter) &&
            ++count == 0)
            return str_from(text, end);
    }
    return count ? text : str_slice(text, 0, 0);
}
VIEW_KERNEL(substring_index)

INLINE Str first_line(const Batch *batch, u32 row, Str text)
{
    return str_slice(text, 0, str_find_any(text, 0, "\r\n"));
}
VIEW_KERNEL(first_line)

INLINE Str base_name(const Batch *batch, u32 row, Str text)
{
    size_t start = text.size;
    while (start && !byte_is_one_of(text.data[start - 1], "/\\"))
        start--;
    return str_from(text, start);
}
VIEW_KERNEL(base_name)

static Str overlay(const Batch *batch, u32 row, Buffer *out)
{
    bool utf8 = call_has(batch->call, UTF8);
    Str text = argument_str(batch, 0, row);
    Str patch = argument_str(batch, 1, row);
    i64 offset = argument_i64(batch, 2, row, 0);
    i64 length = argument_i64(batch, 3, row, -1);
    i64 start = offset > 0 ? offset - 1 : (i64)units_count(text, utf8) + offset;
    size_t kept = units_skip(text, MAX(start, 0), utf8);
    Str rest = str_from(text, kept);
    rest = str_from(rest, units_skip(rest, length < 0 ? units_count(patch, utf8) : (u64)length, utf8));
    size_t size = kept + patch.size + rest.size;
    char *at = buffer_reserve(out, size + COPY_SLACK);
    copy_padded(at, text.data, kept);
    copy_padded(at + kept, patch.data, patch.size);
    copy_padded(at + kept + patch.size, rest.data, rest.size);
    out->size += size;
    return WRITTEN;
}
STRING_KERNEL(overlay)

static void add_repeated(Buffer *out, Str text, i64 times)
{
    if (times > MOST_REPEATS || (times > 0 && text.size > LONGEST_REPEATED / times))
        fail(TOO_LARGE_STRING_SIZE, "Cannot repeat %zu bytes %lld times: the limits are %d times and 1 GiB", text.size,
             (long long)times, MOST_REPEATS);
    if (times <= 0 || text.size == 0)
        return;
    size_t size = text.size * times;
    char *start = buffer_reserve(out, size);
    out->size += size;
    if (text.size == 1) {
        memset(start, text.data[0], size);
        return;
    }
    memcpy(start, text.data, text.size);
    for (size_t done = text.size; done < size; done *= 2)
        memcpy(start + done, start, MIN(done, size - done));
}

static Str repeat(const Batch *batch, u32 row, Buffer *out)
{
    u32 last = batch->call->count - 1;
    add_repeated(out, last ? argument_str(batch, 0, row) : STR(" "), argument_i64(batch, last, row, 0));
    return WRITTEN;
}
STRING_KERNEL(repeat)

static Str pad(const Batch *batch, u32 row, Buffer *out)
{
    bool utf8 = call_has(batch->call, UTF8);
    Str text = argument_str(batch, 0, row);
    i64 length = argument_i64(batch, 1, row, 0);
    if (length < 0 || length > MOST_REPEATS)
        fail(length < 0 ? INDEX_OF_POSITIONAL_ARGUMENT_IS_OUT_OF_RANGE : TOO_LARGE_STRING_SIZE,
             "The padded length must be from 0 to %d, not %lld", MOST_REPEATS, (long long)length);
    i64 missing = length - (i64)units_count(text, utf8);
    if (missing <= 0)
        return str_slice(text, 0, units_skip(text, length, utf8));
    Str filler = batch->call->count > 2 ? argument_str(batch, 2, row) : STR("");
    i64 filler_units = filler.size ? (i64)units_count(filler, utf8) : 0;
    bool after = call_has(batch->call, FROM_END);
    buffer_add(out, text.data, after ? text.size : 0);
    add_repeated(out, filler_units ? filler : STR(" "), filler_units > 1 ? missing / filler_units : missing);
    if (filler_units > 1)
        buffer_add(out, filler.data, units_skip(filler, missing % filler_units, utf8));
    buffer_add(out, text.data, after ? 0 : text.size);
    return WRITTEN;
}
STRING_KERNEL(pad)

static Str append_trailing(const Batch *batch, u32 row, Buffer *out)
{
    Str text = argument_str(batch, 0, row);
    Str ending = argument_str(batch, 1, row);
    if (ending.size != 1)
        fail(BAD_ARGUMENTS, "The trailing character must be one byte, not '%.*s'", STR_ARG(ending));
    if (text.size == 0 || text.data[text.size - 1] == ending.data[0])
        return text;
    buffer_add_str(out, text);
    buffer_add_byte(out, ending.data[0]);
    return WRITTEN;
}
STRING_KERNEL(append_trailing)

// clang-format off
const Function slice_functions[] = {
    { "substring", 2, 3, bind_text, run_substring, SIGNATURE("en", TYPE_STRING), "substr mid byteSlice", true,
      .doc = "The bytes from a position, which counts from 1 or back from the end, up to a length.",
      .example = { "substring('column', 2, 3)", "olu" } },
    { "substringUTF8", 2, 3, bind_text, run_substring, SIGNATURE("sn", TYPE_STRING, UTF8),
      .doc = "As substring, in characters.", .example = { "substringUTF8('añb', 2, 1)", "ñ" } },
    { "left", 2, 2, bind_text, run_side, SIGNATURE("xn", TYPE_STRING), .any_case = true,
      .doc = "The first n bytes, or all but the last -n.", .example = { "left('column', 3)", "col" } },
    { "right", 2, 2, bind_text, run_side, SIGNATURE("xn", TYPE_STRING, FROM_END), .any_case = true,
      .doc = "The last n bytes, or all but the first -n.", .example = { "right('column', 3)", "umn" } },
    { "leftUTF8", 2, 2, bind_text, run_side, SIGNATURE("sn", TYPE_STRING, UTF8),
      .doc = "As left, in characters.", .example = { "leftUTF8('añb', 2)", "añ" } },
    { "rightUTF8", 2, 2, bind_text, run_side, SIGNATURE("sn", TYPE_STRING, UTF8 | FROM_END),
      .doc = "As right, in characters.", .example = { "rightUTF8('añb', 2)", "ñb" } },
    { "substringIndex", 3, 3, bind_text, run_substring_index, SIGNATURE("sci", TYPE_STRING, CAN_FAIL),
      "substring_index", .doc = "The text before the nth delimiter, or after the -nth from the end.",
      .example = { "substringIndex('a.b.c', '.', 2)", "a.b" } },
    { "substringIndexUTF8", 3, 3, bind_text, run_substring_index, SIGNATURE("sci", TYPE_STRING, CAN_FAIL | UTF8),
      .doc = "As substringIndex, with any character.", .example = { "substringIndexUTF8('a·b', '·', -1)", "b" } },
    { "firstLine", 1, 1, bind_text, run_first_line, SIGNATURE("w", TYPE_STRING),
      .doc = "The text before the first line break.", .example = { "firstLine('a\\nb')", "a" } },
    { "basename", 1, 1, bind_text, run_base_name, SIGNATURE("w", TYPE_STRING),
      .doc = "The text after the last slash or backslash.", .example = { "basename('/a/b.csv')", "b.csv" } },
    { "overlay", 3, 4, bind_text, run_overlay, SIGNATURE("ssi", TYPE_STRING), .any_case = true,
      .doc = "Writes a string over another from a position. A fourth argument says how many bytes it replaces.",
      .example = { "overlay('column', 'XX', 2)", "cXXumn" } },
    { "overlayUTF8", 3, 4, bind_text, run_overlay, SIGNATURE("ssi", TYPE_STRING, UTF8),
      .doc = "As overlay, in characters.", .example = { "overlayUTF8('añb', 'n', 2)", "anb" } },
    { "repeat", 2, 2, bind_text, run_repeat, SIGNATURE("si", TYPE_STRING, CAN_FAIL), .any_case = true,
      .doc = "A string n times, up to a million.", .example = { "repeat('ab', 2)", "abab" } },
    { "space", 1, 1, bind_text, run_repeat, SIGNATURE("i", TYPE_STRING, CAN_FAIL), .any_case = true,
      .doc = "That many spaces, up to a million.", .example = { "space(2)", "  " } },
    { "leftPad", 2, 3, bind_text, run_pad, SIGNATURE("xic", TYPE_STRING, CAN_FAIL), "lpad",
      .doc = "Cuts a string to a length, or fills it out at the start.", .example = { "leftPad('7', 3, '0')", "007" } },
    { "rightPad", 2, 3, bind_text, run_pad, SIGNATURE("xic", TYPE_STRING, CAN_FAIL | FROM_END), "rpad",
      .doc = "Cuts a string to a length, or fills it out at the end.", .example = { "rightPad('7', 3, '0')", "700" } },
    { "leftPadUTF8", 2, 3, bind_text, run_pad, SIGNATURE("xic", TYPE_STRING, CAN_FAIL | UTF8),
      .doc = "As leftPad, in characters.", .example = { "leftPadUTF8('é', 2, '·')", "·é" } },
    { "rightPadUTF8", 2, 3, bind_text, run_pad, SIGNATURE("xic", TYPE_STRING, CAN_FAIL | UTF8 | FROM_END),
      .doc = "As rightPad, in characters.", .example = { "rightPadUTF8('é', 2, '·')", "é·" } },
    { "appendTrailingCharIfAbsent", 2, 2, bind_text, run_append_trailing, SIGNATURE("sc", TYPE_STRING, CAN_FAIL),
      .doc = "Ends a string that is not empty with a byte.", .example = { "appendTrailingCharIfAbsent('a', '/')", "a/" } },
    { 0 },
};
// clang-format on
