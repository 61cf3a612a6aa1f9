/* In RowBinary a Dynamic is its type's code and then its value. In Native it is a Variant of the types that its prefix
 * names and of SharedVariant, a string that has any other value as RowBinary. */
#include <stdlib.h>

#include "sql/analysis/analyze.h"
#include "sql/formats/binary/open_types.h"
#include "sql/formats/binary/partial.h"

#define FIRST_LAYOUT 1
#define SHARED_VARIANT "SharedVariant"
#define MOST_NAMED_TYPES 253

/* The size of the values that have the same bytes in both forms, or 0. */
static size_t plain_size(Str code)
{
    bool is_word =
        code.size == 1 && (code.data[0] == CODE_INT64 || code.data[0] == CODE_UINT64 || code.data[0] == CODE_FLOAT64);
    return is_word ? sizeof(u64) : 0;
}

static bool is_string(Str code)
{
    return code.size == 1 && code.data[0] == CODE_STRING;
}

static const Coding *row_coding(Arena *arena, const Type *type, const Settings *as_text)
{
    return coding_with_json_text(coding_of(arena, type, false), arena, as_text);
}

void dynamic_to_binary(Buffer *out, Str value, const Settings *as_text)
{
    Dynamic dynamic = dynamic_open(value);
    buffer_add_str(out, value.size ? dynamic.code : (Str){ (char[]){ CODE_NOTHING }, 1 });
    if (is_string(dynamic.code)) {
        buffer_add_sized(out, dynamic.payload);
    } else if (!value.size || plain_size(dynamic.code)) {
        buffer_add_str(out, dynamic.payload);
    } else {
        Arena *scratch = arena_child(out->arena);
        const Vector *typed = dynamic_read(scratch, value);
        coding_write_row(row_coding(scratch, typed->type, as_text), out, typed, 0);
        arena_destroy(scratch);
    }
}

static void write_row(const Coding *coding, Buffer *out, const Vector *vector, u32 row)
{
    dynamic_to_binary(out, vector_str(vector, row), coding->settings);
}

bool dynamic_skip_binary(Cursor *cursor, const RowLimits *limits, const Settings *as_text)
{
    /* Skipping is given no arena, and keeps nothing from one value to the next. */
    static Arena *scratch;
    scratch = scratch ? scratch : arena_create();
    if (!limits->depth)
        scratch_trim(scratch);
    if (limits->depth >= DEEPEST_OPEN_VALUE)
        fail(TOO_DEEP_RECURSION, "%s has Dynamic values nested more than %d deep", cursor->what, DEEPEST_OPEN_VALUE);
    Str code;
    if (!type_code_take(cursor, &code))
        return false;
    if (code.data[0] == CODE_NOTHING || plain_size(code))
        return partial_skip(cursor, plain_size(code));
    RowLimits inner = *limits;
    inner.depth++;
    return coding_skip_row(row_coding(scratch, type_of_code(scratch, code), as_text), cursor, &inner);
}

static bool skip_row(const Coding *coding, Cursor *cursor, const RowLimits *limits)
{
    return dynamic_skip_binary(cursor, limits, coding->settings);
}

Str dynamic_from_binary(Arena *arena, Cursor *cursor, const Settings *as_text)
{
    Str code;
    type_code_take(cursor, &code);
    if (code.data[0] == CODE_NOTHING)
        return str_slice(code, 0, 0);
    if (is_string(code) || plain_size(code)) {
        Str payload =
            is_string(code) ? cursor_sized(cursor) : (Str){ cursor_take(cursor, plain_size(code)), plain_size(code) };
        char *bytes = arena_alloc(arena, 2 + payload.size);
        memcpy(mempcpy(bytes, (char[]){ 1, code.data[0] }, 2), payload.data, payload.size);
        return (Str){ bytes, 2 + payload.size };
    }
    Arena *scratch = arena_child(arena);
    Builder typed = builder_start(scratch, type_of_code(scratch, code), 1);
    coding_read_row(row_coding(scratch, typed.type, as_text), &typed, cursor);
    Str value = str_copy(arena, *dynamics_of(scratch, typed.type, builder_finish(&typed)));
    arena_destroy(scratch);
    return value;
}

