/* After the size come elements. The low two bits of an element's first byte, its tag, give its kind. */
#include "sql/formats/container/snappy.h"

#include "sql/formats/value/bytes.h"

enum { LITERAL, NEAR_COPY, COPY, FAR_COPY };

#define LONGEST_SHORT_LITERAL 60
#define LONGEST_COPY 64
#define STRIDE (2 * sizeof(Bytes16))

typedef struct {
    const u8 *in;
    const u8 *in_end;
    u8 *start;
    u8 *out;
    u8 *out_end;
} Streams;

INLINE size_t length_of(u32 tag)
{
    static const u8 masks[] = { 63, 7, 63, 63 };
    static const u8 least[] = { 1, 4, 1, 1 };
    return (tag >> 2 & masks[tag & 3]) + least[tag & 3];
}

/* `following` is the bytes after the tag. It is 0 for a literal. */
INLINE size_t offset_of(u32 tag, u32 following)
{
    static const u32 masks[] = { 0, UINT8_MAX, UINT16_MAX, UINT32_MAX };
    static const u32 tag_masks[] = { 0, 0x700, 0, 0 };
    return (following & masks[tag & 3]) | (tag << 3 & tag_masks[tag & 3]);
}

INLINE void move_stride(u8 *to, const u8 *from)
{
    Bytes16 first = bytes_load((const char *)from);
    Bytes16 second = bytes_load((const char *)from + sizeof first);
    memcpy(to, &first, sizeof first);
    memcpy(to + sizeof first, &second, sizeof second);
}

/* The common elements, with no branch on their kind. It stops at any other, and near either end. */
INLINE void take_simple(Streams *streams)
{
    const u8 *in = streams->in;
    u8 *out = streams->out;
    while (streams->in_end - in > LONGEST_COPY && streams->out_end - out >= LONGEST_COPY) {
        u32 tag = *in;
        size_t kind = tag & 3;
        size_t if_literal = -(size_t)(kind == LITERAL);
        size_t length = length_of(tag);
        size_t offset = offset_of(tag, load_u32(in + 1));
        size_t longest = (if_literal & LONGEST_SHORT_LITERAL) | offset;
        if (UNLIKELY(kind == FAR_COPY || length > longest || offset > (size_t)(out - streams->start)))
            break;
        const u8 *sources[] = { out - offset, in + 1 };
        const u8 *from = sources[kind == LITERAL];
        move_stride(out, from);
        if (UNLIKELY(length > STRIDE))
            move_stride(out + STRIDE, from + STRIDE);
        out += length;
        in += 1 + kind + (((tag >> 2) + 1) & if_literal);
    }
    streams->in = in;
    streams->out = out;
}

/* A copy may overlap itself. Any multiple of its offset then gives the same bytes. */
INLINE void repeat(u8 *out, size_t offset, size_t length, size_t room)
{
    static const u8 multiples[] = { 0, 8, 8, 9, 8, 10, 12, 14 };
    size_t step = offset < sizeof(u64) ? multiples[offset] : offset;
    size_t singly = room < length + sizeof(u64) ? length : MIN(length, step - offset);
    size_t done = 0;
    for (; done < singly; done++)
        out[done] = *(out + done - offset);
    for (; done < length; done += sizeof(u64))
        store_u64(out + done, load_u64(out + done - step));
}

INLINE bool take_any(Streams *streams)
{
    static const u8 offset_sizes[] = { 0, 1, 2, 4 };
    u32 tag = *streams->in++;
    size_t length = length_of(tag);
    bool is_literal = (tag & 3) == LITERAL;
    size_t size = is_literal && length > LONGEST_SHORT_LITERAL ? length - LONGEST_SHORT_LITERAL : offset_sizes[tag & 3];
    if (size > (size_t)(streams->in_end - streams->in))
        return false;
    u32 following = 0;
    for (size_t i = 0; i < size; i++)
        following |= (u32)*streams->in++ << 8 * i;
    if (is_literal && size)
        length = (size_t)following + 1;
    size_t room = streams->out_end - streams->out;
    size_t offset = offset_of(tag, following);
    if (length > room || (is_literal ? length > (size_t)(streams->in_end - streams->in)
                                     : offset - 1 >= (size_t)(streams->out - streams->start)))
        return false;
    if (is_literal) {
        memcpy(streams->out, streams->in, length);
        streams->in += length;
    } else {
        repeat(streams->out, offset, length, room);
    }
    streams->out += length;
    return true;
}

bool snappy_unpack(Str packed, char *out, size_t size)
{
    const u8 *in = (const u8 *)packed.data;
    Streams streams = { in, in + packed.size, (u8 *)out, (u8 *)out, (u8 *)out + size };
    /* The caller knows the size. */
    while (streams.in < streams.in_end && *streams.in++ >= 0x80)
        continue;
    while (streams.in < streams.in_end) {
        take_simple(&streams);
        if (!take_any(&streams))
            return false;
    }
    return streams.out == streams.out_end;
}
