/* Writes strings with the quotes and escapes of each style. */
#include "sql/formats/value/quoting.h"

#if HAVE_AVX2
#include <immintrin.h>
#endif

#define LONGEST_ESCAPE 6

static const char escape_letters[' '] = { ['\b'] = 'b', ['\f'] = 'f', ['\n'] = 'n', ['\r'] = 'r', ['\t'] = 't' };

/* The bytes that may need an escape. 0xe2 starts the line separators that JavaScript takes for line ends. */
INLINE u32 find_special(Bytes16 bytes, TextStyle style)
{
    if (style == TEXT_CSV)
        return bytes_equal(bytes, '"');
    if (style == TEXT_XML)
        return bytes_mask((Bytes16)((bytes == '<') | (bytes == '&') | (bytes == '>')));
    Bytes16 common = (Bytes16)((bytes < ' ') | (bytes == '\\'));
    if (style == TEXT_JSON)
        return bytes_mask(common | (Bytes16)((bytes == '"') | (bytes == '/') | (bytes == 0xe2)));
    return bytes_mask(common | (Bytes16)(bytes == '\''));
}

INLINE char *put_pair(char *out, char first, char second)
{
    out[0] = first;
    out[1] = second;
    return out + 2;
}

/* Takes one special byte, or the character that it starts. */
INLINE char *put_special(char *out, const char **at, Str text, TextStyle style, u32 options)
{
    u8 byte = *(*at)++;
    if (style == TEXT_CSV)
        return put_pair(out, '"', '"');
    if (style == TEXT_XML && byte != '>')
        return stpcpy(out, byte == '<' ? "&lt;" : "&amp;");
    if (style == TEXT_XML)
        return stpcpy(out, str_ends_with(str_between(text.data, *at), STR("]]>")) ? "&gt;" : ">");
    if (byte < ' ' && escape_letters[byte])
        return put_pair(out, '\\', escape_letters[byte]);
    if (byte < ' ' && style == TEXT_JSON)
        return put_pair(stpcpy(out, "\\u00"), (char)('0' + byte / 16), "0123456789ABCDEF"[byte % 16]);
    if (byte == 0xe2 && str_end(text) - *at >= 2 && (u8)(*at)[0] == 0x80 && ((u8)(*at)[1] | 1) == 0xa9) {
        *at += 2;
        return put_pair(stpcpy(out, "\\u20"), '2', (*at)[-1] & 1 ? '9' : '8');
    }
    if (style == TEXT_QUOTED && (options & QUOTING_DOUBLE_QUOTES) && byte >= ' ')
        return put_pair(out, (char)byte, (char)byte) - (byte == '\\');
    if (!byte || (byte >= ' ' && byte != 0xe2 && !(byte == '/' && (options & QUOTING_KEEP_SLASHES))))
        return put_pair(out, '\\', byte ? (char)byte : '0');
    *out = (char)byte;
    return out + 1;
}

INLINE void write_escaped(Buffer *buffer, Str text, TextStyle style, char quote, u32 options)
{
    const char *at = text.data;
    const char *end = str_end(text);
    size_t growth = style == TEXT_JSON || style == TEXT_XML ? LONGEST_ESCAPE : 2;
    char *out = buffer_reserve(buffer, growth * text.size + 4 * sizeof(Bytes16));
    *out = quote;
    out += quote != 0;
    while (at < end) {
        Bytes16 low = bytes_load(at);
        Bytes16 high = bytes_load(at + sizeof low);
        u32 size = MIN((size_t)(end - at), 2 * sizeof low);
        u32 plain = __builtin_ctzll(find_special(low, style) | find_special(high, style) << 16 | (u64)1 << size);
        memcpy(out, &low, sizeof low);
        memcpy(out + sizeof low, &high, sizeof high);
        out += plain;
        at += plain;
        if (plain < size)
            out = put_special(out, &at, text, style, options);
    }
    *out = quote;
    buffer->size = out + (quote != 0) - buffer->data;
}

static void write_markdown(Buffer *out, Str text)
{
    for (size_t i = 0; i < text.size; i++) {
        char byte = text.data[i];
        if (byte > ' ' && byte <= '~' && !byte_is_letter(byte) && !byte_is_digit(byte))
            buffer_add_byte(out, '\\');
        buffer_add_byte(out, byte);
    }
}

u32 quoting_options(const Settings *settings)
{
    return (settings->output_format_json_escape_forward_slashes ? 0 : QUOTING_KEEP_SLASHES) |
           (settings->output_format_values_escape_quote_with_quote ? QUOTING_DOUBLE_QUOTES : 0);
}