Str dynamic_from_checked_binary(Arena *arena, Str bytes, const Cursor *source)
{
    Cursor cursor = cursor_over(bytes, INCORRECT_DATA, source->what), trial = cursor;
    bool is_whole = dynamic_skip_binary(&trial, &(RowLimits){ UINT64_MAX, UINT64_MAX }, NULL);
    cursor_expect(&cursor, is_whole && !cursor_left(&trial), "a shared value has the wrong size");
    return dynamic_from_binary(arena, &cursor, NULL);
}

static void read_row(const Coding *coding, Builder *builder, Cursor *cursor)
{
    builder_add_view(builder, dynamic_from_binary(builder->arena, cursor, coding->settings));
}

static Coding *use_variant(Coding *coding, Arena *arena, const Type **types, u32 count)
{
    types[count] = type_aliased(arena, type_of(TYPE_STRING), SHARED_VARIANT);
    Coding *variant = (Coding *)coding_of(arena, type_variant(arena, types, count + 1), true);
    coding->children = variant;
    coding->child_count = 1;
    coding->is_flattened = false;
    return variant;
}

static Coding *use_flattened(Coding *coding, Arena *arena, const Type **types, u32 count)
{
    Coding *children = ARENA_ARRAY(arena, Coding, count);
    for (u32 i = 0; i < count; i++)
        children[i] = *coding_of(arena, types[i], true);
    coding->children = children;
    coding->child_count = count;
    coding->is_flattened = true;
    return children;
}

/* That of SharedVariant if no other has the name. */
static u32 tag_of(Arena *arena, const Type *variant, const char *name)
{
    for (u32 tag = 1; tag < variant->child_count; tag++) {
        if (strcmp(type_name(arena, variant->children[tag]), name) == 0)
            return tag;
    }
    return tag_of(arena, variant, SHARED_VARIANT);
}

Str outline_of_names(Arena *arena, u64 version, const Str *names, u32 count)
{
    Buffer outline = { arena };
    buffer_add(&outline, &version, sizeof version);
    if (version != FLATTENED_LAYOUT)
        buffer_add_varint(&outline, count);
    buffer_add_varint(&outline, count);
    for (u32 i = 0; i < count; i++)
        buffer_add_sized(&outline, names[i]);
    return buffer_finish(&outline);
}

bool outline_take_names(PrefixReader *reader, bool has_limit, u64 most, Str **names, u32 *count)
{
    Cursor *cursor = reader->cursor;
    u64 number = 0;
    if ((has_limit && !partial_varint(cursor, &number)) || !partial_varint(cursor, &number))
        return false;
    if (number > most)
        fail(INCORRECT_DATA, "%s lists %lu types or paths for a column, and the most is %lu", cursor->what, number,
             most);
    if (number > cursor_left(cursor))
        return false;
    *count = number;
    *names = ARENA_ARRAY(reader->arena, Str, number);
    for (u32 i = 0; i < number; i++) {
        if (!partial_sized(cursor, MIB, &(*names)[i]))
            return false;
    }
    return true;
}

typedef struct {
    Str name;
    const Vector *values;
} NamedValues;

static void fit(Coding *coding, Arena *arena, const Vector *vector, const Settings *settings)
{
    bool is_flattened = settings->output_format_native_use_flattened_dynamic_and_json_serialization;
    Alternatives alternatives = dynamics_split(arena, vector);
    if (is_flattened && alternatives.count > MOST_NAMED_TYPES)
        fail(NOT_IMPLEMENTED, "A flattened Dynamic has at most %d types in a block", MOST_NAMED_TYPES);
    u32 count = MIN(alternatives.count, MIN(is_flattened ? UINT32_MAX : coding->type->max_types, MOST_NAMED_TYPES));
    NamedValues *named = ARENA_ARRAY(arena, NamedValues, count);
    for (u32 i = 0; i < count; i++) {
        const Vector *values = alternatives.items[i].values;
        named[i] = (NamedValues){ str_of(type_name(arena, values->type)), values };
    }
    qsort(named, count, sizeof *named, compare_leading_strs);
    const Type **types = ARENA_ARRAY(arena, const Type *, count + 1);
    Str *names = ARENA_ARRAY(arena, Str, count);
    for (u32 i = 0; i < count; i++) {
        types[i] = named[i].values->type;
        names[i] = named[i].name;
    }
    Coding *made = (is_flattened ? use_flattened : use_variant)(coding, arena, types, count);
    for (u32 i = 0; i < count; i++) {
        Coding *own = is_flattened ? &made[i] : (Coding *)&made->children[tag_of(arena, made->type, names[i].data)];
        *own = *coding_for_values(own, arena, named[i].values, settings);
    }
    coding->outline = outline_of_names(arena, is_flattened ? FLATTENED_LAYOUT : FIRST_LAYOUT, names, count);
}

