#include "sql/formats/format.h"

#include "runtime/base/suggest.h"
#include "sql/formats/arrow/arrow.h"
#include "sql/formats/avro/avro.h"
#include "sql/formats/binary/bson.h"
#include "sql/formats/binary/msgpack.h"
#include "sql/formats/binary/native.h"
#include "sql/formats/binary/row_binary.h"
#include "sql/formats/orc/orc.h"
#include "sql/formats/parquet/parquet.h"
#include "sql/formats/read/syntax.h"
#include "sql/formats/write/layouts.h"

#define PLAIN_TEXT "text/plain; charset=UTF-8"

typedef struct {
    Sink sink;
    Output *output;
} NullSink;

typedef struct {
    Context *context;
    Output *output;
} NullWriter;

static void *open_null(Context *context, Sink *sink)
{
    return ARENA_NEW(context->arena, NullWriter, context, ((NullSink *)sink)->output);
}

static void count_only(void *state, Pipe *pipe, const Block *block)
{
    const NullWriter *writer = state;
    output_count(writer->context, writer->output, block);
}

static Sink *null_write(Context *context, const Format *format, Fields fields, Output *output)
{
    return (Sink *)ARENA_NEW(context->shared, NullSink, { open_null, count_only }, output);
}

static const Format *const formats[] = {
#include "sql/formats/text_formats.def"
    &(const Format){ "Null", "", "", PLAIN_TEXT, .can_append = true, .write = null_write },
    &native_format,
    ROW_BINARY("", row_binary_write, .has_names = false),
    ROW_BINARY("WithNames", row_binary_write, .has_names = true),
    ROW_BINARY("WithNamesAndTypes", row_binary_write, .has_names = true, .has_types = true),
    ROW_BINARY("WithDefaults", NULL, .has_defaults = true),
    ROW_BINARY("WithNamesAndTypesAndDefaults", NULL, .has_names = true, .has_types = true, .has_defaults = true),
    &msgpack_format,
    &bson_format,
    &parquet_format,
    &arrow_format,
    &arrow_stream_format,
    &avro_format,
    &orc_format,
    NULL,
};

const Format *const *format_list(void)
{
    return formats;
}

const Format *format_named(Str name)
{
    for (const Format *const *format = formats; *format; format++) {
        if (str_is_one_of(name, (*format)->name) || str_is_one_of(name, (*format)->aliases))
            return *format;
    }
    return NULL;
}

const Format *format_find(Context *context, Str name)
{
    const Format *found = format_named(name);
    if (found)
        return found;
    Suggestion nearest = { name };
    for (const Format *const *format = formats; *format; format++)
        suggestion_offer(&nearest, str_of((*format)->name));
    fail(UNKNOWN_FORMAT, "Unknown format %.*s%s", STR_ARG(name), suggestion_text(context->arena, &nearest));
}
