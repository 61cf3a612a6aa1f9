/* An input as something to scan: its columns, and which of its files a condition leaves. */
#include "sql/engines/merge_engine.h"
#include "sql/exec/evaluator.h"
#include "sql/formats/folders.h"
#include "sql/formats/format.h"
#include "sql/formats/gaps.h"
#include "sql/functions/cast.h"

typedef struct {
    Relation relation;
    const Format *format;
    ReadRequest request;
    LIST(u32) positions; /* of the relation's fields, in a ReadRequest */
} InputRelation;

typedef struct {
    Context *context;
    Arena *arena;
    const InputRelation *relation;
    const Expr *condition;
    bool *is_dropped; /* by file */
} FileTest;

/* Does nothing unless the condition is on the files' own columns alone. */
static void test_files(void *data)
{
    const FileTest *test = data;
    const InputRelation *self = test->relation;
    const Input *input = self->request.input;
    Block block = block_new(test->arena, self->positions.count, input->file_count);
    Exprs columns = expr_columns(test->context, test->condition);
    FOR_EACH (column, columns) {
        u32 which = self->positions.items[(*column)->column] - self->request.fields.count;
        if (which >= MOST_FILE_COLUMNS)
            return;
        const Vector **values = ARENA_ARRAY(test->arena, const Vector *, input->file_count);
        for (u32 i = 0; i < input->file_count; i++)
            values[i] = input_file_column(test->arena, &input->files[i], which, 1);
        block.columns[(*column)->column] = vector_concat(test->arena, (*column)->type, values, input->file_count);
    }
    const Vector *passes = evaluate(test->context, test->arena, test->condition, &block);
    for (u32 i = 0; i < input->file_count; i++)
        test->is_dropped[i] |= vector_is_null(passes, i) || vector_f64(passes, i) == 0;
}

static const Input *prune_files(Context *context, const InputRelation *self, const Expr *condition)
{
    const Input *input = self->request.input;
    if (!condition || !input->file_count)
        return input;
    Arena *arena = arena_child(context->arena);
    FileTest test = { context, arena, self, .is_dropped = ARENA_ZEROED(arena, bool, input->file_count) };
    Exprs conjuncts = { 0 };
    expr_add_conjuncts(arena, &conjuncts, condition);
    FOR_EACH (conjunct, conjuncts) {
        /* One that fails here may be guarded by another, so the filter is left to decide. */
        test.condition = *conjunct;
        if (!test.condition->varies && type_is_native_number(test.condition->type))
            guard(test_files, &test, &(Error){ 0 });
    }
    Input *kept = arena_copy(context->shared, input, sizeof *input);
    InputFile *files = ARENA_ARRAY(context->shared, InputFile, input->file_count);
    kept->files = files;
    kept->file_count = 0;
    for (u32 i = 0; i < input->file_count; i++) {
        if (!test.is_dropped[i])
            files[kept->file_count++] = input->files[i];
    }
    arena_destroy(arena);
    return kept;
}

static Source *scan_input(Context *context, const Relation *relation, const ScanRequest *scan)
{
    const InputRelation *self = (const InputRelation *)relation;
    if (self->request.input->streams && context->query->has_scanned_input)
        fail(INVALID_USAGE_OF_INPUT,
             "The query reads its streamed input twice. Put the data in a table or a file first");
    context->query->has_scanned_input |= self->request.input->streams;
    const Input *input = prune_files(context, self, scan->condition);
    if (!input->file_count && self->request.input->file_count)
        return ARENA_NEW(context->shared, Source, .description = STR("Files: 0"));
    ScanColumn *columns = ARENA_ARRAY(context->shared, ScanColumn, scan->column_count);
    for (u32 i = 0; i < scan->column_count; i++)
        columns[i] = (ScanColumn){ self->positions.items[scan->columns[i].position] };
    const ReadRequest *request = ARENA_NEW(context->shared, ReadRequest, input, self->request.fields,
                                           ARENA_NEW(context->shared, ScanRequest, columns, scan->column_count));
    return self->format->read(context, self->format, request);
}

static Fields infer_union(Context *context, const Format *format, Input *input)
{
    Fields all = { 0 };
    LIST(u32) flags = { 0 };
    bool has_flags = false;
    for (u32 file = 0; file < input->file_count; file++) {
        Input one = *input;
        one.files = &input->files[file];
        one.file_count = 1;
        Fields own = format->infer(context, format, &one);
        has_flags = one.inferred_flags;
        for (u32 i = 0; i < own.count; i++) {
            Field *known = (Field *)field_named(all, own.items[i].name);
            u32 own_flags = has_flags ? one.inferred_flags[i] : 0;
            if (!known) {
                LIST_ADD(context->shared, &all, (Field){ all.count, own.items[i].name, own.items[i].type });
                LIST_ADD(context->shared, &flags, own_flags);
                continue;
            }
            const Type *common = common_type_or_null(context, (const Type *[]){ known->type, own.items[i].type }, 2);
            if (!common)
                fail(TYPE_MISMATCH, "Column `%.*s` is %s in '%.*s', but %s in earlier files", STR_ARG(known->name),
                     type_name(context->arena, own.items[i].type), STR_ARG(one.files->path),
                     type_name(context->arena, known->type));
            known->type = common;
            flags.items[known->id] |= own_flags;
        }
    }
    input->inferred_flags = has_flags ? flags.items : NULL;
    return all;
}

