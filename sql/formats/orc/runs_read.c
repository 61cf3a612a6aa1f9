#include "sql/formats/container/values.h"
#include "sql/formats/orc/runs.h"

/* No run takes more, stored or decoded. The longest is of deltas, if each of 512 numbers takes eight bytes. */
#define RUN_BYTES (9 * LONGEST_INTEGER_RUN)
#define MOST_PATCHES 31

const u8 orc_widths[32] = { 1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15, 16,
                            17, 18, 19, 20, 21, 22, 23, 24, 26, 28, 30, 32, 40, 48, 56, 64 };

/* Each of the decoders takes one run, and returns how many values it had. */
static u32 decode_bytes(Cursor *in, u8 *out)
{
    i8 header = (i8)cursor_u8(in);
    if (header < 0) {
        memcpy(out, cursor_take(in, -header), -header);
        return -header;
    }
    memset(out, cursor_u8(in), header + SHORTEST_REPEAT);
    return header + SHORTEST_REPEAT;
}

static u32 decode_bits(Cursor *in, u8 *out)
{
    u8 bytes[LONGEST_REPEAT];
    u32 count = decode_bytes(in, bytes);
    for (size_t i = 0; i < count; i++)
        store_u64(out + 8 * i, __builtin_bswap64(spread_bits(bytes[i])));
    return 8 * count;
}

INLINE u64 take_varint(Cursor *in, bool is_signed)
{
    u64 value = cursor_varint(in);
    return is_signed ? (u64)zigzag_to_signed(value) : value;
}

KERNEL void fill_steps(u64 *out, size_t count, u64 first, u64 step)
{
    for (size_t i = 0; i < count; i++, first += step)
        out[i] = first;
}

static u32 decode_first_version(Cursor *in, u64 *out, bool is_signed)
{
    i8 header = (i8)cursor_u8(in);
    if (header < 0) {
        for (int i = 0; i < -header; i++)
            out[i] = take_varint(in, is_signed);
        return -header;
    }
    i64 step = (i64)(cursor_u8(in) ^ 0x80) - 0x80;
    fill_steps(out, header + SHORTEST_REPEAT, take_varint(in, is_signed), step);
    return header + SHORTEST_REPEAT;
}

INLINE u64 load_bits(const u8 *from, size_t bit, u32 width)
{
    return __builtin_bswap64(load_u64(from + bit / 8)) << bit % 8 >> (64 - width);
}

/* Eight values take whole bytes, so with a constant width every shift is a constant. */
INLINE void unpack_width(u64 *restrict out, const u8 *from, size_t count, u32 width)
{
    for (; count >= 8; count -= 8, out += 8, from += width) {
#pragma GCC unroll 8
        for (size_t i = 0; i < 8; i++)
            out[i] = load_bits(from, i * width, width);
    }
    for (size_t i = 0; i < count; i++)
        out[i] = load_bits(from, i * width, width);
}

static void unpack(Cursor *in, u64 *out, u32 count, u32 width)
{
    const u8 *from = cursor_take(in, CEIL_DIV(count * width, 8));
    // clang-format off
    switch (width) {
    case 2: unpack_width(out, from, count, 2); break;
    case 4: unpack_width(out, from, count, 4); break;
    case 8: unpack_width(out, from, count, 8); break;
    case 16: unpack_width(out, from, count, 16); break;
    case 24: unpack_width(out, from, count, 24); break;
    case 32: unpack_width(out, from, count, 32); break;
    case 64: unpack_width(out, from, count, 64); break;
    default: unpack_width(out, from, count, width);
    }
    // clang-format on
}

KERNEL void undo_zigzag(u64 *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        values[i] = zigzag_to_signed(values[i]);
}

static u64 take_big_endian(Cursor *in, u32 size)
{
    return load_bits(cursor_take(in, size), 0, 8 * size);
}

static u32 storable_width(u32 bits)
{
    const u8 *width = orc_widths;
    while (*width < bits)
        width++;
    return *width;
}

