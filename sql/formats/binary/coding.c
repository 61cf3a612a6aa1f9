#include "sql/formats/binary/coding.h"

#include "runtime/column/selection.h"

static const BinaryLayout *layout_of(const Type *type)
{
    if (layout_is_fixed(type->layout))
        return &number_layout;
    if (type->layout == LAYOUT_STRING)
        return &string_layout;
    if (type->layout == LAYOUT_ARRAY)
        return &array_layout;
    return type->id == TYPE_VARIANT ? &variant_layout : &tuple_layout;
}

static u32 width_of(const Type *type)
{
    if (!layout_is_fixed(type->layout))
        return type->id == TYPE_FIXED_STRING ? type->length : 0;
    return type->id == TYPE_BFLOAT16 ? sizeof(u16) : type->width;
}

const Coding *coding_of(Arena *arena, const Type *type, bool has_dictionaries)
{
    if (type->low_cardinality && has_dictionaries)
        return ARENA_NEW(arena, Coding, &dictionary_layout, type, 0, 1,
                         coding_of(arena, type_plain(arena, type), false));
    Coding *children = ARENA_ARRAY(arena, Coding, type->child_count);
    for (u32 i = 0; i < type->child_count; i++)
        children[i] = *coding_of(arena, type->children[i], has_dictionaries);
    return ARENA_NEW(arena, Coding, layout_of(type), type, width_of(type), type->child_count, children);
}

void coding_write_prefix(const Coding *coding, Buffer *out)
{
    if (coding->layout->has_prefix)
        buffer_add(out, &coding->layout->prefix, sizeof(u64));
    for (u32 i = 0; i < coding->child_count; i++)
        coding_write_prefix(&coding->children[i], out);
}

void coding_read_prefix(const Coding *coding, Cursor *cursor)
{
    u64 version = coding->layout->has_prefix ? cursor_u64(cursor) : 0;
    if (version != coding->layout->prefix)
        fail(INCORRECT_DATA, "%s has a column in layout %lu, where only %lu is known", cursor->what, version,
             coding->layout->prefix);
    for (u32 i = 0; i < coding->child_count; i++)
        coding_read_prefix(&coding->children[i], cursor);
}

u64 coding_prefix_size(const Coding *coding)
{
    u64 size = coding->layout->has_prefix ? sizeof(u64) : 0;
    for (u32 i = 0; i < coding->child_count; i++)
        size += coding_prefix_size(&coding->children[i]);
    return size;
}

void coding_write(const Coding *coding, Arena *scratch, Buffer *out, const Vector *vector)
{
    if (vector->rows)
        coding->layout->write(coding, scratch, out, vector);
}

u32 coding_checked_count(u64 count)
{
    if (count > INT32_MAX)
        fail(TOO_LARGE_ARRAY_SIZE, "A column of Native has %lu values, and the most is %d", count, INT32_MAX);
    return count;
}

const Vector *coding_read(const Coding *coding, Arena *arena, Cursor *cursor, u64 rows)
{
    cursor_expect(cursor, coding_checked_count(rows) <= cursor_left(cursor), "it ends too early");
    if (rows)
        return coding->layout->read(coding, arena, cursor, rows);
    Builder empty = builder_start(arena, coding->type, 0);
    return builder_finish(&empty);
}

void coding_write_row(const Coding *coding, Buffer *out, const Vector *vector, u32 row)
{
    const Vector *flat = vector_locate(vector, &row);
    bool is_null = coding->type->nullable && vector_is_null(flat, row);
    if (coding->type->nullable)
        buffer_add_byte(out, is_null);
    if (!is_null)
        coding->layout->write_row(coding, out, flat, row);
}

bool coding_skip_row(const Coding *coding, Cursor *cursor, const RowLimits *limits)
{
    if (coding->type->nullable && !cursor_left(cursor))
        return false;
    return (coding->type->nullable && cursor_u8(cursor)) || coding->layout->skip_row(coding, cursor, limits);
}

void coding_read_row(const Coding *coding, Builder *builder, Cursor *cursor)
{
    if (coding->type->nullable && cursor_u8(cursor))
        builder_add_default(builder);
    else
        coding->layout->read_row(coding, builder, cursor);
}

void nulls_write(const Coding *coding, Buffer *out, const Vector *flat)
{
    if (!coding->type->nullable)
        return;
    if (flat->nulls) {
        buffer_add(out, flat->nulls, flat->rows);
        return;
    }
    memset(buffer_reserve(out, flat->rows), 0, flat->rows);
    out->size += flat->rows;
}

const u8 *nulls_read(const Coding *coding, Arena *arena, Cursor *cursor, u32 rows)
{
    const u8 *flags = coding->type->nullable ? cursor_take(cursor, rows) : NULL;
    if (!flags || !count_nonzero(flags, rows))
        return NULL;
    u8 *nulls = arena_alloc(arena, rows);
    numbers_from_bytes(&(Coding){ .type = type_of(TYPE_BOOL) }, nulls, flags, NULL, rows);
    return nulls;
}
