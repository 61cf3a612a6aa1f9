#include "sql/formats/container/values.h"
#include "sql/formats/orc/runs.h"

/* Shorter stretches of equal steps stay among their neighbours, where they decode faster and compress as well. */
#define SHORTEST_STEADY_RUN 16

static size_t count_repeats(const u8 *bytes, size_t most)
{
    size_t count = 1;
    while (count < most && bytes[count] == bytes[0])
        count++;
    return count;
}

void orc_add_byte_runs(Buffer *out, const u8 *bytes, size_t count)
{
    for (size_t size; count; bytes += size, count -= size) {
        size = count_repeats(bytes, MIN(count, LONGEST_REPEAT));
        if (size >= SHORTEST_REPEAT) {
            buffer_add(out, (u8[]){ size - SHORTEST_REPEAT, bytes[0] }, 2);
            continue;
        }
        size_t most = MIN(count, MOST_LITERALS);
        while (size < most &&
               (size + sizeof(u64) > count || load_u64(bytes + size) != bytes[size] * (UINT64_MAX / UINT8_MAX)))
            size++;
        buffer_add_byte(out, (char)-size);
        buffer_add(out, bytes, size);
    }
}

/* Powers of two and whole bytes, which a codec can compress further. */
static u32 aligned_width(u64 bits_used)
{
    u32 width = bit_width(bits_used);
    return width <= 8 ? next_power_of_two(width) : ROUND_UP(width, 8);
}

static void add_header(Buffer *out, u32 kind, u32 width, u32 count)
{
    u32 code = 0;
    while (orc_widths[code] < width)
        code++;
    buffer_add(out, (u8[]){ kind << 6 | code << 1 | (count - 1) >> 8, count - 1 }, 2);
}

static void add_packed(Buffer *out, const u64 *values, u32 count, u32 width)
{
    size_t size = CEIL_DIV(count * width, 8);
    char *to = buffer_reserve(out, size + sizeof(u64));
    out->size += size;
    u32 in_word = 64 / width;
    if (width >= 8) {
        for (size_t i = 0; i < count; i++)
            store_u64(to + i * (width / 8), __builtin_bswap64(values[i] << (64 - width)));
        return;
    }
    for (u32 start = 0; start < count; start += in_word, to += sizeof(u64)) {
        u64 word = 0;
        for (u32 i = 0; i < MIN(in_word, count - start); i++)
            word |= values[start + i] << (64 - width * (i + 1));
        store_u64(to, __builtin_bswap64(word));
    }
}

static void add_delta_start(Buffer *out, const u64 *values, u32 count, u32 width, bool is_signed)
{
    add_header(out, RUN_DELTA, width, count);
    buffer_add_varint(out, is_signed ? zigzag_from_signed((i64)values[0]) : values[0]);
    buffer_add_varint(out, zigzag_from_signed((i64)(values[1] - values[0])));
}

/* Returns all the bits that are set in any. */
KERNEL u64 find_stored(u64 *restrict stored, const u64 *values, size_t count, bool is_signed)
{
    u64 bits = 0;
    for (size_t i = 0; i < count; i++) {
        stored[i] = is_signed ? zigzag_from_signed((i64)values[i]) : values[i];
        bits |= stored[i];
    }
    return bits;
}

KERNEL void find_steps(u64 *restrict steps, const u64 *values, size_t count)
{
    for (size_t i = 1; i < count; i++)
        steps[i] = values[i] - values[i - 1];
}

static void add_literals(Buffer *out, const u64 *values, const u64 *steps, u32 count, bool is_signed)
{
    u64 stored[LONGEST_INTEGER_RUN];
    u32 width = aligned_width(find_stored(stored, values, count, is_signed));
    /* A width of 1 cannot be told from that of equal steps. A step down is 64 bits wide. */
    u64 step_bits = 2;
    for (u32 i = 1; i < count; i++)
        step_bits |= steps[i];
    u32 step_width = aligned_width(step_bits);
    if (count >= SHORTEST_STEADY_RUN && step_width < width) {
        add_delta_start(out, values, count, step_width, is_signed);
        add_packed(out, steps + 2, count - 2, step_width);
    } else {
        add_header(out, RUN_DIRECT, width, count);
        add_packed(out, stored, count, width);
    }
}

/* At most one run's worth. */
static void add_group(Buffer *out, const u64 *values, u32 count, bool is_signed)
{
    u64 steps[LONGEST_INTEGER_RUN];
    find_steps(steps, values, count);
    u32 written = 0;
    /* Every steady stretch that is long enough has two equal steps at one of these places. */
    for (u32 probe = 1; probe + 1 < count; probe += SHORTEST_STEADY_RUN / 2) {
        if (probe <= written || steps[probe] != steps[probe + 1])
            continue;
        u32 start = probe - 1;
        u32 end = probe + 2;
        while (start > written && steps[start] == steps[probe])
            start--;
        while (end < count && steps[end] == steps[probe])
            end++;
        if (end - start < MIN(count, SHORTEST_STEADY_RUN))
            continue;
        if (start > written)
            add_literals(out, values + written, steps + written, start - written, is_signed);
        add_delta_start(out, values + start, end - start, 0, is_signed);
        written = end;
    }
    if (written < count)
        add_literals(out, values + written, steps + written, count - written, is_signed);
}

void orc_add_integer_runs(Buffer *out, const i64 *values, u32 count, bool is_signed)
{
    for (u32 start = 0; start < count; start += LONGEST_INTEGER_RUN)
        add_group(out, (const u64 *)values + start, MIN(LONGEST_INTEGER_RUN, count - start), is_signed);
}
