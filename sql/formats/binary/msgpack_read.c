#include "sql/formats/binary/coding.h"
#include "sql/formats/binary/fields.h"
#include "sql/formats/binary/msgpack.h"
#include "sql/formats/binary/partial.h"
#include "sql/formats/binary/scalars.h"
#include "sql/formats/container/values.h"
#include "sql/functions/number.h"

#define LONGEST_ROW GIB

typedef enum {
    ITEM_NIL,
    ITEM_UNSIGNED,
    ITEM_SIGNED,
    ITEM_FLOAT,
    ITEM_BYTES,
    ITEM_EXTENSION,
    ITEM_ARRAY,
    ITEM_MAP
} ItemKind;

/* The start of a value: a number, or how many bytes, elements or pairs follow. */
typedef struct {
    ItemKind kind;
    u64 number;
} Item;

INLINE bool take_number(Cursor *cursor, ItemKind kind, u32 width, Item *item)
{
    if (cursor_left(cursor) < width)
        return false;
    u64 high = __builtin_bswap64(load_u64(cursor->at));
    cursor->at += width;
    *item = (Item){ kind, kind == ITEM_SIGNED ? (u64)((i64)high >> (64 - 8 * width)) : high >> (64 - 8 * width) };
    if (kind == ITEM_FLOAT && width == sizeof(f32)) {
        f32 narrow;
        memcpy(&narrow, &(u32){ item->number }, sizeof narrow);
        item->number = load_u64(&(f64){ narrow });
    }
    item->number += kind == ITEM_EXTENSION; /* the byte that names it */
    return true;
}

/* False if the bytes end inside it. */
INLINE bool take_item(Cursor *cursor, Item *item)
{
    if (!cursor_left(cursor))
        return false;
    u8 first = *cursor->at++;
    // clang-format off
    switch (first) {
    case 0 ... INT8_MAX: *item = (Item){ ITEM_UNSIGNED, first }; return true;
    case MSGPACK_SMALL_NEGATIVE ... UINT8_MAX: *item = (Item){ ITEM_SIGNED, (u64)first - 256 }; return true;
    case MSGPACK_SMALL_MAP ... MSGPACK_SMALL_ARRAY - 1: *item = (Item){ ITEM_MAP, first % 16 }; return true;
    case MSGPACK_SMALL_ARRAY ... MSGPACK_SMALL_STR - 1: *item = (Item){ ITEM_ARRAY, first % 16 }; return true;
    case MSGPACK_SMALL_STR ... MSGPACK_NIL - 1: *item = (Item){ ITEM_BYTES, first % 32 }; return true;
    case MSGPACK_NIL: *item = (Item){ ITEM_NIL }; return true;
    case MSGPACK_FALSE ... MSGPACK_TRUE: *item = (Item){ ITEM_UNSIGNED, first == MSGPACK_TRUE }; return true;
    case MSGPACK_FIXED_EXT1 ... MSGPACK_FIXED_EXT16:
        *item = (Item){ ITEM_EXTENSION, 1 + (1U << (first - MSGPACK_FIXED_EXT1)) };
        return true;
    case MSGPACK_BIN8 ... MSGPACK_BIN8 + 2: return take_number(cursor, ITEM_BYTES, 1U << (first - MSGPACK_BIN8), item);
    case MSGPACK_STR8 ... MSGPACK_STR8 + 2: return take_number(cursor, ITEM_BYTES, 1U << (first - MSGPACK_STR8), item);
    case MSGPACK_EXT8 ... MSGPACK_EXT8 + 2: return take_number(cursor, ITEM_EXTENSION, 1U << (first - MSGPACK_EXT8), item);
    case MSGPACK_FLOAT32 ... MSGPACK_FLOAT64: return take_number(cursor, ITEM_FLOAT, 4U << (first - MSGPACK_FLOAT32), item);
    case MSGPACK_UINT8 ... MSGPACK_UINT8 + 3: return take_number(cursor, ITEM_UNSIGNED, 1U << (first - MSGPACK_UINT8), item);
    case MSGPACK_INT8 ... MSGPACK_INT8 + 3: return take_number(cursor, ITEM_SIGNED, 1U << (first - MSGPACK_INT8), item);
    case MSGPACK_ARRAY16 ... MSGPACK_ARRAY16 + 1: return take_number(cursor, ITEM_ARRAY, 2U << (first - MSGPACK_ARRAY16), item);
    case MSGPACK_MAP16 ... MSGPACK_MAP16 + 1: return take_number(cursor, ITEM_MAP, 2U << (first - MSGPACK_MAP16), item);
    default: fail(INCORRECT_DATA, "%s is damaged: no MsgPack value starts with the byte %u", cursor->what, first);
    }
    // clang-format on
}

