#include "sql/formats/folders.h"

#include <stdlib.h>

#include "runtime/column/builder.h"
#include "sql/engines/merge_engine.h"
#include "sql/formats/value/bytes.h"
#include "sql/formats/value/percent.h"
#include "sql/functions/cast.h"

/* Takes folders off the front of `rest`, up to one that has a key. */
static bool next_pair(Str *rest, Str *key, Str *value)
{
    while (bytes_contain(*rest, '/')) {
        *value = str_take_until(rest, '/');
        if (bytes_contain(*value, '=') && (*key = str_take_until(value, '=')).size)
            return true;
    }
    return false;
}

/* A row for each file. Of two folders with one key, the inner one counts. */
static const Vector *values_of(Arena *arena, const Input *input, Str name)
{
    Builder texts = builder_start(arena, type_nullable(arena, type_of(TYPE_STRING)), input->file_count);
    for (u32 i = 0; i < input->file_count; i++) {
        Str found = STR(FOLDER_NULL);
        for (Str rest = input->files[i].path, key, value; next_pair(&rest, &key, &value);)
            found = str_equal(key, name) ? value : found;
        if (str_is(found, FOLDER_NULL))
            builder_add_default(&texts);
        else
            builder_add_view(&texts, percent_decode(arena, found));
    }
    return builder_finish(&texts);
}

/* With 0 for each run of digits, and with no sign. */
static Str shape_of(Arena *arena, Str text)
{
    Buffer shape = { arena };
    for (size_t i = str_starts_with(text, STR("-")); i < text.size; i++) {
        if (!byte_is_digit(text.data[i]))
            buffer_add_byte(&shape, text.data[i]);
        else if (!i || !byte_is_digit(text.data[i - 1]))
            buffer_add_byte(&shape, '0');
    }
    return buffer_finish(&shape);
}

static const Type *type_for(Context *context, Arena *arena, const Vector *texts)
{
    static const struct {
        TypeId id;
        const char *shapes[2];
        size_t shortest;
        size_t longest;
    } candidates[] = {
        { TYPE_INT64, { "0", "0" }, 1, 20 },
        { TYPE_FLOAT64, { "0", "0.0" }, 1, 16 },
        { TYPE_DATE, { "0-0-0", "0-0-0" }, 10, 10 },
        { TYPE_DATETIME, { "0-0-0 0:0:0", "0-0-0T0:0:0" }, 19, 19 },
    };
    for (size_t i = 0; i < COUNT_OF(candidates); i++) {
        u32 present = 0;
        u32 alike = 0;
        for (u32 row = 0; row < texts->rows; row++) {
            Str text = vector_str(texts, row);
            Str shape = shape_of(arena, text);
            present += !vector_is_null(texts, row);
            alike += text.size >= candidates[i].shortest && text.size <= candidates[i].longest &&
                     (str_is(shape, candidates[i].shapes[0]) || str_is(shape, candidates[i].shapes[1]));
        }
        const Type *type = type_of(candidates[i].id);
        if (alike && alike == present &&
            vector_cast_fitting(context, arena, texts, type_nullable(arena, type))->rows == present)
            return type_with_flags(context->shared, type, texts->nulls, false);
    }
    return type_with_flags(context->shared, type_of(TYPE_STRING), texts->nulls, true);
}

static int compare_names(const void *a, const void *b)
{
    return str_compare(((const Field *)a)->name, ((const Field *)b)->name);
}

Fields folders_find(Context *context, const Input *input)
{
    Fields keys = { 0 };
    if (!input->file_count || !context->settings->use_hive_partitioning)
        return keys;
    for (Str rest = input->files[0].path, key, value; next_pair(&rest, &key, &value);) {
        if (field_named(keys, key))
            continue;
        if (FILE_FIRST_FOLDER + keys.count == MOST_FILE_COLUMNS)
            fail(BAD_ARGUMENTS, "A path cannot have more than %u folders that are named like key=value", keys.count);
        Arena *arena = arena_child(context->arena);
        const Type *type = type_for(context, arena, values_of(arena, input, key));
        arena_destroy(arena);
        LIST_ADD(context->shared, &keys, (Field){ 0, str_copy(context->shared, key), type });
    }
    if (keys.count)
        qsort(keys.items, keys.count, sizeof(Field), compare_names);
    return keys;
}

void folders_fill(Context *context, Input *input, Fields keys)
{
    if (!keys.count)
        return;
    Arena *shared = context->shared;
    InputFile *files = arena_copy(shared, input->files, input->file_count * sizeof *files);
    size_t value_count = (size_t)input->file_count * keys.count;
    const Vector **values = ARENA_ARRAY(shared, const Vector *, value_count);
    for (u32 key = 0; key < keys.count; key++) {
        const Vector *texts = values_of(shared, input, keys.items[key].name);
        const Vector *column = vector_cast(context, shared, texts, keys.items[key].type, CAST_EXACT);
        for (size_t i = 0; i < input->file_count; i++) {
            values[i * keys.count + key] = vector_repeat(shared, column, i, 1);
            files[i].folder_values = values + i * keys.count;
        }
    }
    input->files = files;
}