static Fields infer(Context *context, const Format *format, Input *input)
{
    if (!format->infer)
        fail(BAD_ARGUMENTS, "The format %s does not tell its structure, so that must be given", format->name);
    Str mode = str_of(context->settings->schema_inference_mode);
    if (!str_is(mode, "default") && !str_is(mode, "union"))
        fail(BAD_ARGUMENTS, "schema_inference_mode is default or union, and not '%s'", mode.data);
    return str_is(mode, "union") && input->file_count > 1 ? infer_union(context, format, input)
                                                          : format->infer(context, format, input);
}

static void add_field(Context *context, InputRelation *self, Str name, const Type *type, u32 position)
{
    LIST_ADD(context->shared, &self->relation.fields, (Field){ self->positions.count, name, type });
    LIST_ADD(context->shared, &self->positions, position);
}

/* A structure that the user gives may also name folders' columns, which the data then does not hold. */
static Fields stored_fields(Context *context, Fields fields, Fields left_out)
{
    Fields stored = { 0 };
    FOR_EACH (field, fields) {
        if (!field_named(left_out, field->name))
            LIST_ADD(context->shared, &stored, (Field){ stored.count, field->name, field->type });
    }
    return stored.count || !left_out.count ? stored : stored_fields(context, fields, (Fields){ 0 });
}

static InputRelation *create_relation(Context *context, const Format *format, Input *input, Fields given)
{
    if (!format->read)
        fail(FORMAT_IS_NOT_SUITABLE_FOR_INPUT, "Format %s can only be written", format->name);
    Fields keys = folders_find(context, input);
    Fields fields = given.count ? given : infer(context, format, input);
    Fields stored = stored_fields(context, fields, given.count ? keys : (Fields){ 0 });
    InputRelation *self = ARENA_NEW(context->shared, InputRelation,
                                    { .name = str_of(input->file_count ? "file" : "format"), .scan = scan_input },
                                    format, { input, stored });
    u32 first_key = stored.count + FILE_FIRST_FOLDER;
    for (u32 i = 0, next_stored = 0; i < fields.count; i++) {
        const Field *field = &fields.items[i];
        Field *key = (Field *)field_named(keys, field->name);
        if (key)
            key->type = field->type;
        add_field(context, self, field->name, field->type, key ? first_key + (u32)(key - keys.items) : next_stored);
        next_stored += !key || stored.count == fields.count;
    }
    for (u32 i = 0; i < keys.count; i++) {
        if (!field_named(fields, keys.items[i].name))
            add_field(context, self, keys.items[i].name, keys.items[i].type, first_key + i);
    }
    folders_fill(context, input, keys);
    u32 shown = given.count ? given.count : self->positions.count;
    static const char *const names[] = { "_path", "_file", "_size", "_time" };
    for (u32 i = 0; i < FILE_FIRST_FOLDER; i++) {
        if (!field_named(fields, str_of(names[i])))
            add_field(context, self, str_of(names[i]), input_file_column(context->shared, NULL, i, 1)->type,
                      stored.count + i);
    }
    self->relation.hidden_count = self->positions.count - shown;
    return self;
}

const Relation *format_relation(Context *context, const Format *format, Input *input, Fields fields)
{
    return &create_relation(context, format, input, fields)->relation;
}

static void add_gaps(Context *context, InputRelation *self, u32 stored)
{
    add_field(context, self, str_format(context->shared, "_gap_%u", stored), type_of(TYPE_UINT8),
              FORMAT_GAPS(self->request.fields, stored));
    self->relation.hidden_count++;
}

bool relation_add_gaps(Context *context, const Relation *relation, u32 position)
{
    InputRelation *self = (InputRelation *)relation;
    u32 stored = self->positions.items[position];
    bool can_tell = self->format->tells_gaps && stored < self->request.fields.count;
    if (can_tell)
        add_gaps(context, self, stored);
    return can_tell;
}

const Relation *format_insert_relation(Context *context, const Format *format, Input *input, Fields fields)
{
    InputRelation *self = create_relation(context, format, input, fields);
    for (u32 i = 0; i < fields.count && format->tells_gaps; i++)
        add_gaps(context, self, i);
    return &self->relation;
}
