#include "sql/formats/container/columns.h"

#include <stdlib.h>

#define ABSENT UINT32_MAX

typedef struct {
    Str name;
    u32 column;
    u32 slot;
} Entry;

typedef struct {
    Context *context;
    Arena *scratch;
    const StoredColumns *stored;
    Entry *entries; /* by name */
    Matches *matches;
} Matcher;

static int compare_entries(const void *a, const void *b)
{
    return str_compare(((const Entry *)a)->name, ((const Entry *)b)->name);
}

static Entry *index_names(Arena *arena, const StoredColumns *stored)
{
    Entry *entries = ARENA_ARRAY(arena, Entry, stored->count);
    for (u32 i = 0; i < stored->count; i++)
        entries[i] = (Entry){ stored->names[i], i, ABSENT };
    qsort(entries, stored->count, sizeof *entries, compare_entries);
    for (u32 i = 1; i < stored->count; i++) {
        if (str_equal(entries[i - 1].name, entries[i].name))
            fail(DUPLICATE_COLUMN, "Two %s columns are named `%.*s`", stored->format, STR_ARG(entries[i].name));
    }
    return entries;
}

typedef struct {
    const StoredColumns *stored;
    u32 column;
    const Type *type;
} TypeQuestion;

static void ask_type(void *data)
{
    TypeQuestion *question = data;
    question->type = question->stored->type(question->stored->state, question->column);
}

static const Type *stored_type(const StoredColumns *stored, u32 column, bool may_skip)
{
    TypeQuestion question = { stored, column };
    Error error;
    if (!guard(ask_type, &question, &error) && !(may_skip && error.code == NOT_IMPLEMENTED))
        fail(error.code, "%s, in column `%.*s`", error.message, STR_ARG(stored->names[column]));
    return question.type;
}

typedef struct {
    Context *context;
    const Origin *origin;
    ColumnLister *list;
    Fields fields;
} Inference;

static void infer_fields(void *data)
{
    Inference *inference = data;
    Arena *shared = inference->context->shared;
    Arena *scratch = arena_child(inference->context->arena);
    StoredColumns stored = inference->list(inference->context, scratch, inference->origin);
    index_names(scratch, &stored);
    for (u32 i = 0; i < stored.count; i++) {
        Field field = { inference->fields.count, str_copy(shared, stored.names[i]),
                        stored_type(&stored, i, stored.skips_unsupported) };
        if (field.type)
            LIST_ADD(shared, &inference->fields, field);
    }
    if (!inference->fields.count)
        fail(CANNOT_EXTRACT_TABLE_STRUCTURE, "The %s data has no column that can be read", stored.format);
    arena_destroy(scratch);
}

static void infer_naming_place(void *data)
{
    origin_run(((Inference *)data)->origin, NULL, infer_fields, data);
}

Fields stored_infer(Context *context, Input *input, ColumnLister *list)
{
    Inference inference = { context, origin_of(context, input, 0), list };
    if (!input->file_count)
        input->request = inference.origin;
    Error error;
    if (guard(infer_naming_place, &inference, &error))
        return inference.fields;
    if (error.code == INCORRECT_DATA || error.code == AVRO_EXCEPTION)
        error.code = CANNOT_EXTRACT_TABLE_STRUCTURE;
    fail_with(&error);
}

static bool chosen_flag(Nullability choice, const Type *type)
{
    return choice == NULLABLE_AS_STORED ? type->nullable : choice == NULLABLE_ALWAYS;
}

static const Type *with_nullability(Arena *arena, const Type *type, Nullability scalars, Nullability tuples)
{
    if (type_is_scalar(type))
        return type->id == TYPE_NOTHING
                   ? type
                   : type_with_flags(arena, type, chosen_flag(scalars, type), type->low_cardinality);
    if (scalars == NULLABLE_AS_STORED && !type_holds_nullable_tuple(type))
        return type;
    if (type->id == TYPE_ARRAY)
        return type_array(arena, with_nullability(arena, type->children[0], scalars, tuples));
    if (type->id == TYPE_MAP) {
        const Type *const *pair = type->children[0]->children;
        return type_map(arena, pair[0], with_nullability(arena, pair[1], scalars, tuples));
    }
    const Type **children = ARENA_ARRAY(arena, const Type *, type->child_count);
    /* A Variant's alternatives are never Nullable themselves, but what they hold may be. */
    bool is_variant = type->id == TYPE_VARIANT;
    for (u32 i = 0; i < type->child_count; i++)
        children[i] = with_nullability(arena, type->children[i], is_variant ? NULLABLE_AS_STORED : scalars, tuples);
    if (is_variant)
        return type_variant(arena, children + 1, type->child_count - 1);
    if (type->id != TYPE_TUPLE)
        return type;
    return type_with_flags(arena, type_tuple(arena, children, type->child_names, type->child_count),
                           chosen_flag(tuples, type), false);
}

