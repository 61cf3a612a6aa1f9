#include "sql/formats/value/identifiers.h"

#include "sql/formats/value/bytes.h"

#define IPV6_GROUPS 8

typedef u64 Words2 __attribute__((vector_size(16)));
typedef u16 Pairs8 __attribute__((vector_size(16)));
typedef u8 Bytes8 __attribute__((vector_size(8)));

/* Sixteen hex digits, given as two words of text. */
INLINE bool read_hex(u64 first, u64 second, void *value)
{
    Bytes16 bytes = (Bytes16)(Words2){ first, second };
    Bytes16 letters = (Bytes16)((Bytes16)((bytes | 0x20) - 'a') < 6);
    Pairs8 pairs = (Pairs8)((bytes & 15) + (letters & 9));
    store_u64(value, __builtin_bswap64((u64) __builtin_convertvector(pairs << 4 | pairs >> 8, Bytes8)));
    return bytes_mask(letters | (Bytes16)((Bytes16)(bytes - '0') < 10)) == UINT16_MAX;
}

INLINE u64 two_groups(const char *first, const char *second)
{
    return load_u32(first) | (u64)load_u32(second) << 32;
}

INLINE bool read_uuid(Str text, void *value)
{
    const char *at = text.data;
    u8 *second_half = (u8 *)value + sizeof(u64);
    if (text.size == 32)
        return read_hex(load_u64(at), load_u64(at + 8), value) &&
               read_hex(load_u64(at + 16), load_u64(at + 24), second_half);
    return text.size == 36 && at[8] == '-' && at[13] == '-' && at[18] == '-' && at[23] == '-' &&
           read_hex(load_u64(at), two_groups(at + 9, at + 14), value) &&
           read_hex(two_groups(at + 19, at + 24), load_u64(at + 28), second_half);
}

/* The dots are found first, so that no branch depends on the size of a part. */
INLINE bool read_ipv4(Str text, bool is_strict, u32 *address)
{
    if (text.size < strlen("0.0.0.0") || text.size >= sizeof(Bytes16))
        return false;
    Bytes16 bytes = bytes_load(text.data);
    u32 inside = (1U << text.size) - 1;
    u32 dots = bytes_equal(bytes, '.') & inside;
    u32 digits = bytes_mask((Bytes16)((Bytes16)(bytes - '0') < 10)) & inside;
    u32 faults = (inside ^ dots ^ digits) | (dots & ~(digits << 1 & digits >> 1)) |
                 (digits & digits >> 1 & digits >> 2 & digits >> 3);
    if (faults || (is_strict && (bytes_equal(bytes, '0') & ~(digits << 1) & digits >> 1 & inside)))
        return false;
    u32 ends = dots | ~inside;
    u32 start = 0;
    u32 whole = 0;
    bool is_valid = true;
#pragma GCC unroll 4
    for (u32 i = 0; i < 4; i++, ends &= ends - 1) {
        /* The last digit goes to the top byte, where one product adds up all three. */
        u32 end = __builtin_ctz(ends);
        u32 part = (load_u32(text.data + start) & 0x0f0f0f0f) << 8 * (start - end) % 32;
        is_valid &= __builtin_bswap32(part) <= 0x020505;
        whole = whole << 8 | part * (100 << 16 | 10 << 8 | 1) >> 24;
        start = end + 1;
    }
    *address = whole;
    return is_valid && start == text.size + 1;
}

INLINE bool read_groups(const char *at, const char *end, u128 *address)
{
    u128 before_gap = 0;
    u128 groups = 0;
    u32 count = 0;
    bool has_gap = false;
    if (*at == ':' && (++at == end || *at != ':'))
        return false;
    while (at < end) {
        if (*at == ':' && !has_gap) {
            before_gap = count ? groups << 16 * (IPV6_GROUPS - count) : 0;
            groups = 0;
            has_gap = true;
            at++;
            continue;
        }
        const char *start = at;
        u32 group = 0;
        for (; at < end && at - start < 4 && byte_hex_digit(*at) >= 0; at++)
            group = group << 4 | byte_hex_digit(*at);
        if (at < end && *at == '.') {
            if (!ipv4_parse(str_between(start, end), true, &group))
                return false;
            groups = groups << 32 | group;
            count += 2;
            break;
        }
        if (at == start || ++count > IPV6_GROUPS || (at < end && (*at++ != ':' || at == end)))
            return false;
        groups = groups << 16 | group;
    }
    *address = before_gap | groups;
    return has_gap ? count < IPV6_GROUPS : count == IPV6_GROUPS;
}

bool uuid_parse(Str text, void *value)
{
    return read_uuid(text, value);
}

bool ipv4_parse(Str text, bool is_strict, u32 *address)
{
    return read_ipv4(text, is_strict, address);
}

bool ipv6_parse(Str text, void *value)
{
    u128 address = 0;
    u32 mapped = 0;
    bool is_ipv4 = !text.size || !bytes_contain(text, ':');
    if (is_ipv4 ? !read_ipv4(text, false, &mapped) : !read_groups(text.data, str_end(text), &address))
        return false;
    store_u64(value, is_ipv4 ? (u64)0xffff << 32 | mapped : (u64)address);
    store_u64((u8 *)value + sizeof(u64), address >> 64);
    return true;
}

static u32 run_uuids(const Type *type, const Str *texts, u32 count, void *values)
{
    u32 done = 0;
    while (done < count && texts[done].data && read_uuid(texts[done], (u8 *)values + done * sizeof(u128)))
        done++;
    return done;
}

static u32 run_addresses(const Type *type, const Str *texts, u32 count, void *values)
{
    bool is_ipv4 = type->id == TYPE_IPV4;
    u32 done = 0;
    while (done < count && texts[done].data &&
           (is_ipv4 ? read_ipv4(texts[done], false, (u32 *)values + done)
                    : ipv6_parse(texts[done], (u8 *)values + done * sizeof(u128))))
        done++;
    return done;
}

NumberRun *identifier_run(const Type *type)
{
    return type->id == TYPE_UUID ? run_uuids : type->id == TYPE_IPV4 || type->id == TYPE_IPV6 ? run_addresses : NULL;
}
