/* Text in and out of XML and HTML. */
#include "runtime/column/selection.h"
#include "sql/formats/value/bytes.h"
#include "sql/functions/arguments.h"
#include "sql/functions/string_loops.h"
#include "sql/functions/text/characters.h"

#define LONGEST_ENTITY 32

typedef struct {
    char name[LONGEST_ENTITY];
    i32 codes[2];
} Entity;

static const Entity html_entities[] = {
#define X(name, ...) { #name, { __VA_ARGS__ } },
#include "sql/functions/digests/html_entities.def"
#undef X
};

static const Entity xml_entities[] = {
    { "amp", { '&' } }, { "apos", { '\'' } }, { "gt", { '>' } }, { "lt", { '<' } }, { "quot", { '"' } },
};

static Str write_encoded(const Batch *batch, u32 row, Buffer *buffer)
{
    static const char escapes[256][8] = {
        ['<'] = "&lt;", ['>'] = "&gt;", ['&'] = "&amp;", ['"'] = "&quot;", ['\''] = "&apos;",
    };
    Str text = vector_str(batch->arguments[0], row);
    char *out = buffer_reserve(buffer, text.size * sizeof escapes[0]);
    for (size_t at = 0; at < text.size; at++) {
        if (UNLIKELY(escapes[(u8)text.data[at]][0]))
            out = stpcpy(out, escapes[(u8)text.data[at]]);
        else
            *out++ = text.data[at];
    }
    buffer->size = out - buffer->data;
    return WRITTEN;
}

static const Vector *run_encode(const Batch *batch)
{
    return build_strings(batch, write_encoded);
}

/* Its first bytes, which sort as the name does. */
INLINE u64 name_rank(Str name)
{
    return __builtin_bswap64(load_u64(name.data)) & ~(name.size < sizeof(u64) ? UINT64_MAX >> 8 * name.size : 0);
}

/* NULL if there is none. */
INLINE const Entity *find_entity(const Entity *entities, size_t count, Str name)
{
    u64 rank = name_rank(name);
    const Entity *entity = entities;
    for (size_t left = count; left > 1; left -= left / 2)
        entity += name_rank((Str){ entity[left / 2 - 1].name, LONGEST_ENTITY }) < rank ? left / 2 : 0;
    for (; entity < entities + count && name_rank((Str){ entity->name, LONGEST_ENTITY }) == rank; entity++) {
        if (name.size < sizeof(u64) ? name.data[name.size - 1] != 0 : str_is(name, entity->name))
            return entity;
    }
    return NULL;
}

/* 0 if the digits after &# name no character. */
static i32 numbered_character(Str digits)
{
    bool is_hex = digits.size && (digits.data[0] | 0x20) == 'x';
    i32 base = is_hex ? 16 : 10;
    i32 code = 0;
    for (size_t at = is_hex; at < digits.size; at++) {
        int digit = byte_hex_digit(digits.data[at]);
        code = code * base + digit;
        if (digit < 0 || digit >= base || code > 0x10ffff)
            return 0;
    }
    return code;
}

INLINE bool add_entity(Buffer *out, Str name, bool is_html)
{
    if (name.data[0] == '#') {
        i32 code = numbered_character(str_slice(name, 1, name.size - 1));
        if (code)
            character_add(out, code);
        return code;
    }
    const Entity *entity = is_html ? find_entity(html_entities, COUNT_OF(html_entities), name)
                                   : find_entity(xml_entities, COUNT_OF(xml_entities), name);
    for (size_t i = 0; entity && i < COUNT_OF(entity->codes) && entity->codes[i]; i++)
        character_add(out, entity->codes[i]);
    return entity;
}

static Str write_decoded(const Batch *batch, u32 row, Buffer *out)
{
    Str text = vector_str(batch->arguments[0], row);
    const char *end = str_end(text);
    for (const char *at = text.data;;) {
        const char *start = at < end && *at == '&' ? at : bytes_find(at, end, '&', '&');
        if (start == end && at == text.data && text.size)
            return text;
        copy_padded(buffer_reserve(out, start - at + COPY_SLACK), at, start - at);
        out->size += start - at;
        if (start == end)
            return WRITTEN;
        at = start + 1;
        while (at < end && *at != ';' && *at != '&')
            at++;
        if (at < end && *at == ';' && add_entity(out, str_between(start + 1, at), *(const bool *)batch->call->data))
            at++;
        else
            buffer_add_str(out, str_between(start, at));
    }
}

