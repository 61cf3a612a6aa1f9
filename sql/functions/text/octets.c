/* Functions of a string's bytes and bits, whatever text they spell. */
#include <math.h>

#include "sql/formats/value/bytes.h"
#include "sql/functions/moments.h"
#include "sql/functions/text/signature.h"

/* For each byte, the number of the last string that had it. After them comes that of the current string. */
INLINE u64 distinct_bytes(const Batch *batch, u32 row, Str text)
{
    size_t *last_seen = batch->state;
    size_t current = ++last_seen[UINT8_MAX + 1];
    u64 count = 0;
    for (size_t i = 0; i < text.size; i++) {
        u8 byte = text.data[i];
        count += last_seen[byte] != current;
        last_seen[byte] = current;
    }
    return count;
}

/* The counts are all zero between rows. */
INLINE u64 entropy(const Batch *batch, u32 row, Str text)
{
    size_t *counts = batch->state;
    for (size_t i = 0; i < text.size; i++)
        counts[(u8)text.data[i]]++;
    f64 bits = 0;
    for (size_t i = 0; i < text.size; i++) {
        f64 share = (f64)counts[(u8)text.data[i]] / (f64)text.size;
        counts[(u8)text.data[i]] = 0;
        bits -= share > 0 ? share * log2(share) : 0;
    }
    return bits_of_f64(bits);
}

static void *open_counts(Context *context, Arena *arena, const Call *call)
{
    return ARENA_ZEROED(arena, size_t, UINT8_MAX + 2);
}

static void bind_counting(Context *context, Call *call)
{
    bind_text(context, call);
    call->open = open_counts;
}

INLINE Str part_of(Str text, u64 start, u64 size)
{
    start = MIN(start, text.size);
    return str_slice(text, start, MIN(size, text.size - start));
}

INLINE u64 compare_parts(const Batch *batch, u32 row, Str text)
{
    u64 size = argument_i64(batch, 4, row, 0);
    int order = str_compare(part_of(text, argument_i64(batch, 2, row, 0), size),
                            part_of(argument_str(batch, 1, row), argument_i64(batch, 3, row, 0), size));
    return (order > 0) - (order < 0);
}

INLINE Str slice_bits(const Batch *batch, u32 row, Buffer *out)
{
    Str text = argument_str(batch, 0, row);
    i64 total = 8 * (i64)text.size;
    i64 offset = clamp_i64(argument_i64(batch, 1, row, 0), -(INT64_MAX / 4), INT64_MAX / 4);
    i64 size = clamp_i64(argument_i64(batch, 2, row, INT64_MAX), -(INT64_MAX / 2), INT64_MAX / 2);
    i64 start = offset > 0 ? offset - 1 : total + offset;
    i64 end = size < 0 ? total + size : MIN(start + size, total);
    for (i64 at = MAX(start, 0); at < end; at += 8) {
        u32 pair = __builtin_bswap16(load_u16(text.data + at / 8));
        buffer_add_byte(out, (char)(pair >> (8 - at % 8) & 0xff00 >> MIN(end - at, 8)));
    }
    return WRITTEN;
}

/* Pieces are found from the left, and each is written straight to its place. */
INLINE Str reverse_pieces(const Batch *batch, u32 row, Buffer *out)
{
    Str text = argument_str(batch, 0, row);
    Str separator = batch->call->count > 1 ? argument_str(batch, 1, row) : STR(".");
    buffer_reserve(out, text.size);
    out->size += text.size;
    char *place = out->data + out->size;
    for (const char *at = text.data, *end = str_end(text); at < end;) {
        const char *found = separator.size ? memmem(at, end - at, separator.data, separator.size) : at + 1;
        size_t size = (found ? found : end) - at;
        place = memcpy(place - size, at, size);
        if (!found)
            break;
        place = memcpy(place - separator.size, found, separator.size);
        at = found + separator.size;
    }
    return WRITTEN;
}

NUMBER_KERNEL(distinct_bytes, u16)
NUMBER_KERNEL(entropy, f64)
NUMBER_KERNEL(compare_parts, i8)
STRING_KERNEL(slice_bits)
STRING_KERNEL(reverse_pieces)

// clang-format off
const Function octet_functions[] = {
    { "stringBytesUniq", 1, 1, bind_counting, run_distinct_bytes, SIGNATURE("s", TYPE_UINT16),
      .doc = "How many different bytes a string has.", .example = { "stringBytesUniq('hello')", "4" } },
    { "stringBytesEntropy", 1, 1, bind_counting, run_entropy, SIGNATURE("s", TYPE_FLOAT64),
      .doc = "The entropy of a string's bytes, in bits.", .example = { "stringBytesEntropy('abab')", "1" } },
    { "compareSubstrings", 5, 5, bind_text, run_compare_parts, SIGNATURE("xxu", TYPE_INT8),
      .doc = "-1, 0 or 1, as two strings compare from an offset in each, counted from 0, over some bytes.",
      .example = { "compareSubstrings('abc', 'xbd', 1, 1, 2)", "-1" } },
    { "bitSlice", 2, 3, bind_text, run_slice_bits, SIGNATURE("xn", TYPE_STRING),
      .doc = "substring by bits, padded with zeros to whole bytes.", .example = { "hex(bitSlice('H', 2, 5))", "90" } },
    { "reverseBySeparator", 1, 2, bind_text, run_reverse_pieces, SIGNATURE("s", TYPE_STRING),
      .doc = "The pieces between dots, or another separator, in reverse order.",
      .example = { "reverseBySeparator('a.b.c')", "c.b.a" } },
    { 0 },
};
// clang-format on
