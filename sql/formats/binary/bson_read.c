#include "runtime/column/selection.h"
#include "sql/formats/binary/bson.h"
#include "sql/formats/binary/fields.h"
#include "sql/formats/binary/scalars.h"
#include "sql/formats/container/values.h"
#include "sql/formats/value_text.h"
#include "sql/functions/moments.h"
#include "sql/functions/number.h"

#define SAMPLE_ROWS 25000

static void cut_rows(BinaryPiece *piece)
{
    while (piece->bytes.size - piece->whole >= sizeof(u32)) {
        u32 size = load_u32(piece->bytes.data + piece->whole);
        if (size < BSON_EMPTY_DOCUMENT || size > BSON_LARGEST_DOCUMENT)
            fail(INCORRECT_DATA, "%s is not BSON, or is damaged: a document claims %u bytes", piece->name, size);
        if (size > piece->bytes.size - piece->whole)
            return;
        piece->whole += size;
        piece->rows++;
    }
}

/* What the name at one place in a row came to last time, since most rows have the same names in the same order. */
typedef struct {
    Str name;
    const Field *field; /* NULL if it is skipped */
    bool is_exact;      /* and not only when case is ignored */
} Key;

typedef struct {
    const Type *type;
    const TextReader *reader;
} KeyReader;

typedef struct {
    Builder values;
    u8 *gaps; /* NULL if the field is not scanned */
    bool has_exact_key;
} Column;

typedef struct {
    const BinaryPiece *piece;
    const Settings *settings;
    Arena *arena;
    Cursor rows;
    FieldFinder *finder;
    LIST(Key) keys;
    LIST(KeyReader) key_readers; /* for maps */
    Column *columns;
    const Field *field; /* the one in hand */
} Decoder;

static _Noreturn void refuse(const Decoder *decoder, ErrorCode code, const char *what)
{
    fail(code, "%s has %s, which `%.*s` cannot hold as %s", decoder->piece->name, what, STR_ARG(decoder->field->name),
         type_name(decoder->arena, decoder->field->type));
}

/* BSON has no unsigned integers, so they are stored in the signed ones of their width. */
INLINE bool add_integer(Builder *builder, i64 value, u32 width)
{
    const Type *type = builder->type;
    bool has_same_bits = type->width == width && layout_is_native_integer(type->layout);
    if (has_same_bits)
        memcpy(builder_add(builder), &value, width);
    return has_same_bits || scalar_add_integer(builder, value);
}

static bool add_milliseconds(const Decoder *decoder, Builder *builder, i128 ticks)
{
    const Type *type = builder->type;
    if (ticks / 1000 > LAST_SECOND || ticks / 1000 < FIRST_SECOND)
        refuse(decoder, ILLEGAL_COLUMN, "a datetime whose milliseconds lie outside the years 0 to 9999");
    if (type->id != TYPE_DATETIME64 && type->id != TYPE_DATETIME)
        return false;
    for (u32 scale = BSON_DATETIME_SCALE; scale < type->scale; scale++)
        ticks *= 10;
    for (u32 scale = type->scale; scale < BSON_DATETIME_SCALE; scale++)
        ticks = ticks / 10 - (ticks % 10 < 0);
    return scalar_add_integer(builder, ticks);
}

static bool add_bytes(const Decoder *decoder, Builder *builder, const BsonElement *element)
{
    const Type *type = builder->type;
    Str bytes = element->value;
    if (type->id == TYPE_FIXED_STRING && bytes.size < type->length)
        bytes = (Str){ memcpy(arena_zeroed(decoder->arena, type->length, 1), bytes.data, bytes.size), type->length };
    if (type->id == TYPE_STRING || (type->id == TYPE_FIXED_STRING && bytes.size == type->length)) {
        builder_add_view(builder, bytes);
        return true;
    }
    if (element->kind != BSON_BINARY || !type_is_wide(type) || bytes.size != type->width)
        return false;
    if (type->id == TYPE_IPV6)
        wide_swap_bytes(type, builder_add(builder), bytes.data, 1);
    else
        memcpy(builder_add(builder), bytes.data, bytes.size);
    return true;
}

static void add_value(Decoder *decoder, Builder *builder, const BsonElement *element);

