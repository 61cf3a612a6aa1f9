#include "sql/functions/open/dynamic.h"

#include "runtime/column/row_binary.h"

static void write_payload(Buffer *out, const Type *type, const Vector *vector, u32 row)
{
    if (type->id == TYPE_STRING)
        buffer_add_str(out, vector_str(vector, row));
    else
        value_encode(out, type, vector, row);
}

/* A payload is never NULL, so it has no flag even where the builder's type is Nullable. */
static void read_fields(Builder *tuples, Cursor *cursor)
{
    builder_add(tuples);
    for (u32 i = 0; i < tuples->type->child_count; i++)
        value_decode(&tuples->children[i], cursor);
}

static void read_payload(Builder *out, const Type *type, Str payload)
{
    if (type->id == TYPE_STRING) {
        builder_add_view(out, payload);
        return;
    }
    Cursor cursor = document_cursor(payload);
    if (type->layout == LAYOUT_STRING)
        builder_add_view(out, type->length ? (Str){ cursor_take(&cursor, type->length), type->length }
                                           : cursor_sized(&cursor));
    else if (type->id == TYPE_TUPLE)
        read_fields(out, &cursor);
    else if (!layout_is_fixed(type->layout))
        value_decode(out, &cursor);
    else if (type->width == sizeof(u64))
        memcpy(builder_add(out), cursor_take(&cursor, sizeof(u64)), sizeof(u64));
    else
        memcpy(builder_add(out), cursor_take(&cursor, type->width), type->width);
}

void dynamic_write(Buffer *out, const Type *type, const Vector *vector, u32 row)
{
    const Vector *flat = vector_locate(vector, &row);
    if (vector_is_null(flat, row) || type->id == TYPE_NOTHING)
        return;
    if (type->id == TYPE_DYNAMIC) {
        buffer_add_str(out, vector_str(flat, row));
    } else if (type->id == TYPE_VARIANT) {
        u32 tag = *(const u8 *)vector_value(flat->children[0], row);
        if (tag && tag < type->child_count)
            dynamic_write(out, type->children[tag], flat->children[tag], row);
    } else {
        Type own = *(type_is_nullable_tuple(type) ? type_plain(out->arena, type) : type);
        own.nullable = false;
        size_t start = sized_begin(out);
        type_code_write(out, &own);
        sized_end(out, start);
        write_payload(out, &own, flat, row);
    }
}

Str *dynamics_of(Arena *arena, const Type *type, const Vector *vector)
{
    Str *values = ARENA_ARRAY(arena, Str, vector->rows);
    bool has_one_code = !type_has_own_null(type) && type->id != TYPE_NOTHING;
    Str code = has_one_code ? type_code_of_values(arena, type) : STR("");
    const Type *plain = type_plain(arena, type);
    Buffer bytes = { arena };
    for (u32 row = 0; row < vector->rows; row++) {
        size_t start = bytes.size;
        if (!has_one_code) {
            dynamic_write(&bytes, type, vector, row);
        } else if (!vector_is_null(vector, row)) {
            buffer_add_sized(&bytes, code);
            write_payload(&bytes, plain, vector, row);
        }
        values[row].size = bytes.size - start;
    }
    strings_place(values, vector->rows, &bytes);
    return values;
}

const Vector *dynamic_read(Arena *arena, Str value)
{
    Dynamic dynamic = dynamic_open(value);
    Builder out = builder_start(arena, type_of_code(arena, dynamic.code), 1);
    read_payload(&out, out.type, dynamic.payload);
    return builder_finish(&out);
}

static const Vector *extract_variants(Arena *arena, const Vector *flat, const Type *type)
{
    Vector *out = vector_new(arena, type, flat->rows);
    u8 *tags = ARENA_ZEROED(arena, u8, flat->rows);
    out->children[0] = vector_over(arena, type->children[0], tags, NULL, flat->rows);
    for (u32 tag = 1; tag < type->child_count; tag++) {
        Str code = type_code_of_values(arena, type->children[tag]);
        for (u32 row = 0; row < flat->rows; row++)
            tags[row] = str_equal(dynamic_open(vector_str(flat, row)).code, code) ? tag : tags[row];
        out->children[tag] = dynamics_extract(arena, flat, type->children[tag]);
    }
    return out;
}

INLINE bool same_code(Str a, Str b)
{
    return a.size == 1 ? b.size == 1 && a.data[0] == b.data[0] : str_equal(a, b);
}

const Vector *dynamics_extract(Arena *arena, const Vector *dynamics, const Type *type)
{
    if (type->id == TYPE_DYNAMIC)
        return vector_retype(arena, dynamics, type);
    const Vector *flat = vector_flatten(arena, dynamics);
    if (type->id == TYPE_VARIANT)
        return extract_variants(arena, flat, type);
    Str code = type_code_of_values(arena, type);
    const Str *values = flat->data;
    Builder out = builder_start(arena, type, flat->rows);
    for (u32 row = 0; row < flat->rows; row++) {
        Dynamic dynamic = dynamic_open(values[row]);
        if (same_code(code, dynamic.code))
            read_payload(&out, type, dynamic.payload);
        else
            builder_add_default(&out);
    }
    return builder_finish(&out);
}

Alternatives dynamics_split(Arena *arena, const Vector *dynamics)
{
    const Str *values = vector_flatten(arena, dynamics)->data;
    StringGroups groups = dynamics_group(arena, values, dynamics->rows);
    Alternatives alternatives = { 0 };
    FOR_EACH (group, groups) {
        if (!group->key.size)
            continue;
        Builder own = builder_start(arena, type_of_code(arena, group->key), group->count);
        for (u32 i = 0; i < group->count; i++)
            read_payload(&own, own.type, dynamic_open(values[group->members[i]]).payload);
        LIST_ADD(arena, &alternatives, (Alternative){ { group->members, group->count }, builder_finish(&own) });
    }
    return alternatives;
}

const Vector *alternatives_join(Arena *arena, Alternatives alternatives, const Type *type, u32 rows)
{
    if (alternatives.count == 1 && alternatives.items->rows.count == rows && !type->child_count)
        return vector_retype(arena, alternatives.items->values, type);
    const Vector **pieces = ARENA_ARRAY(arena, const Vector *, alternatives.count + 1);
    pieces[0] = vector_defaults(arena, type, 1);
    u32 *picks = ARENA_ZEROED(arena, u32, rows);
    u32 count = 1, next = 1;
    FOR_EACH (alternative, alternatives) {
        pieces[count++] = alternative->values;
        for (u32 i = 0; i < alternative->rows.count; i++)
            picks[alternative->rows.rows[i]] = next++;
    }
    return vector_gather(arena, vector_concat(arena, type, pieces, count), picks, rows);
}

Str json_defaults(Arena *arena, const Type *type)
{
    const Type *typed = type->json->typed;
    Buffer document = { arena };
    for (u32 i = 0; i < typed->child_count; i++) {
        const Type *own = typed->children[i];
        document_add(&document,
                     (Entry){ typed->child_names[i], *dynamics_of(arena, own, vector_defaults(arena, own, 1)) });
    }
    return buffer_finish(&document);
}

const Type *json_nested_type(Arena *arena, const Type *type)
{
    return type_json(arena, type->max_types / 2, &(JsonOf){ type->json->max_paths / 4 });
}

const Type *type_plain_json(Arena *arena)
{
    return type_json(arena, DEFAULT_DYNAMIC_TYPES, &(JsonOf){ DEFAULT_DYNAMIC_PATHS });
}