/* Counts the values that are still due, so that no nesting can exhaust the stack. */
INLINE bool skip_values(Cursor *cursor, u64 due)
{
    for (Item item; due; due--) {
        if (!take_item(cursor, &item))
            return false;
        if (item.kind < ITEM_BYTES)
            continue;
        due += item.kind == ITEM_ARRAY ? item.number : item.kind == ITEM_MAP ? 2 * item.number : 0;
        if (MAX(due, item.number) > LONGEST_ROW)
            fail(TOO_LARGE_ARRAY_SIZE, "%s has a row of more than 1 GiB", cursor->what);
        if (item.kind < ITEM_ARRAY && !partial_skip(cursor, item.number))
            return false;
    }
    return true;
}

static void cut_rows(BinaryPiece *piece)
{
    Cursor cursor = cursor_over(piece->bytes, CANNOT_READ_ALL_DATA, piece->name);
    while (cursor_left(&cursor) && skip_values(&cursor, piece->request->fields.count)) {
        piece->whole = piece->bytes.size - cursor_left(&cursor);
        piece->rows++;
    }
}

typedef struct {
    Cursor cursor;
    Arena *arena;
    const Field *field;
} Unpacker;

static _Noreturn void refuse(const Unpacker *unpacker, const char *what)
{
    fail(ILLEGAL_COLUMN, "%s has %s, which `%.*s` cannot hold as %s", unpacker->cursor.what, what,
         STR_ARG(unpacker->field->name), type_name(unpacker->arena, unpacker->field->type));
}

static void add_real(const Unpacker *unpacker, Builder *builder, f64 value)
{
    if (!scalar_add_real(builder, value))
        refuse(unpacker, "a float");
}

static void add_integer(const Unpacker *unpacker, Builder *builder, Item item)
{
    /* ClickHouse writes the ticks of a DateTime64 as unsigned. */
    bool is_signed = item.kind == ITEM_SIGNED || builder->type->id == TYPE_DATETIME64;
    if (!scalar_add_integer(builder, is_signed ? (i128)(i64)item.number : (i128)item.number))
        refuse(unpacker, is_signed ? str_format(unpacker->arena, "%ld", item.number).data
                                   : str_format(unpacker->arena, "%lu", item.number).data);
}

static void add_bytes(Unpacker *unpacker, Builder *builder, Item item)
{
    const Type *type = builder->type;
    Str bytes = { cursor_take(&unpacker->cursor, item.number), item.number };
    if (item.kind == ITEM_EXTENSION && (type->id != TYPE_UUID || *bytes.data != MSGPACK_UUID))
        refuse(unpacker, "an extension");
    if (item.kind == ITEM_EXTENSION)
        bytes = str_slice(bytes, 1, bytes.size - 1);
    if (type->id == TYPE_STRING || (type->id == TYPE_FIXED_STRING && bytes.size == type->length)) {
        builder_add_view(builder, bytes);
    } else if (!type_is_wide(type) || bytes.size != type->width) {
        refuse(unpacker, str_format(unpacker->arena, "a string of %zu bytes", bytes.size).data);
    } else if (type->id == TYPE_UUID || type->id == TYPE_IPV6) {
        wide_swap_bytes(type, builder_add(builder), bytes.data, 1);
    } else {
        memcpy(builder_add(builder), bytes.data, bytes.size);
    }
}