/* Narrow distances from a base. The few that are wider have their high bits in a list of patches. */
static void decode_patched(Cursor *in, u64 *out, u32 count, u32 width)
{
    u8 third = cursor_u8(in);
    u8 fourth = cursor_u8(in);
    u32 base_size = (third >> 5) + 1;
    u32 patch_width = orc_widths[third % 32];
    u32 gap_width = (fourth >> 5) + 1;
    u32 patch_count = fourth % 32;
    orc_expect(width < 64 && patch_width + gap_width <= 64, "a run's patches are too wide");
    u64 base = take_big_endian(in, base_size);
    u64 sign = (u64)1 << (8 * base_size - 1);
    if (base & sign)
        base = sign - base;
    unpack(in, out, count, width);
    u64 patches[MOST_PATCHES];
    unpack(in, patches, patch_count, storable_width(patch_width + gap_width));
    u64 at = 0;
    for (u32 i = 0; i < patch_count; i++) {
        at += patches[i] >> patch_width;
        orc_expect(at < count, "a patch lies outside its run");
        out[at] |= (patches[i] & (((u64)1 << patch_width) - 1)) << width;
    }
    for (u32 i = 0; i < count; i++)
        out[i] += base;
}

/* The sign of the first step is that of all. A `width` of 0 says that they are equal. */
static void decode_deltas(Cursor *in, u64 *out, u32 count, u32 width, bool is_signed)
{
    u64 value = take_varint(in, is_signed);
    u64 step = take_varint(in, true);
    fill_steps(out, width ? MIN(count, 2) : count, value, step);
    if (!width)
        return;
    orc_expect(count >= 2, "a run of steps is too short");
    unpack(in, out + 2, count - 2, width);
    u64 flip = (u64)((i64)step >> 63);
    value += step;
    for (u32 i = 2; i < count; i++) {
        value += (out[i] ^ flip) - flip;
        out[i] = value;
    }
}

static u32 decode_second_version(Cursor *in, u64 *out, bool is_signed)
{
    u8 first = cursor_u8(in);
    u32 kind = first >> 6;
    if (kind == RUN_SHORT_REPEAT) {
        u64 value = take_big_endian(in, first / 8 + 1);
        u32 repeats = first % 8 + SHORTEST_REPEAT;
        for (u32 i = 0; i < repeats; i++)
            out[i] = is_signed ? (u64)zigzag_to_signed(value) : value;
        return repeats;
    }
    u32 width_code = first / 2 % 32;
    u32 count = (first % 2 << 8 | cursor_u8(in)) + 1;
    if (kind == RUN_PATCHED) {
        decode_patched(in, out, count, orc_widths[width_code]);
    } else if (kind == RUN_DELTA) {
        decode_deltas(in, out, count, width_code ? orc_widths[width_code] : 0, is_signed);
    } else {
        unpack(in, out, count, orc_widths[width_code]);
        if (is_signed)
            undo_zigzag(out, count);
    }
    return count;
}

/* Returns the size of the values. */
static size_t decode_run(RunReader *reader, void *out)
{
    orc_stream_fill(&reader->stream, RUN_BYTES);
    Cursor *in = &reader->stream.cursor;
    switch (reader->style) {
    case RUNS_OF_BYTES:
        return decode_bytes(in, out);
    case RUNS_OF_BITS:
        return decode_bits(in, out);
    case RUNS_FIRST_VERSION:
        return decode_first_version(in, out, reader->is_signed) * sizeof(u64);
    default:
        return decode_second_version(in, out, reader->is_signed) * sizeof(u64);
    }
}

void *orc_read_runs(RunReader *reader, Arena *arena, u32 count)
{
    size_t size = count * (reader->style >= RUNS_FIRST_VERSION ? sizeof(u64) : 1);
    /* Before room is made: a run takes two bytes or more. */
    orc_stream_expect(&reader->stream, 2 * (size / RUN_BYTES - (size >= RUN_BYTES)));
    if (!reader->held)
        reader->held = arena_alloc(reader->stream.window.arena, RUN_BYTES);
    /* Whole runs go straight to their place, and what the last has too much is kept. */
    u8 *out = arena_alloc(arena, size + RUN_BYTES);
    size_t done = reader->held_size;
    memcpy(out, reader->held, done);
    while (done < size)
        done += decode_run(reader, out + done);
    reader->held_size = done - size;
    memcpy(reader->held, out + size, reader->held_size);
    return out;
}