static void add_key(Decoder *decoder, Builder *keys, Str name)
{
    const TextReader *reader = NULL;
    FOR_EACH (known, decoder->key_readers)
        reader = known->type == keys->type ? known->reader : reader;
    if (!reader) {
        reader = text_reader(decoder->arena, decoder->settings, keys->type, TEXT_PLAIN, 0);
        LIST_ADD(decoder->arena, &decoder->key_readers, (KeyReader){ keys->type, reader });
    }
    if (text_read(reader, name, keys) != TEXT_OK)
        refuse(decoder, INCORRECT_DATA,
               str_format(decoder->arena, "the key %s", text_excerpt(decoder->arena, name).data).data);
}

static void add_list(Decoder *decoder, Builder *lists, Cursor elements)
{
    Builder *items = lists->children;
    for (BsonElement element; bson_take_element(&elements, &element);) {
        if (lists->type->id == TYPE_MAP) {
            builder_add(items);
            add_key(decoder, &items->children[0], element.name);
            add_value(decoder, &items->children[1], &element);
        } else {
            add_value(decoder, items, &element);
        }
    }
    builder_end_array(lists);
}

/* The number of fields if there is none of that name. Those of a tuple without names are called 1, 2 and so on. */
static u32 field_named(Arena *arena, const Type *tuple, Str name, u32 likely)
{
    for (u32 i = 0; i < tuple->child_count; i++) {
        u32 field = (likely + i) % tuple->child_count;
        if (str_equal(name, tuple->child_names ? tuple->child_names[field] : str_format(arena, "%u", field + 1)))
            return field;
    }
    return tuple->child_count;
}

static void add_tuple(Decoder *decoder, Builder *tuples, Cursor elements, bool by_name)
{
    const Type *type = tuples->type;
    u32 count = 0;
    for (BsonElement element; bson_take_element(&elements, &element); count++) {
        u32 field = by_name ? field_named(decoder->arena, type, element.name, count) : count;
        if (field >= type->child_count || tuples->children[field].rows > tuples->rows)
            refuse(decoder, INCORRECT_DATA, "a document or array with an unknown or repeated field");
        add_value(decoder, &tuples->children[field], &element);
    }
    if (count != type->child_count)
        refuse(decoder, INCORRECT_DATA, "a document or array with too few fields");
    builder_add(tuples);
}

static bool add_nested(Decoder *decoder, Builder *builder, const BsonElement *element)
{
    Cursor elements = bson_elements_of(&decoder->rows, element);
    bool is_document = element->kind == BSON_DOCUMENT;
    if (builder->type->id == TYPE_TUPLE)
        add_tuple(decoder, builder, elements, is_document);
    else if (builder->type->id == (is_document ? TYPE_MAP : TYPE_ARRAY))
        add_list(decoder, builder, elements);
    else
        return false;
    return true;
}

INLINE bool try_value(Decoder *decoder, Builder *builder, const BsonElement *element)
{
    const char *bytes = element->value.data;
    f64 real;
    switch (element->kind) {
    case BSON_NULL:
        builder_add_default(builder);
        return builder->type->nullable || decoder->settings->input_format_null_as_default;
    case BSON_BOOL:
        return scalar_add_integer(builder, *bytes != 0);
    case BSON_INT32:
        return add_integer(builder, (i32)load_u32(bytes), sizeof(i32));
    case BSON_INT64:
        return add_integer(builder, (i64)load_u64(bytes), sizeof(i64));
    case BSON_DATETIME:
        return add_milliseconds(decoder, builder, (i64)load_u64(bytes));
    case BSON_DOUBLE:
        memcpy(&real, bytes, sizeof real);
        return scalar_add_real(builder, real);
    case BSON_STRING:
    case BSON_CODE:
    case BSON_SYMBOL:
    case BSON_OBJECT_ID:
    case BSON_BINARY:
        return add_bytes(decoder, builder, element);
    case BSON_DOCUMENT:
    case BSON_ARRAY:
        return add_nested(decoder, builder, element);
    default:
        return false;
    }
}

static void add_value(Decoder *decoder, Builder *builder, const BsonElement *element)
{
    if (!try_value(decoder, builder, element))
        refuse(decoder, ILLEGAL_COLUMN, bson_kind_name(element->kind));
}

