#include "sql/formats/arrow/decode.h"

#include "runtime/column/wide.h"
#include "sql/formats/container/values.h"

#define MOST_ELEMENTS ((u64)1 << 28)
#define MILLISECONDS_A_DAY 86400000
#define VIEW_SIZE 16
#define LONGEST_INLINE 12

enum { VALIDITY, VALUES, OFFSETS = VALUES, BYTES, SIZES = BYTES };

/* The rows of one field that are being decoded. */
typedef struct {
    const ArrowDecoder *decoder;
    Arena *arena;
    const ArrowField *field;
    u64 first;
    u32 rows;
    const u8 *nulls; /* the values of these rows may be anything */
} Slice;

static bool is_null(const Slice *slice, u32 row)
{
    return slice->nulls && slice->nulls[row];
}

static const void *items(const Slice *slice, u32 buffer, u64 first, u64 count, size_t width)
{
    return arrow_batch_items(slice->decoder->batch, slice->arena, slice->field, buffer, first, count, width);
}

static const i64 *integers(const Slice *slice, u32 buffer, u32 count, u32 width, bool is_signed)
{
    const void *stored = items(slice, buffer, slice->first, count, width);
    return vector_integers(slice->arena,
                           vector_over(slice->arena, type_integer(is_signed, width), stored, NULL, count));
}

static u8 *bits_as_bytes(const Slice *slice, u32 buffer, u8 flip)
{
    u32 skipped = slice->first % 8;
    size_t count = CEIL_DIV((size_t)skipped + slice->rows, 8);
    const u8 *bits = items(slice, buffer, slice->first / 8, count, 1);
    u64 *bytes = ARENA_ARRAY(slice->arena, u64, count);
    for (size_t i = 0; i < count; i++)
        bytes[i] = spread_bits(bits[i] ^ flip);
    return (u8 *)bytes + skipped;
}

static const void *resized_integers(const Slice *slice, const u8 *stored)
{
    size_t from = slice->field->width;
    size_t to = slice->field->type->width;
    u8 *out = arena_array(slice->arena, slice->rows, to);
    for (u32 row = 0; row < slice->rows; row++) {
        u256 value = wide_load(stored + row * from, from, true);
        arrow_expect(wide_fits(value, true, to, true) || is_null(slice, row),
                     "a decimal is larger than its precision allows");
        wide_store(out + row * to, to, value);
    }
    return out;
}

static const i32 *days_of_milliseconds(const Slice *slice, const i64 *milliseconds)
{
    i32 *days = ARENA_ARRAY(slice->arena, i32, slice->rows);
    for (u32 row = 0; row < slice->rows; row++) {
        i64 day = milliseconds[row] / MILLISECONDS_A_DAY - (milliseconds[row] % MILLISECONDS_A_DAY < 0);
        days[row] = (i32)day;
        arrow_expect(days[row] == day || is_null(slice, row), "a date is millions of years away");
    }
    return days;
}

static const void *fixed_values(const Slice *slice)
{
    const ArrowField *field = slice->field;
    const Type *type = field->type;
    size_t width = field->width;
    const char *stored = items(slice, VALUES, slice->first, slice->rows, width);
    if (width == type->width && field->kind != ARROW_FIXED_BINARY)
        return stored;
    if (field->kind == ARROW_DATE)
        return days_of_milliseconds(slice, (const i64 *)stored);
    if (field->kind != ARROW_FLOAT && field->kind != ARROW_FIXED_BINARY)
        return resized_integers(slice, (const u8 *)stored);
    void *out = arena_array(slice->arena, slice->rows, type->width);
    if (field->is_uuid)
        wide_swap_bytes(type, out, stored, slice->rows);
    for (size_t row = 0; field->kind == ARROW_FLOAT && row < slice->rows; row++)
        ((f32 *)out)[row] = half_float(load_u16(stored + row * width));
    for (size_t row = 0; type->id == TYPE_FIXED_STRING && row < slice->rows; row++)
        ((Str *)out)[row] = (Str){ stored + row * width, width };
    return out;
}