INLINE void write_in_style(Buffer *out, Str text, TextStyle style, u32 options)
{
    switch (style) {
    case TEXT_PLAIN:
    case TEXT_BYTES:
        buffer_add_str(out, text);
        break;
    case TEXT_ESCAPED:
        write_escaped(out, text, TEXT_ESCAPED, 0, 0);
        break;
    case TEXT_QUOTED:
        write_escaped(out, text, TEXT_QUOTED, '\'', options);
        break;
    case TEXT_CSV:
        write_escaped(out, text, TEXT_CSV, '"', 0);
        break;
    case TEXT_JSON:
        write_escaped(out, text, TEXT_JSON, '"', options);
        break;
    case TEXT_XML:
        write_escaped(out, text, TEXT_XML, 0, 0);
        break;
    case TEXT_MARKDOWN:
        write_markdown(out, text);
        break;
    }
}

#if HAVE_AVX2
/* For each choice among 8 bytes, the shuffle that puts byte 8 before each of the chosen. */
static const __m128i *escape_shuffles(void)
{
    static __m128i shuffles[256];
    static bool is_filled;
    for (u32 chosen = 0; !is_filled && chosen < COUNT_OF(shuffles); chosen++) {
        u8 *out = (u8 *)&shuffles[chosen];
        for (u8 i = 0; i < 8; i++) {
            *out = 8;
            out += chosen >> i & 1;
            *out++ = i;
        }
    }
    is_filled = true;
    return shuffles;
}

/* Addresses are full of slashes, at places that cannot be predicted, so escaping those takes no branch.
 * Returns the end of the text, or NULL if it needs more than a backslash before some bytes. */
AVX2 static inline char *put_json_with_avx2(char *out, Str text, char slash, const __m128i *shuffles)
{
    *out++ = '"';
    for (size_t at = 0; at < text.size; at += sizeof(Bytes16)) {
        Bytes16 bytes = bytes_load(text.data + at);
        u32 size = MIN(text.size - at, sizeof bytes);
        if (UNLIKELY(_bzhi_u32(bytes_mask((Bytes16)((bytes < ' ') | (bytes == 0xe2))), size)))
            return NULL;
        u32 chosen = _bzhi_u32(bytes_mask((Bytes16)((bytes == '"') | (bytes == '\\') | (bytes == (u8)slash))), size);
        __m128i backslashes = _mm_set1_epi8('\\');
        __m128i low = _mm_shuffle_epi8(_mm_unpacklo_epi64((__m128i)bytes, backslashes), shuffles[(u8)chosen]);
        __m128i high = _mm_shuffle_epi8(_mm_unpackhi_epi64((__m128i)bytes, backslashes), shuffles[chosen >> 8]);
        memcpy(out, &low, sizeof low);
        memcpy(out + 8 + __builtin_popcount((u8)chosen), &high, sizeof high);
        out += size + __builtin_popcount(chosen);
    }
    *out = '"';
    return out + 1;
}

AVX2 static void write_json_with_avx2(Buffer *out, const Str *texts, u32 count, u32 options, size_t *ends)
{
    const __m128i *shuffles = escape_shuffles();
    char slash = options & QUOTING_KEEP_SLASHES ? '"' : '/';
    for (u32 i = 0; i < count; i++) {
        char *end =
            put_json_with_avx2(buffer_reserve(out, 2 * texts[i].size + 4 * sizeof(Bytes16)), texts[i], slash, shuffles);
        if (end)
            out->size = end - out->data;
        else
            write_escaped(out, texts[i], TEXT_JSON, '"', options);
        ends[i] = out->size;
    }
}
#endif

void quoting_write(Buffer *out, Str text, TextStyle style, u32 options)
{
    quoting_write_many(out, &text, 1, style, options, &(size_t){ 0 });
}

void quoting_write_many(Buffer *out, const Str *texts, u32 count, TextStyle style, u32 options, size_t *ends)
{
    /* Sorted rows find their strings all over memory. */
    for (u32 i = 0; i < count; i++)
        __builtin_prefetch(texts[i].data);
#if HAVE_AVX2
    if (style == TEXT_JSON && cpu_has_avx2()) {
        write_json_with_avx2(out, texts, count, options, ends);
        return;
    }
#endif
    for (u32 i = 0; i < count; i++) {
        write_in_style(out, texts[i], style, options);
        ends[i] = out->size;
    }
}
