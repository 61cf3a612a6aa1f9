#include "sql/formats/format.h"

#include "runtime/base/suggest.h"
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
    &parquet_format,
    NULL,
};

const Format *const *format_list(void)
{
    return formats;
}

const Format *format_find(Context *context, Str name)
{
    Suggestion nearest = { name };
    for (const Format *const *format = formats; *format; format++) {
        if (str_is_one_of(name, (*format)->name) || str_is_one_of(name, (*format)->aliases))
            return *format;
    }
    for (const Format *const *format = formats; *format; format++)
        suggestion_offer(&nearest, str_of((*format)->name));
    fail(UNKNOWN_FORMAT, "Unknown format %.*s%s", STR_ARG(name), suggestion_text(context->arena, &nearest));
}

const Vector *input_file_column(Arena *arena, const InputFile *file, u32 which, u32 rows)
{
    if (which >= FILE_FIRST_FOLDER)
        return vector_repeat(arena, file->folder_values[which - FILE_FIRST_FOLDER], 0, rows);
    if (which >= FILE_SIZE) {
        const Type *type = type_nullable(arena, type_of(which == FILE_SIZE ? TYPE_UINT64 : TYPE_DATETIME));
        if (!file)
            return vector_defaults(arena, type, rows);
        return vector_repeat(
            arena, vector_of_integer(arena, type, which == FILE_SIZE ? file->size : (u64)file->modified), 0, rows);
    }
    Str path = file ? file->path : STR("");
    const char *slash = which == FILE_NAME ? memrchr(path.data, '/', path.size) : NULL;
    if (slash)
        path = (Str){ slash + 1, path.data + path.size - slash - 1 };
    const Type *type = type_with_flags(arena, type_of(TYPE_STRING), false, true);
    return vector_repeat(arena, vector_retype(arena, vector_of_str(arena, path), type), 0, rows);
}

typedef struct {
    Relation relation;
    const Format *format;
    ReadRequest request;
} InputRelation;

static Source *scan_input(Context *context, const Relation *relation, const ScanRequest *scan)
{
    const InputRelation *self = (const InputRelation *)relation;
    ReadRequest *request = arena_copy(context->shared, &self->request, sizeof self->request);
    ScanColumn *columns = ARENA_ARRAY(context->shared, ScanColumn, scan->column_count);
    u32 first_gap = request->fields.count + FILE_FIRST_FOLDER;
    for (u32 i = 0; i < scan->column_count; i++) {
        u32 position = scan->columns[i].position;
        columns[i] =
            (ScanColumn){ position < first_gap ? position : FORMAT_GAPS(request->fields, position - first_gap) };
    }
    request->scan = ARENA_NEW(context->shared, ScanRequest, columns, scan->column_count, scan->condition);
    return self->format->read(context, self->format, request);
}

static void add_hidden(Context *context, Relation *relation, Str name, const Type *type)
{
    LIST_ADD(context->shared, &relation->fields, (Field){ relation->fields.count, name, type });
    relation->hidden_count++;
}

static Relation *create_relation(Context *context, const Format *format, Input *input, Fields given)
{
    if (!format->read)
        fail(FORMAT_IS_NOT_SUITABLE_FOR_INPUT, "Format %s can only be written", format->name);
    if (!given.count)
        given = format->infer(context, format, input);
    Fields fields = { 0 };
    FOR_EACH (field, given)
        LIST_ADD(context->shared, &fields, (Field){ fields.count, field->name, field->type });
    fields.capacity = 0;
    Relation relation = { .name = str_of(input->file_count ? "file" : "format"), .fields = fields, .scan = scan_input };
    static const char *const names[] = { "_path", "_file", "_size", "_time" };
    for (u32 i = 0; i < FILE_FIRST_FOLDER; i++)
        add_hidden(context, &relation, str_of(names[i]), input_file_column(context->shared, NULL, i, 1)->type);
    return (Relation *)ARENA_NEW(context->shared, InputRelation, relation, format, { input, fields });
}

const Relation *format_relation(Context *context, const Format *format, Input *input, Fields fields)
{
    return create_relation(context, format, input, fields);
}

const Relation *format_insert_relation(Context *context, const Format *format, Input *input, Fields fields)
{
    Relation *relation = create_relation(context, format, input, fields);
    for (u32 i = 0; i < fields.count && format->tells_gaps; i++)
        add_hidden(context, relation, str_format(context->shared, "_gap_%u", i), type_of(TYPE_UINT8));
    return relation;
}