KERNEL bool ascend(const i64 *offsets, size_t rows)
{
    u64 falls = offsets[0] < 0;
    for (size_t i = 0; i < rows; i++)
        falls |= offsets[i + 1] < offsets[i];
    return !falls;
}

/* One more than there are rows. */
static const i64 *read_offsets(const Slice *slice)
{
    const i64 *offsets = integers(slice, OFFSETS, slice->rows + 1, slice->field->width, true);
    arrow_expect(ascend(offsets, slice->rows), "its offsets are out of order");
    return offsets;
}

static const Str *strings(const Slice *slice)
{
    const i64 *offsets = read_offsets(slice);
    i64 start = offsets[0];
    const char *bytes = items(slice, BYTES, start, offsets[slice->rows] - start, 1);
    Str *out = ARENA_ARRAY(slice->arena, Str, slice->rows);
    for (size_t row = 0, rows = slice->rows; row < rows; row++)
        out[row] = (Str){ bytes + (offsets[row] - start), offsets[row + 1] - offsets[row] };
    return out;
}

/* A view is a size and then the bytes, or their first four, a buffer's number and an offset. */
static const Str *viewed_strings(const Slice *slice)
{
    ArrowBatch *batch = slice->decoder->batch;
    const char *view = items(slice, VALUES, slice->first, slice->rows, VIEW_SIZE);
    u32 buffer_count = arrow_batch_buffer_count(batch, slice->field) - BYTES;
    Str *out = ARENA_ARRAY(slice->arena, Str, slice->rows);
    for (u32 row = 0; row < slice->rows; row++, view += VIEW_SIZE) {
        out[row] = (Str){ view + sizeof(u32), is_null(slice, row) ? 0 : load_u32(view) };
        if (out[row].size <= LONGEST_INLINE)
            continue;
        u32 buffer = load_u32(view + 2 * sizeof(u32));
        u32 offset = load_u32(view + 3 * sizeof(u32));
        arrow_expect(buffer < buffer_count, "a string lies in no buffer");
        Str bytes = arrow_batch_buffer(batch, slice->field, BYTES + buffer);
        arrow_expect(offset + out[row].size <= bytes.size, "a string lies outside its buffer");
        out[row].data = bytes.data + offset;
    }
    return out;
}

/* Row i has the elements from starts[i] up to ends[i]. */
static const Vector *arrays(const Slice *slice, const i64 *starts, const i64 *ends)
{
    i64 lowest = INT64_MAX;
    i64 highest = 0;
    for (u32 row = 0; row < slice->rows; row++) {
        if (starts[row] < ends[row] && !is_null(slice, row)) {
            lowest = MIN(lowest, starts[row]);
            highest = MAX(highest, ends[row]);
        }
    }
    lowest = MIN(lowest, highest);
    Vector *vector = vector_new(slice->arena, slice->field->type, slice->rows);
    vector->children[0] = arrow_decode(slice->decoder, slice->field->children, lowest, highest - lowest);
    Span *spans = vector->data;
    for (u32 row = 0; row < slice->rows; row++) {
        u32 size = is_null(slice, row) ? 0 : ends[row] - starts[row];
        spans[row] = (Span){ size ? starts[row] - lowest : 0, size };
    }
    return vector;
}

static const Vector *lists(const Slice *slice)
{
    if (slice->field->kind != ARROW_FIXED_LIST) {
        const i64 *offsets = read_offsets(slice);
        return arrays(slice, offsets, offsets + 1);
    }
    i64 *offsets = ARENA_ARRAY(slice->arena, i64, slice->rows + 1);
    for (u32 row = 0; row <= slice->rows; row++)
        arrow_expect(!__builtin_mul_overflow(slice->first + row, slice->field->width, &offsets[row]),
                     "a list is too long");
    return arrays(slice, offsets, offsets + 1);
}