Nullability stored_asked_nullability(const Settings *settings)
{
    return MIN(settings->schema_inference_make_columns_nullable, NULLABLE_AS_STORED);
}

Fields stored_apply_nullability(Context *context, Fields fields, Nullability scalars, Nullability tuples)
{
    if (!context->settings->enable_nullable_tuple_type)
        tuples = NULLABLE_NEVER;
    FOR_EACH (field, fields)
        field->type = with_nullability(context->shared, field->type, scalars, tuples);
    return fields;
}

static Entry *find_entry(const Matcher *matcher, Str name)
{
    const StoredColumns *stored = matcher->stored;
    Entry *found = bsearch(&(Entry){ name }, matcher->entries, stored->count, sizeof(Entry), compare_entries);
    if (found || !stored->rules.ignores_case)
        return found;
    for (Entry *entry = matcher->entries; entry < matcher->entries + stored->count; entry++) {
        if (!str_equal_ignoring_case(entry->name, name))
            continue;
        if (found)
            fail(DUPLICATE_COLUMN, "Several %s columns match `%.*s` when case is ignored", stored->format,
                 STR_ARG(name));
        found = entry;
    }
    return found;
}

/* The column of that name, or the one that has the rest of the name as a part. */
static Entry *find_source(const Matcher *matcher, Str name, Str *part)
{
    Entry *whole = find_entry(matcher, name);
    for (size_t dot = 0; !whole && dot + 1 < name.size; dot++) {
        Entry *entry = name.data[dot] == '.' ? find_entry(matcher, str_slice(name, 0, dot)) : NULL;
        if (!entry)
            continue;
        Str rest = str_slice(name, dot + 1, name.size - dot - 1);
        const Vector *sample = vector_defaults(matcher->scratch, stored_type(matcher->stored, entry->column, false), 1);
        if (adapt_take_part(matcher->scratch, sample, rest, matcher->stored->rules)) {
            *part = rest;
            return entry;
        }
    }
    return whole;
}

static Match match_field(const Matcher *matcher, const Field *field, bool is_gap)
{
    Arena *shared = matcher->context->shared;
    const StoredColumns *stored = matcher->stored;
    Match match = { field, .is_gap = is_gap };
    Entry *entry = find_source(matcher, field->name, &match.part);
    if (!entry && !stored->allows_missing)
        fail(THERE_IS_NO_COLUMN, "The %s data has no column `%.*s`", stored->format, STR_ARG(field->name));
    const Type *type = entry ? stored_type(stored, entry->column, false) : NULL;
    if (is_gap && (!entry || field->type->nullable || !(type->nullable || match.part.size))) {
        match.constant = vector_of_integer(shared, type_of(TYPE_UINT8), !entry);
    } else if (!entry) {
        match.constant = vector_defaults(shared, field->type, 1);
    } else {
        if (entry->slot == ABSENT) {
            entry->slot = matcher->matches->slots.count;
            LIST_ADD(shared, &matcher->matches->slots, entry->column);
        }
        match.slot = entry->slot;
    }
    return match;
}

const Matches *stored_match(Context *context, const StoredColumns *stored, const ReadRequest *request,
                            const Origin *origin)
{
    Fields fields = request->fields;
    Match *columns = ARENA_ARRAY(context->shared, Match, request->scan->column_count);
    Arena *scratch = arena_child(context->arena);
    Matcher matcher = { context, scratch, stored, index_names(scratch, stored),
                        ARENA_NEW(context->shared, Matches, origin, stored->rules, columns) };
    for (u32 i = 0; i < request->scan->column_count; i++) {
        u32 position = request->scan->columns[i].position;
        if (position < fields.count)
            columns[i] = match_field(&matcher, &fields.items[position], false);
        else if (position >= FORMAT_GAPS(fields, 0))
            columns[i] = match_field(&matcher, &fields.items[position - FORMAT_GAPS(fields, 0)], true);
        else
            columns[i] =
                (Match){ .constant = input_file_column(context->shared, origin->file, position - fields.count, 1) };
    }
    arena_destroy(scratch);
    return matcher.matches;
}
