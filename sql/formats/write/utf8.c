#include "sql/formats/write/utf8.h"

#include <locale.h>
#include <wchar.h>

#define TAB_CELLS 8

/* The size of the character that the text starts with, or 0 if it is not one. */
static u32 decode(const u8 *at, size_t left, u32 *code)
{
    static const u32 lowest[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
    *code = *at;
    if (*at < 0x80)
        return 1;
    u32 size = __builtin_clz(~((u32)*at << 24));
    if (size < 2 || size > 4 || size > left)
        return 0;
    *code &= 0x7f >> size;
    for (u32 i = 1; i < size; i++) {
        if (at[i] >> 6 != 2)
            return 0;
        *code = *code << 6 | (at[i] & 0x3f);
    }
    return *code >= lowest[size] && *code <= 0x10ffff && *code >> 11 != 0xd800 >> 11 ? size : 0;
}

KERNEL u8 join_bits(Str text)
{
    u8 bits = 0;
    for (size_t i = 0; i < text.size; i++)
        bits |= text.data[i];
    return bits;
}

bool utf8_is_ascii(Str text)
{
    return join_bits(text) < 0x80;
}

void utf8_repair(Buffer *out, Str text)
{
    size_t start = 0;
    for (size_t at = 0; at < text.size;) {
        u32 code;
        bool is_ascii = text.size - at >= 8 && !(load_u64(text.data + at) & 0x8080808080808080);
        u32 size = is_ascii ? 8 : decode((const u8 *)text.data + at, text.size - at, &code);
        at += size;
        if (size)
            continue;
        buffer_add(out, text.data + start, at - start);
        if (at > start || !start)
            buffer_add_text(out, "\xef\xbf\xbd");
        start = ++at;
    }
    if (start < text.size)
        buffer_add(out, text.data + start, text.size - start);
}

static u32 cells_of(u32 code)
{
    if (code < 0x80)
        return code >= ' ' && code != 0x7f;
    static locale_t unicode;
    if (!unicode)
        unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    locale_t before = uselocale(unicode);
    int cells = wcwidth((wchar_t)code);
    uselocale(before);
    return cells < 0 ? 1 : cells;
}

size_t utf8_width(Str line, size_t column)
{
    size_t width = 0;
    while (width < line.size && line.data[width] >= ' ' && line.data[width] <= '~')
        width++;
    for (size_t at = width; at < line.size;) {
        u32 code;
        u32 size = decode((const u8 *)line.data + at, line.size - at, &code);
        width += code == '\t' ? TAB_CELLS - (column + width) % TAB_CELLS : size ? cells_of(code) : 1;
        at += MAX(size, 1);
    }
    return width;
}