static const Vector *viewed_lists(const Slice *slice)
{
    const i64 *starts = integers(slice, OFFSETS, slice->rows, slice->field->width, true);
    const i64 *sizes = integers(slice, SIZES, slice->rows, slice->field->width, true);
    i64 *ends = ARENA_ARRAY(slice->arena, i64, slice->rows);
    for (u32 row = 0; row < slice->rows; row++) {
        bool overflows = __builtin_add_overflow(starts[row], sizes[row], &ends[row]);
        arrow_expect(!overflows && starts[row] >= 0 && sizes[row] >= 0, "a list has a bad offset or size");
    }
    return arrays(slice, starts, ends);
}

static const Vector *structs(const Slice *slice)
{
    const ArrowField *field = slice->field;
    Vector *vector = vector_new(slice->arena, field->type, slice->rows);
    for (u32 i = 0; i < field->child_count; i++)
        vector->children[i] = arrow_decode(slice->decoder, &field->children[i], slice->first, slice->rows);
    return vector;
}

static const Vector *coded_values(const Slice *slice)
{
    const ArrowField *field = slice->field;
    const Vector *entries = slice->decoder->dictionary(slice->decoder->state, field);
    const i64 *stored = integers(slice, VALUES, slice->rows, field->width, field->is_signed);
    u32 *codes = ARENA_ARRAY(slice->arena, u32, slice->rows);
    const u8 *nulls = slice->nulls;
    u64 limit = entries->rows - 1;
    bool are_known = true;
    for (size_t row = 0, rows = slice->rows; row < rows; row++) {
        bool is_absent = nulls && nulls[row];
        are_known &= is_absent | ((u64)stored[row] < limit);
        codes[row] = is_absent ? 0 : (u32)stored[row] + 1;
    }
    arrow_expect(are_known, "a code is outside its dictionary");
    return vector_dictionary(slice->arena, entries, codes, slice->rows);
}