static bool add_value(Unpacker *unpacker, Builder *builder);

static void add_fields(Unpacker *unpacker, Builder *tuples)
{
    builder_add(tuples);
    for (u32 i = 0; i < tuples->type->child_count; i++)
        add_value(unpacker, &tuples->children[i]);
}

static void add_elements(Unpacker *unpacker, Builder *builder, Item item)
{
    const Type *type = builder->type;
    if (item.kind == ITEM_ARRAY && type->id == TYPE_TUPLE && item.number == type->child_count) {
        add_fields(unpacker, builder);
        return;
    }
    if (type->id != (item.kind == ITEM_MAP ? TYPE_MAP : TYPE_ARRAY))
        refuse(unpacker, item.kind == ITEM_MAP ? "a map" : "an array");
    for (u64 i = 0; i < item.number; i++) {
        if (item.kind == ITEM_MAP)
            add_fields(unpacker, builder->children);
        else
            add_value(unpacker, builder->children);
    }
    builder_end_array(builder);
}

/* Returns whether it was nil. The cut has seen that the bytes are whole. */
static bool add_value(Unpacker *unpacker, Builder *builder)
{
    Item item = { ITEM_NIL };
    take_item(&unpacker->cursor, &item);
    f64 real;
    memcpy(&real, &item.number, sizeof real);
    if (item.kind == ITEM_NIL)
        builder_add_default(builder);
    else if (item.kind <= ITEM_SIGNED)
        add_integer(unpacker, builder, item);
    else if (item.kind == ITEM_FLOAT)
        add_real(unpacker, builder, real);
    else if (item.kind <= ITEM_EXTENSION)
        add_bytes(unpacker, builder, item);
    else
        add_elements(unpacker, builder, item);
    return item.kind == ITEM_NIL;
}

static bool push_rows(BinaryPiece *piece, Pipe *pipe)
{
    Fields fields = piece->request->fields;
    Arena *arena = piece->arena;
    u32 rows = piece->rows;
    bool allows_nil = piece->context->settings->input_format_null_as_default;
    Builder *builders = ARENA_ARRAY(arena, Builder, fields.count);
    u8 *gaps = arena_array(arena, fields.count, rows);
    for (u32 i = 0; i < fields.count; i++)
        builders[i] = builder_start(arena, fields.items[i].type, rows);
    Unpacker unpacker = { binary_piece_cursor(piece), arena };
    for (u32 row = 0; row < rows; row++) {
        for (u32 i = 0; i < fields.count; i++) {
            unpacker.field = &fields.items[i];
            bool is_gap = add_value(&unpacker, &builders[i]) && !unpacker.field->type->nullable;
            if (is_gap && !allows_nil)
                refuse(&unpacker, "nil");
            gaps[(size_t)i * rows + row] = is_gap;
        }
    }
    DecodedRows decoded = decoded_rows_new(piece, arena, rows);
    for (u32 i = 0; i < fields.count; i++) {
        decoded.values[i] = builder_finish(&builders[i]);
        decoded.gaps[i] = gaps + (size_t)i * rows;
    }
    return decoded_rows_push(piece, arena, &decoded, pipe);
}

static Source *read_rows(Context *context, const Format *format, const ReadRequest *request)
{
    static const Cutter cutter = { cut_rows, push_rows };
    msgpack_check_types(context, request->fields);
    return binary_source(context, format, &cutter, request);
}

static Fields infer(Context *context, const Format *format, Input *input)
{
    fail(BAD_ARGUMENTS, "MsgPack does not say where a row ends, so it needs a structure");
}

const Format msgpack_format = { "MsgPack",
                                "",
                                "msgpack msgpk",
                                BINARY_CONTENT,
                                .can_append = true,
                                .tells_gaps = true,
                                .infer = infer,
                                .read = read_rows,
                                .write = msgpack_write };