static bool take_outline(Coding *coding, PrefixReader *reader)
{
    u64 version;
    if (!partial_u64(reader->cursor, &version))
        return false;
    if (version < FIRST_LAYOUT || version > FLATTENED_LAYOUT)
        fail(NOT_IMPLEMENTED, "%s has a Dynamic in layout %lu, where only 1 to 3 are known", reader->cursor->what,
             version);
    Str *names;
    u32 count;
    if (!outline_take_names(reader, version == FIRST_LAYOUT, MOST_NAMED_TYPES, &names, &count))
        return false;
    const Type **types = ARENA_ARRAY(reader->arena, const Type *, count + 1);
    for (u32 i = 0; i < count; i++) {
        types[i] = type_parse(reader->arena, names[i]);
        cursor_expect(reader->cursor,
                      !types[i]->nullable && !type_has_own_null(types[i]) && types[i]->id != TYPE_NOTHING,
                      "a Dynamic lists a type with NULLs");
    }
    (version == FLATTENED_LAYOUT ? use_flattened : use_variant)(coding, reader->arena, types, count);
    return true;
}

static void write_variant(const Coding *coding, Arena *scratch, Buffer *out, const Vector *vector)
{
    const Type *type = coding->children->type;
    u32 rows = vector->rows;
    u32 shared = tag_of(scratch, type, SHARED_VARIANT);
    Vector *variants = vector_new(scratch, type, rows);
    u8 *tags = ARENA_ZEROED(scratch, u8, rows);
    variants->children[0] = vector_over(scratch, type->children[0], tags, NULL, rows);
    for (u32 tag = 1; tag < type->child_count; tag++)
        variants->children[tag] = vector_defaults(scratch, type->children[tag], rows);
    Alternatives alternatives = dynamics_split(scratch, vector);
    FOR_EACH (own, alternatives) {
        u32 tag = tag_of(scratch, type, type_name(scratch, own->values->type));
        for (u32 i = 0; i < own->rows.count; i++)
            tags[own->rows.rows[i]] = tag;
        if (tag != shared)
            variants->children[tag] = vector_spread(scratch, own->values, own->rows, rows);
    }
    if (memchr(tags, (int)shared, rows)) {
        Vector *others = vector_new(scratch, type->children[shared], rows);
        Buffer bytes = { scratch };
        for (u32 row = 0; row < rows; row++) {
            size_t start = bytes.size;
            if (tags[row] == shared)
                dynamic_to_binary(&bytes, vector_str(vector, row), NULL);
            ((Str *)others->data)[row].size = bytes.size - start;
        }
        strings_place(others->data, rows, &bytes);
        variants->children[shared] = others;
    }
    coding_write(coding->children, scratch, out, variants);
}

static const Vector *read_variant(const Coding *coding, Arena *arena, Cursor *cursor, u32 rows)
{
    const Vector *variants = coding_read(coding->children, arena, cursor, rows);
    u32 shared = tag_of(arena, variants->type, SHARED_VARIANT);
    Str *values = dynamics_of(arena, variants->type, variants);
    for (u32 row = 0; row < rows; row++) {
        if (*(const u8 *)vector_value(variants->children[0], row) == shared)
            values[row] = dynamic_from_checked_binary(arena, vector_str(variants->children[shared], row), cursor);
    }
    return vector_over(arena, coding->type, values, NULL, rows);
}

static void write_column(const Coding *coding, Arena *scratch, Buffer *out, const Vector *vector)
{
    (coding->is_flattened ? flat_dynamics_write : write_variant)(coding, scratch, out, vector);
}

static const Vector *read_column(const Coding *coding, Arena *arena, Cursor *cursor, u32 rows)
{
    return (coding->is_flattened ? flat_dynamics_read : read_variant)(coding, arena, cursor, rows);
}

static bool scan_column(Scanner *scanner, ScanStep *step, Cursor *cursor)
{
    if (step->coding->is_flattened)
        return flat_dynamics_scan(scanner, step, cursor);
    scanner_push_values(scanner, step->coding->children, step->count);
    return true;
}

const BinaryLayout dynamic_layout = {
    .write = write_column, read_column, scan_column, write_row, skip_row, read_row, fit, take_outline
};