/* The run that holds a row. */
static u64 find_run(const Slice *slice, u64 row)
{
    const ArrowField *ends = slice->field->children;
    u64 low = 0;
    for (u64 high = arrow_batch_rows(slice->decoder->batch, ends); low < high;) {
        u64 middle = low + (high - low) / 2;
        if ((u64)vector_integer(arrow_decode(slice->decoder, ends, middle, 1), 0) <= row)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static const Vector *runs(const Slice *slice)
{
    const ArrowField *children = slice->field->children;
    u64 first = find_run(slice, slice->first);
    u64 count = find_run(slice, slice->first + slice->rows - 1) + 1 - first;
    const i64 *ends = vector_integers(slice->arena, arrow_decode(slice->decoder, &children[0], first, count));
    u32 *codes = ARENA_ARRAY(slice->arena, u32, slice->rows);
    for (u32 row = 0, run = 0; row < slice->rows; row++) {
        run += run < count && (u64)ends[run] <= slice->first + row;
        arrow_expect(run < count && (u64)ends[run] > slice->first + row, "its runs are out of order");
        codes[row] = run;
    }
    return vector_dictionary(slice->arena, arrow_decode(slice->decoder, &children[1], first, count), codes,
                             slice->rows);
}

typedef struct {
    u64 first;
    u64 end;
    const Vector *values;
    u32 alternative;
} Member;

static const Vector *variants(const Slice *slice)
{
    const ArrowField *field = slice->field;
    u32 last_buffer = arrow_batch_buffer_count(slice->decoder->batch, field) - 1;
    const u8 *tags = items(slice, last_buffer - field->is_dense, slice->first, slice->rows, 1);
    const i64 *offsets = field->is_dense ? integers(slice, last_buffer, slice->rows, sizeof(u32), false) : NULL;
    Member *members = ARENA_ZEROED(slice->arena, Member, UINT8_MAX + 1);
    for (u32 row = 0; row < slice->rows; row++) {
        Member *member = &members[tags[row]];
        u64 place = offsets ? (u64)offsets[row] : slice->first + row;
        member->first = member->end ? MIN(member->first, place) : place;
        member->end = MAX(member->end, place + 1);
    }
    for (const ArrowField *child = field->children; child < field->children + field->child_count; child++) {
        Member *member = &members[child->union_tag];
        member->values = arrow_decode(slice->decoder, child, member->first, member->end - member->first);
        member->alternative = variant_alternative(slice->arena, field->type, child->type);
    }
    Builder builder = builder_start(slice->arena, field->type, slice->rows);
    for (u32 row = 0; row < slice->rows; row++) {
        const Member *member = &members[tags[row]];
        arrow_expect(member->values, "a union has a value of no member");
        u32 place = (offsets ? (u64)offsets[row] : slice->first + row) - member->first;
        u32 alternative = vector_is_null(member->values, place) ? 0 : member->alternative;
        Builder *chosen = variant_add_row(&builder, alternative);
        if (alternative)
            builder_add_row(chosen, member->values, place);
    }
    return builder_finish(&builder);
}

/* The default in the rows that are absent. */
static const Vector *with_defaults(const Slice *slice, const Vector *vector)
{
    if (!slice->nulls)
        return vector;
    Builder builder = builder_start(slice->arena, vector->type, slice->rows);
    for (u32 row = 0; row < slice->rows; row++) {
        if (slice->nulls[row])
            builder_add_default(&builder);
        else
            builder_add_row(&builder, vector, row);
    }
    return builder_finish(&builder);
}

static const Vector *leaf_vector(const Slice *slice, const void *values)
{
    const Type *type = slice->field->type;
    const Vector *vector = vector_over(slice->arena, type, values, type->nullable ? slice->nulls : NULL, slice->rows);
    return type->nullable ? vector : with_defaults(slice, vector);
}

const Vector *arrow_decode(const ArrowDecoder *decoder, const ArrowField *field, u64 first, u64 rows)
{
    u64 held = arrow_batch_rows(decoder->batch, field);
    arrow_expect(held <= INT64_MAX && first <= held && rows <= held - first, "a column has too few values");
    if (rows > MOST_ELEMENTS)
        fail(TOO_LARGE_ARRAY_SIZE, "A block of Arrow rows has over %lu list elements", MOST_ELEMENTS);
    if (rows == 0) {
        Builder empty = builder_start(decoder->arena, field->type, 0);
        return builder_finish(&empty);
    }
    Slice slice = { decoder, decoder->arena, field, first, rows };
    bool has_validity = field->kind != ARROW_NULL && field->kind != ARROW_RUNS && field->kind != ARROW_UNION;
    if (has_validity && arrow_batch_has_nulls(decoder->batch, field))
        slice.nulls = bits_as_bytes(&slice, VALIDITY, UINT8_MAX);
    switch (field->kind) {
    case ARROW_NULL:
        return vector_defaults(decoder->arena, field->type, rows);
    case ARROW_RUNS:
        return runs(&slice);
    case ARROW_UNION:
        return variants(&slice);
    case ARROW_DICTIONARY:
        return coded_values(&slice);
    case ARROW_STRUCT:
        return with_defaults(&slice, structs(&slice));
    case ARROW_LIST:
    case ARROW_LARGE_LIST:
    case ARROW_FIXED_LIST:
    case ARROW_MAP:
        return lists(&slice);
    case ARROW_LIST_VIEW:
    case ARROW_LARGE_LIST_VIEW:
        return viewed_lists(&slice);
    case ARROW_BOOL:
        return leaf_vector(&slice, bits_as_bytes(&slice, VALUES, 0));
    case ARROW_BINARY:
    case ARROW_TEXT:
    case ARROW_LARGE_BINARY:
    case ARROW_LARGE_TEXT:
        return leaf_vector(&slice, strings(&slice));
    case ARROW_BINARY_VIEW:
    case ARROW_TEXT_VIEW:
        return leaf_vector(&slice, viewed_strings(&slice));
    default:
        return leaf_vector(&slice, fixed_values(&slice));
    }
}