static const Vector *run_decode(const Batch *batch)
{
    return build_strings(batch, write_decoded);
}

/* Where `mark` starts, or else `end`. */
static const char *find(const char *at, const char *end, Str mark)
{
    const char *found = memmem(at, end - at, mark.data, mark.size);
    return found ? found : end;
}

static const char *past(const char *at, const char *end, Str mark)
{
    at = find(at, end, mark);
    return at == end ? end : at + mark.size;
}

/* Whether the tag whose name starts at `at` has this name. */
static bool is_named(const char *at, const char *end, Str name)
{
    at = bytes_skip_spaces(at, end);
    return str_starts_with(str_between(at, end), name) && at + name.size < end &&
           (at[name.size] == '>' || byte_is_space(at[name.size]));
}

#define DATA_START STR("<![CDATA[")
#define DATA_END STR("]]>")

/* A script or a style goes with all that it holds. */
static const char *skip_tag(const char *at, const char *end)
{
    Str name = is_named(at + 1, end, STR("script")) ? STR("script") : STR("style");
    bool has_code = is_named(at + 1, end, name);
    at = past(at, end, STR(">"));
    while (has_code && (at = bytes_find(at, end, '<', '<')) < end) {
        if (str_starts_with(str_between(at, end), DATA_START))
            at = past(at, end, DATA_END);
        else if (++at < end && *at == '/' && is_named(at + 1, end, name))
            return past(at, end, STR(">"));
    }
    return at;
}

static Str write_html_text(const Batch *batch, u32 row, Buffer *buffer)
{
    Str text = vector_str(batch->arguments[0], row);
    const char *end = str_end(text);
    char *start = buffer_reserve(buffer, text.size);
    char *out = start;
    bool has_gap = false;
    for (const char *at = text.data; at < end;) {
        bool is_gap = byte_is_space(*at) || *at == '<';
        if (byte_is_space(*at)) {
            at++;
        } else if (*at != '<') {
            if (has_gap && out > start && out[-1] != ' ')
                *out++ = ' ';
            *out++ = *at++;
        } else if (str_starts_with(str_between(at, end), STR("<!--"))) {
            at = past(at + 4, end, STR("-->"));
        } else if (str_starts_with(str_between(at, end), DATA_START)) {
            at += DATA_START.size;
            out = mempcpy(out, at, find(at, end, DATA_END) - at);
            at = past(at, end, DATA_END);
        } else {
            at = skip_tag(at, end);
        }
        has_gap = is_gap;
    }
    buffer->size += out - start;
    return WRITTEN;
}

static const Vector *run_html_text(const Batch *batch)
{
    return build_strings(batch, write_html_text);
}

static void bind_markup(Context *context, Call *call)
{
    call_expect(context, call, 0, call->types[0]->id == TYPE_STRING, "a String");
    call->result = type_of(TYPE_STRING);
    call->costly = true;
}

// clang-format off
const Function markup_functions[] = {
    { "encodeXMLComponent", 1, 1, bind_markup, run_encode,
      .doc = "Escapes text for XML.", .example = { "encodeXMLComponent('a<b')", "a&lt;b" } },
    { "decodeXMLComponent", 1, 1, bind_markup, run_decode, &(const bool){ false },
      .doc = "Undoes XML's escapes.", .example = { "decodeXMLComponent('&#97;&lt;b')", "a<b" } },
    { "decodeHTMLComponent", 1, 1, bind_markup, run_decode, &(const bool){ true },
      .doc = "Undoes HTML's escapes.", .example = { "decodeHTMLComponent('caf&eacute;')", "café" } },
    { "extractTextFromHTML", 1, 1, bind_markup, run_html_text,
      .doc = "The text of HTML, without tags, comments, scripts and styles.",
      .example = { "extractTextFromHTML('<p>a<br>b</p>')", "a b" } },
    { 0 },
};
// clang-format on
