#include "sql/formats/detect.h"

#include "sql/analysis/type_families.h"
#include "sql/formats/input.h"
#include "sql/formats/value/bytes.h"

#define SAMPLE_BYTES (16 * KIB)
/* Enough of a request that some codec's first block is whole. */
#define REQUEST_BYTES (4 * MIB)

const Format *format_of_path(Str path)
{
    compression_of_path(&path);
    const char *dot = path.size ? memrchr(path.data, '.', path.size) : NULL;
    Str extension = str_between(dot ? dot + 1 : str_end(path), str_end(path));
    for (const Format *const *each = format_list(); *each && extension.size; each++) {
        const Format *format = *each;
        if (str_is_one_of(extension, format->extensions) || str_is_one_of(extension, format->name) ||
            str_is_one_of(extension, format->aliases))
            return format;
    }
    return NULL;
}

/* `*is_encoded` says whether a compression or an encoding that was not named had to be undone. */
static Str read_sample(Context *context, Arena *arena, const Input *input, bool *is_encoded)
{
    Input held = *input;
    held.streams = false;
    ByteReader *stored = input_bytes(context, arena, &held, input->file_count ? input->files : NULL);
    Str start;
    ByteReader *decoded = byte_reader_decode(arena, stored, "the data", &start);
    *is_encoded = decoded != stored;
    Buffer sample = { arena };
    buffer_add_str(&sample, start);
    size_t more = byte_reader_fill(decoded, buffer_reserve(&sample, SAMPLE_BYTES), SAMPLE_BYTES);
    sample.size += more;
    return buffer_finish(&sample);
}

static const char *name_by_magic(Str sample)
{
    static const char *const marks[][2] = {
        { "PAR1", "Parquet" },
        { "ARROW1", "Arrow" },
        { "\xff\xff\xff\xff", "ArrowStream" },
        { "Obj\x01", "Avro" },
    };
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        if (str_starts_with(sample, str_of(marks[i][0])))
            return marks[i][1];
    }
    /* Text may start with these letters too. */
    bool is_binary = bytes_contain(sample, 0) || bytes_contain(sample, '\b');
    return is_binary && str_starts_with(sample, STR("ORC")) ? "ORC" : NULL;
}

static bool is_type_family(Str name)
{
    TypeFamily family;
    for (u32 i = 0; type_family_describe(i, &family); i++) {
        if (str_is(name, family.name))
            return true;
    }
    return false;
}

/* The numbers of columns and rows, then a name and a type, each after its size. */
static bool is_native(Str sample)
{
    size_t at = 0;
    for (u32 numbers = 0; numbers < 2 && at < sample.size; at++)
        numbers += (u8)sample.data[at] < 0x80;
    if (at >= sample.size)
        return false;
    at += 1 + (u8)sample.data[at];
    if (at + 1 >= sample.size)
        return false;
    Str type = str_between(sample.data + at + 1, str_end(sample));
    type.size = MIN(type.size, (u8)sample.data[at]);
    Str family = str_take_until(&type, '(');
    bool has_sizes = (u8)sample.data[at] < ' ' || bytes_contain(sample, 0);
    return has_sizes && is_type_family(family);
}

static char first_after(Str text, const char *at)
{
    at = bytes_skip_spaces(at, str_end(text));
    return at < str_end(text) ? *at : 0;
}

/* A document with "meta" whose "data" is a list of lists. */
static bool is_compact_document(Str text)
{
    const char *data = memmem(text.data, text.size, "\"data\"", strlen("\"data\""));
    const char *list = data ? memchr(data, '[', str_end(text) - data) : NULL;
    return list && first_after(text, list + 1) == '[' &&
           memmem(text.data, data - text.data, "\"meta\"", strlen("\"meta\""));
}

static bool has_only_pairs(Str line)
{
    while (line.size) {
        Str field = str_take_until(&line, '\t');
        Str key = str_slice(field, 0, bytes_find(field.data, str_end(field), '=', '=') - field.data);
        if (!str_is(field, "tskv") && (key.size == field.size || bytes_contain(key, ',') || bytes_contain(key, ' ')))
            return false;
    }
    return true;
}

static const char *name_by_text(Str text)
{
    Str rest = text;
    Str line = bytes_trim_end(str_take_until(&rest, '\n'));
    char last = line.data[line.size - 1];
    if (text.data[0] == '{' && !bytes_contain(line, '\t'))
        return is_compact_document(text) ? "JSONCompact" : "JSON";
    if (text.data[0] == '[' && first_after(text, text.data + 1) == '{')
        return "JSON";
    if (text.data[0] == '[' && !bytes_contain(line, '\t') && (last == ']' || last == ','))
        return "JSONCompactEachRow";
    if (text.data[0] == '(' && !bytes_contain(line, '\t'))
        return "Values";
    if (has_only_pairs(line))
        return "TSKV";
    return bytes_contain(line, '\t') ? "TSV" : "CSV";
}

const Format *format_detect(Context *context, Input *input)
{
    const Format *named = input->file_count ? format_of_path(input->files[0].path) : NULL;
    if (named)
        return named;
    if (!input->file_count)
        input_extend_head(context, input, REQUEST_BYTES);
    Arena *arena = arena_child(context->arena);
    bool is_encoded;
    Str sample = read_sample(context, arena, input, &is_encoded);
    const char *name = is_encoded ? NULL : name_by_magic(sample);
    if (!name && is_native(sample))
        name = "Native";
    if (!name && bytes_contain(sample, 0))
        fail(CANNOT_DETECT_FORMAT,
             "Cannot tell the format of data that is not text. Name it, as in file(path, RowBinary)");
    if (str_starts_with(sample, STR("\xef\xbb\xbf")))
        sample = str_between(sample.data + 3, str_end(sample));
    sample = bytes_trim(sample);
    if (!name && !sample.size)
        fail(CANNOT_DETECT_FORMAT, "Cannot tell the format of data that is empty. Name it, as in file(path, CSV)");
    const Format *format = format_find(context, str_of(name ? name : name_by_text(sample)));
    arena_destroy(arena);
    return format;
}
