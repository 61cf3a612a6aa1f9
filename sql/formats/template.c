#include "sql/formats/template.h"

#include <fcntl.h>

#include "runtime/io/io.h"
#include "sql/access/access.h"
#include "sql/formats/paths.h"
#include "sql/formats/value/digits.h"
#include "sql/formats/value/quoting.h"

#define LONGEST_TEMPLATE_BYTES MIB

TextStyle template_style(Str rule)
{
    static const char *const rules[] = { [TEXT_PLAIN] = "Raw", [TEXT_ESCAPED] = "Escaped", [TEXT_QUOTED] = "Quoted",
                                         [TEXT_CSV] = "CSV",   [TEXT_JSON] = "JSON",       [TEXT_XML] = "XML" };
    for (u32 i = 0; i < COUNT_OF(rules); i++) {
        if (str_is(rule, rules[i]))
            return i;
    }
    fail(BAD_ARGUMENTS, "An escaping rule is Escaped, Quoted, CSV, JSON, XML or Raw, not '%.*s'", STR_ARG(rule));
}

TextStyle template_style_to_read(TextStyle style)
{
    if (style == TEXT_XML)
        fail(BAD_ARGUMENTS, "The escaping rule XML is only for output");
    return style;
}

static Str load(Context *context, const char *path, const char *text)
{
    if (!*path)
        return str_copy(context->shared, str_of(text));
    if (*text)
        fail(INVALID_TEMPLATE_FORMAT, "A template is given both as text and as the file '%s'. Give one", path);
    access_need(context, PRIVILEGE_READ_ON_FILE, EVERYTHING);
    Arena *arena = arena_child(context->arena);
    IoFile file = { path_open(context, arena, str_of(path), O_RDONLY | O_NONBLOCK), path };
    if (file.descriptor < 0)
        fail_errno(FILE_DOESNT_EXIST, "Cannot open the template '%s'", path);
    u64 size = io_size(file);
    if (size > LONGEST_TEMPLATE_BYTES)
        fail(INVALID_TEMPLATE_FORMAT, "The template '%s' is longer than 1 MiB", path);
    char *bytes = arena_alloc(context->shared, size);
    io_read(file, bytes, size, 0);
    arena_destroy(arena);
    return (Str){ bytes, size };
}

/* After the ${ of a placeholder. Returns where that ends, or NULL if it does not. */
static const char *take_placeholder(Arena *arena, const char *at, const char *end, Placeholder *place)
{
    if (at < end && (*at == '`' || *at == '"')) {
        if (!quoting_take_string(arena, &at, end, &place->name))
            return NULL;
    } else {
        place->name = str_between(at, bytes_find(at, end, ':', '}'));
        at = str_end(place->name);
    }
    place->name = str_copy(arena, place->name);
    const char *close = bytes_find(at, end, '}', '}');
    if (close == end || (at < close && *at != ':'))
        return NULL;
    Str rule = str_between(at + (at < close), close);
    place->has_style = rule.size && !str_is(rule, "None");
    place->style = place->has_style ? template_style(rule) : TEXT_PLAIN;
    return close + 1;
}

static Template parse(Arena *arena, Str text)
{
    Template template = { 0 };
    Buffer literal = { arena };
    for (const char *at = text.data, *end = str_end(text); at < end;) {
        Str rest = str_between(at, end);
        if (*at != '$' || str_starts_with(rest, STR("$$"))) {
            buffer_add_byte(&literal, *at);
            at += 1 + (*at == '$');
            continue;
        }
        Placeholder place = { buffer_finish(&literal) };
        at = str_starts_with(rest, STR("${")) ? take_placeholder(arena, at + 2, end, &place) : NULL;
        if (!at)
            fail(INVALID_TEMPLATE_FORMAT, "Expected $$ or ${name:rule} in the template at %s",
                 text_excerpt(arena, rest).data);
        LIST_ADD(arena, &template.places, place);
        literal = (Buffer){ arena };
    }
    template.after = buffer_finish(&literal);
    return template;
}

Template template_of_row(Context *context)
{
    const Settings *settings = context->settings;
    Template row =
        parse(context->shared, load(context, settings->format_template_row, settings->format_template_row_format));
    if (!row.places.count)
        fail(INVALID_TEMPLATE_FORMAT, "Template needs format_template_row_format, with ${column:rule} for each value");
    FOR_EACH (place, row.places) {
        if (place->name.size && !place->has_style)
            fail(INVALID_TEMPLATE_FORMAT, "The template gives %s no escaping rule, as in ${%s:CSV}", place->name.data,
                 place->name.data);
    }
    return row;
}

Template template_of_result(Context *context, u32 *data)
{
    const Settings *settings = context->settings;
    Str text = load(context, settings->format_template_resultset, settings->format_template_resultset_format);
    Template result = parse(context->shared, text.size ? text : str_copy(context->shared, STR("${data}")));
    u32 count = 0;
    for (u32 i = 0; i < result.places.count; i++) {
        if (str_is(result.places.items[i].name, "data")) {
            *data = i;
            count++;
        }
    }
    if (count != 1)
        fail(INVALID_TEMPLATE_FORMAT, "The template of the result must hold ${data} once");
    return result;
}

u32 template_column(const Placeholder *place, Fields fields)
{
    for (u32 i = 0; i < fields.count; i++) {
        if (str_equal(fields.items[i].name, place->name))
            return i;
    }
    u64 position;
    if (!digits_read(place->name.data, place->name.size, &position) || position >= fields.count)
        fail(NOT_FOUND_COLUMN_IN_BLOCK, "The template names the column '%s', and there is none", place->name.data);
    return position;
}
