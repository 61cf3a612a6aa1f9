#include "sql/functions/text/characters.h"

#include <utf8proc.h>

#include "sql/functions/string_loops.h"

/* How many of the word's bytes continue a character. */
static u32 continuations_in(u64 word)
{
    const u64 ones = 0x0101010101010101;
    return (word >> 7 & ~word >> 6 & ones) * ones >> 56;
}

size_t characters_count(Str text)
{
    size_t count = text.size;
    size_t at = 0;
    for (; at + sizeof(u64) <= text.size; at += sizeof(u64))
        count -= continuations_in(load_u64(text.data + at));
    return at < text.size ? count - continuations_in(load_u64(text.data + at) << (64 - 8 * (text.size - at))) : count;
}

size_t characters_skip(Str text, size_t count)
{
    if (count >= text.size || (count > 2 && str_is_ascii(str_slice(text, 0, count + 1))))
        return MIN(count, text.size);
    size_t at = 0;
    for (; count && at < text.size; count--)
        at = str_next_character(text, at);
    return at;
}

u32 character_take_long(Str text, size_t *at)
{
    i32 code;
    utf8proc_ssize_t size = utf8proc_iterate((const u8 *)text.data + *at, (utf8proc_ssize_t)(text.size - *at), &code);
    if (size <= 0)
        return STRAY_BYTE + (u8)text.data[(*at)++];
    *at += size;
    return code;
}

void character_add_long(Buffer *out, u32 code)
{
    if (code >= STRAY_BYTE)
        buffer_add_byte(out, (char)(code - STRAY_BYTE));
    else
        out->size += utf8proc_encode_char((i32)code, (u8 *)buffer_reserve(out, sizeof code));
}

bool characters_are_valid(Str text)
{
    for (size_t at = 0; at < text.size;) {
        u64 high_bits = load_u64(text.data + at) & 0x8080808080808080;
        at += high_bits ? (size_t)__builtin_ctzll(high_bits) / 8 : sizeof(u64);
        if (!high_bits || at >= text.size)
            continue;
        bool is_pair = (u8)(text.data[at] - 0xc2) < 0x1e && at + 1 < text.size;
        if (is_pair && byte_continues_character(text.data[at + 1]))
            at += 2;
        else if (character_take_long(text, &at) >= STRAY_BYTE)
            return false;
    }
    return true;
}

static u32 fold(u32 code)
{
    return utf8proc_tolower(utf8proc_toupper((i32)code));
}

/* The characters of two bytes, which most alphabets with cases have, are looked up in a table. */
INLINE void add_folded(Buffer *out, Str text, size_t *at)
{
    static u16 pairs[0x800];
    u8 first = text.data[*at];
    u32 code;
    if ((u8)(first - 0xc2) < 0x1e && *at + 1 < text.size && byte_continues_character(text.data[*at + 1])) {
        code = (first & 0x1f) << 6 | (text.data[*at + 1] & 0x3f);
        *at += 2;
        if (UNLIKELY(!pairs[code]))
            pairs[code] = fold(code);
        code = pairs[code];
    } else {
        code = character_take(text, at);
        code = code < 0x80 ? code : fold(code);
    }
    if (code >= 0x80 && code < COUNT_OF(pairs))
        buffer_add(out, (u8[]){ 0xc0 | code >> 6, 0x80 | (code & 0x3f) }, 2);
    else
        character_add(out, code);
}

Str characters_fold(Arena *arena, Str text)
{
    if (str_is_ascii(text))
        return text;
    /* No character grows by more than half. */
    size_t capacity = 2 * text.size + 2 * sizeof(u32);
    Buffer out = { arena, arena_alloc(arena, capacity), 0, capacity };
    for (size_t at = 0; at < text.size;)
        add_folded(&out, text, &at);
    return (Str){ out.data, out.size };
}
