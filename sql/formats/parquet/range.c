#include "sql/formats/parquet/range.h"

#include "sql/formats/value/bytes.h"

#define TEMPLATE "sql/formats/parquet/range.inc"
#include "runtime/column/each_number.h"

#define LONGEST_STORED_BOUND 256

static void replace(Buffer *bound, Str value)
{
    bound->size = 0;
    buffer_reserve(bound, value.size);
    buffer_add_str(bound, value);
}

/* Strings such as addresses often share their first word, but seldom their first two. */
INLINE bool comes_before(Str a, Str b)
{
    u32 differences = (u16)~bytes_mask(bytes_load(a.data) == bytes_load(b.data));
    size_t first = __builtin_ctz(differences | 1U << sizeof(Bytes16));
    if (differences && first < MIN(a.size, b.size))
        return (u8)a.data[first] < (u8)b.data[first];
    return str_compare(a, b) < 0;
}

static void add_strings(ValueRange *range, const Str *values, u32 count)
{
    Str least = values[0];
    Str greatest = values[0];
    for (u32 i = 1; i < count; i++) {
        if (comes_before(values[i], least))
            least = values[i];
        else if (comes_before(greatest, values[i]))
            greatest = values[i];
    }
    if (!range->has_values || str_compare(least, buffer_finish(&range->least)) < 0)
        replace(&range->least, least);
    if (!range->has_values || str_compare(greatest, buffer_finish(&range->greatest)) > 0)
        replace(&range->greatest, greatest);
}

static Layout ordering_layout(const SchemaElement *element)
{
    bool is_unsigned = element->annotation.logical == LOGICAL_INTEGER && !element->annotation.is_signed;
    switch (element->physical) {
    case PHYSICAL_INT32:
        return is_unsigned ? LAYOUT_U32 : LAYOUT_I32;
    case PHYSICAL_INT64:
        return is_unsigned ? LAYOUT_U64 : LAYOUT_I64;
    case PHYSICAL_FLOAT:
        return LAYOUT_F32;
    case PHYSICAL_DOUBLE:
        return LAYOUT_F64;
    default:
        return LAYOUT_U8;
    }
}

static void add_numbers(ValueRange *range, const void *values, u32 count)
{
    static bool (*const kernels[])(void *const[2], const void *, size_t) = PER_NUMBER(widen_range);
    if (!range->has_values) {
        Str first = { values, physical_width(range->element) };
        replace(&range->least, first);
        replace(&range->greatest, first);
    }
    void *ends[] = { range->least.data, range->greatest.data };
    range->is_unknown = !kernels[ordering_layout(range->element)](ends, values, count);
}

void range_add(ValueRange *range, const void *values, u32 count)
{
    /* Fixed bytes also hold wide integers and decimals, which do not order as their bytes do. */
    if (count == 0 || range->is_unknown || range->element->physical == PHYSICAL_FIXED_BYTES)
        return;
    if (range->element->physical == PHYSICAL_BYTES)
        add_strings(range, values, count);
    else
        add_numbers(range, values, count);
    range->has_values = true;
}

void range_move(ValueRange *into, ValueRange *from)
{
    into->is_unknown |= from->is_unknown;
    Str ends[] = { { from->least.data, from->least.size }, { from->greatest.data, from->greatest.size } };
    for (size_t i = 0; from->has_values && i < COUNT_OF(ends); i++)
        range_add(into, from->element->physical == PHYSICAL_BYTES ? (const void *)&ends[i] : ends[i].data, 1);
    from->has_values = false;
    from->is_unknown = false;
}

void range_store(const ValueRange *range, Arena *arena, ChunkStatistics *statistics)
{
    if (!range->has_values || range->is_unknown || MAX(range->least.size, range->greatest.size) > LONGEST_STORED_BOUND)
        return;
    statistics->minimum = str_copy(arena, (Str){ range->least.data, range->least.size });
    statistics->maximum = str_copy(arena, (Str){ range->greatest.data, range->greatest.size });
}
