#include "sql/engines/postgres/values.h"
#include "sql/functions/moments.h"

#define TEXT_TYPE_ID 25
#define NULL_SIZE (-1)
/* PostgreSQL's own limit. */
#define LARGEST_VALUE GIB
#define MOST_NUMERIC_DIGITS (LARGEST_DECIMAL_DIGITS / NUMERIC_BASE_DIGITS + 2)

typedef struct {
    Buffer *out;
    const PostgresColumn *column;
    const Zone *zone;
    ZonePeriod period;
} Encoder;

static void add_integer(Buffer *out, u64 value, u32 width)
{
    u64 swapped = htobe64(value << (64 - 8 * width));
    buffer_add(out, &swapped, width);
}

static void add_numeric(Buffer *out, const Type *type, u256 units)
{
    /* Digits of base 10,000 line up at the point, so the last may have to be filled up with zeros. */
    u32 padding = -(u32)type->scale % NUMERIC_BASE_DIGITS;
    u16 digits[MOST_NUMERIC_DIGITS];
    u32 count = 0;
    for (u256 rest = wide_magnitude(units); !wide_is_zero(rest); count++) {
        u32 zeros = count ? 0 : padding;
        u256 digit;
        rest = wide_divide(rest, (u256){ { powers_of_ten[NUMERIC_BASE_DIGITS - zeros] } }, false, &digit);
        digits[count] = digit.words[0] * powers_of_ten[zeros];
    }
    add_integer(out, count, sizeof(i16));
    add_integer(out, count - 1 - (type->scale + padding) / NUMERIC_BASE_DIGITS, sizeof(i16));
    add_integer(out, wide_is_negative(units) ? NUMERIC_NEGATIVE : 0, sizeof(i16));
    add_integer(out, type->scale, sizeof(i16));
    while (count)
        add_integer(out, digits[--count], sizeof(i16));
}

static void add_time(Encoder *encoder, i64 ticks)
{
    const PostgresColumn *column = encoder->column;
    u32 scale = column->wire_leaf->scale;
    i64 seconds = floor_divide(ticks, (i64)powers_of_ten[scale]);
    if (seconds < FIRST_SECOND - SECONDS_PER_DAY || seconds > LAST_SECOND + SECONDS_PER_DAY)
        fail(VALUE_IS_OUT_OF_RANGE_OF_DATA_TYPE, "A time for the column %s is outside the years 0 to 9999",
             column->quoted_name.data);
    i64 offset = column->kind == POSTGRES_TIMESTAMP ? zone_offset(encoder->zone, &encoder->period, seconds) : 0;
    i64 shift = (offset - (i64)POSTGRES_EPOCH_DAYS * SECONDS_PER_DAY) * (i64)powers_of_ten[POSTGRES_TIME_SCALE];
    add_integer(encoder->out, ticks * (i64)powers_of_ten[POSTGRES_TIME_SCALE - scale] + shift, sizeof(i64));
}

static void add_scalar(Encoder *encoder, const void *value)
{
    Buffer *out = encoder->out;
    const Type *type = encoder->column->wire_leaf;
    if (encoder->column->kind == POSTGRES_JSONB)
        buffer_add_byte(out, JSONB_VERSION);
    if (type->id == TYPE_STRING) {
        buffer_add_str(out, *(const Str *)value);
        return;
    }
    u256 number = wide_load(value, type->width, true);
    if (type->id == TYPE_DECIMAL) {
        add_numeric(out, type, number);
    } else if (type->id == TYPE_DATETIME64) {
        add_time(encoder, (i64)number.words[0]);
    } else if (type->id == TYPE_UUID) {
        add_integer(out, number.words[0], sizeof(u64));
        add_integer(out, number.words[1], sizeof(u64));
    } else {
        add_integer(out, number.words[0] - (type->id == TYPE_DATE32 ? POSTGRES_EPOCH_DAYS : 0), type->width);
    }
}

static void add_value(Encoder *encoder, const Vector *vector, u32 row);

static _Noreturn void fail_shape(const Encoder *encoder)
{
    fail(SIZES_OF_ARRAYS_DONT_MATCH, "In PostgreSQL's column %s, the arrays in an array must have one size, above 0",
         encoder->column->quoted_name.data);
}

static void add_elements(Encoder *encoder, const Vector *vector, u32 row, const u32 *sizes)
{
    if (vector->type->layout != LAYOUT_ARRAY) {
        add_value(encoder, vector, row);
        return;
    }
    const Vector *flat = vector_locate(vector, &row);
    Span span = vector_span(flat, row);
    if (span.size != *sizes)
        fail_shape(encoder);
    for (u32 i = 0; i < span.size; i++)
        add_elements(encoder, flat->children[0], span.start + i, sizes + 1);
}

static void add_array(Encoder *encoder, const Vector *vector, u32 row)
{
    const PostgresColumn *column = encoder->column;
    u32 dimensions = vector_span(vector, row).size ? column->depth : 0;
    add_integer(encoder->out, dimensions, sizeof(i32));
    add_integer(encoder->out, true, sizeof(i32)); /* it may have NULLs */
    add_integer(encoder->out, column->kind == POSTGRES_OTHER ? TEXT_TYPE_ID : column->element_id, sizeof(i32));
    u32 sizes[POSTGRES_MOST_DIMENSIONS] = { 0 };
    const Vector *level = vector;
    for (u32 i = 0, first = row; i < dimensions; i++) {
        level = vector_locate(level, &first);
        Span span = vector_span(level, first);
        if (!span.size)
            fail_shape(encoder);
        sizes[i] = span.size;
        add_integer(encoder->out, span.size, sizeof(i32));
        add_integer(encoder->out, 1, sizeof(i32)); /* the first subscript */
        level = level->children[0];
        first = span.start;
    }
    add_elements(encoder, vector, row, sizes);
}

static void add_value(Encoder *encoder, const Vector *vector, u32 row)
{
    Buffer *out = encoder->out;
    add_integer(out, NULL_SIZE, sizeof(i32));
    if (vector_is_null(vector, row))
        return;
    size_t start = out->size;
    if (vector->type->layout == LAYOUT_ARRAY)
        add_array(encoder, vector, row);
    else
        add_scalar(encoder, vector_value(vector, row));
    if (out->size - start >= LARGEST_VALUE)
        fail(TOO_LARGE_STRING_SIZE, "A value for PostgreSQL's column %s has 1 GiB or more",
             encoder->column->quoted_name.data);
    u32 size = htobe32(out->size - start);
    memcpy(out->data + start - sizeof size, &size, sizeof size);
}

void postgres_encode(Context *context, Buffer *out, PostgresColumns columns, const Block *block)
{
    Arena *arena = arena_child(context->arena);
    Encoder *encoders = ARENA_ARRAY(arena, Encoder, columns.count);
    for (u32 i = 0; i < columns.count; i++)
        encoders[i] = (Encoder){ out, &columns.items[i],
                                 zone_of(columns.items[i].wire_leaf, context->settings->session_timezone) };
    for (u32 row = 0; row < block->rows; row++) {
        add_integer(out, columns.count, sizeof(i16));
        for (u32 i = 0; i < columns.count; i++)
            add_value(&encoders[i], block->columns[i], row);
    }
    arena_destroy(arena);
}
