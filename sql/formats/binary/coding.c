#include "sql/formats/binary/coding.h"

#include "runtime/column/selection.h"
#include "sql/formats/binary/open_types.h"
#include "sql/formats/binary/partial.h"

/* A flattened JSON with no paths takes none. */
#define MOST_VALUES_WITHOUT_BYTES (1 << 21)

static const BinaryLayout *layout_of(const Type *type)
{
    if (layout_is_fixed(type->layout))
        return &number_layout;
    if (type_is_open(type))
        return type->id == TYPE_JSON ? &json_layout : &dynamic_layout;
    if (type->layout == LAYOUT_STRING)
        return &string_layout;
    if (type->layout == LAYOUT_ARRAY)
        return type->id == TYPE_QBIT ? &qbit_layout : &array_layout;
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
    const Type *parent = type->json ? type->json->typed : type;
    Coding *children = ARENA_ARRAY(arena, Coding, parent->child_count);
    for (u32 i = 0; i < parent->child_count; i++)
        children[i] = *coding_of(arena, parent->children[i], has_dictionaries);
    return ARENA_NEW(arena, Coding, layout_of(type), type, width_of(type), parent->child_count, children);
}

const Coding *coding_for_values(const Coding *coding, Arena *arena, const Vector *vector, const Settings *settings)
{
    if (!type_holds_open(coding->type))
        return coding;
    Coding *fitted = arena_copy(arena, coding, sizeof *coding);
    if (coding->layout->fit) {
        coding->layout->fit(fitted, arena, vector, settings);
        return fitted;
    }
    const Vector *flat = vector_flatten(arena, vector);
    Coding *children = ARENA_ARRAY(arena, Coding, coding->child_count);
    for (u32 i = 0; i < coding->child_count; i++)
        children[i] = *coding_for_values(&coding->children[i], arena, flat->children[i], settings);
    fitted->children = children;
    return fitted;
}

void coding_write_prefix(const Coding *coding, Buffer *out)
{
    if (coding->layout->has_prefix)
        buffer_add(out, &coding->layout->prefix, sizeof(u64));
    buffer_add_str(out, coding->outline);
    for (u32 i = 0; i < coding->child_count; i++)
        coding_write_prefix(&coding->children[i], out);
}

bool coding_take_prefix(const Coding *coding, PrefixReader *reader)
{
    const BinaryLayout *layout = coding->layout;
    u64 version = 0;
    if (layout->has_prefix && !partial_u64(reader->cursor, &version))
        return false;
    if (version != layout->prefix)
        fail(INCORRECT_DATA, "%s has a column in layout %lu, where only %lu is known", reader->cursor->what, version,
             layout->prefix);
    PrefixReader inner = *reader;
    if (layout->take_outline && ++inner.depth > 2 * DEEPEST_OPEN_VALUE)
        fail(TOO_DEEP_RECURSION, "%s has Dynamic values nested more than %d deep", reader->cursor->what,
             DEEPEST_OPEN_VALUE);
    bool is_whole = !layout->take_outline || layout->take_outline((Coding *)coding, reader);
    for (u32 i = 0; is_whole && i < coding->child_count; i++)
        is_whole = coding_take_prefix(&coding->children[i], &inner);
    return is_whole;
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
    bool may_be_free = rows <= MOST_VALUES_WITHOUT_BYTES && type_holds_open(coding->type);
    cursor_expect(cursor, coding_checked_count(rows) <= cursor_left(cursor) || may_be_free, "it ends too early");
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