static Key look_up(const Decoder *decoder, Str name)
{
    const Field *exact = field_finder_find(decoder->finder, name, true);
    if (exact)
        return (Key){ name, exact, true };
    FOR_EACH (field, decoder->piece->request->fields) {
        if (str_equal_ignoring_case(field->name, name))
            return (Key){ name, field };
    }
    return (Key){ name, field_finder_find(decoder->finder, name, decoder->settings->input_format_skip_unknown_fields) };
}

INLINE const Key *key_at(Decoder *decoder, u32 place, Str name)
{
    if (place == decoder->keys.count)
        LIST_ADD(decoder->arena, &decoder->keys, look_up(decoder, name));
    else if (!strings_equal(decoder->keys.items[place].name, name))
        decoder->keys.items[place] = look_up(decoder, name);
    return &decoder->keys.items[place];
}

/* A column has a value for this row already. The exact name wins; returns whether that is the new one. */
static bool replaces_value(const Decoder *decoder, Column *column, const Key *key, u32 row)
{
    if (key->is_exact && column->has_exact_key)
        fail(INCORRECT_DATA, "%s has a row with two fields named `%.*s`", decoder->piece->name, STR_ARG(key->name));
    if (key->is_exact)
        builder_truncate(&column->values, row);
    return key->is_exact;
}

static void add_row(Decoder *decoder, u32 row)
{
    Cursor elements = bson_take_document(&decoder->rows);
    BsonElement element;
    for (u32 place = 0; bson_take_element(&elements, &element); place++) {
        const Key *key = key_at(decoder, place, element.name);
        Column *column = key->field ? &decoder->columns[key->field->id] : NULL;
        if (!column || !column->gaps || (column->values.rows > row && !replaces_value(decoder, column, key, row)))
            continue;
        decoder->field = key->field;
        add_value(decoder, &column->values, &element);
        column->has_exact_key = key->is_exact;
        column->gaps[row] = element.kind == BSON_NULL && !key->field->type->nullable;
    }
    for (u32 i = 0; i < decoder->piece->request->fields.count; i++) {
        Column *column = &decoder->columns[i];
        if (column->gaps && column->values.rows == row) {
            builder_add_default(&column->values);
            column->gaps[row] = decoder->settings->input_format_defaults_for_omitted_fields;
        }
    }
}

static bool push_rows(BinaryPiece *piece, Pipe *pipe)
{
    Fields fields = piece->request->fields;
    Arena *arena = piece->arena;
    u32 rows = piece->rows;
    Decoder decoder = { piece,
                        piece->context->settings,
                        arena,
                        binary_piece_cursor(piece),
                        field_finder_create(piece),
                        .columns = ARENA_ZEROED(arena, Column, fields.count) };
    for (u32 i = 0; i < fields.count; i++) {
        if (field_finder_is_scanned(decoder.finder, &fields.items[i]))
            decoder.columns[i] = (Column){ builder_start(arena, fields.items[i].type, rows), arena_alloc(arena, rows) };
    }
    for (u32 row = 0; row < rows; row++)
        add_row(&decoder, row);
    DecodedRows decoded = decoded_rows_new(piece, arena, rows);
    for (u32 i = 0; i < fields.count; i++) {
        decoded.gaps[i] = decoder.columns[i].gaps;
        decoded.values[i] = decoded.gaps[i] ? builder_finish(&decoder.columns[i].values) : NULL;
    }
    return decoded_rows_push(piece, arena, &decoded, pipe);
}

static const Cutter cutter = { cut_rows, push_rows, SAMPLE_ROWS };

static Source *read_rows(Context *context, const Format *format, const ReadRequest *request)
{
    return binary_source(context, format, &cutter, request);
}

static Fields infer(Context *context, const Format *format, Input *input)
{
    return binary_infer(context, format, &cutter, input, bson_describe);
}

const Format bson_format = {
    .name = "BSONEachRow",
    .aliases = "",
    .extensions = "bson",
    .content_type = BINARY_CONTENT,
    .can_append = true,
    .tells_gaps = true,
    .infer = infer,
    .read = read_rows,
    .write = bson_write,
};
