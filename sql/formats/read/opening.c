/* What several syntaxes do at the start of a file. */
#include "sql/analysis/analyze.h"
#include "sql/formats/read/syntax.h"
#include "sql/formats/value/quoting.h"

void opening_use_one_column(Opening *opening, const char *name, ErrorCode code)
{
    static const TextStyle styles[] = { TEXT_BYTES };
    Arena *shared = opening->context->shared;
    Fields fields = opening->fields;
    opening->dialect->styles = styles;
    if (!fields.count)
        LIST_ADD(shared, opening->header, (Field){ 0, str_copy(shared, str_of(name)), type_of(TYPE_STRING) });
    else if (fields.count > 1 || !type_is_string(fields.items[0].type))
        fail(code, "This format fills one column, which must be a String");
}

/* Takes "name": and leaves `at` on its value. */
static bool take_named_key(const Opening *opening, const char **at, const char *name)
{
    Str key;
    const char *end = str_end(opening->text);
    if (!quoting_take_key(opening->arena, at, end, &key) || !str_is(key, name))
        return false;
    *at = bytes_skip_spaces(*at, end);
    return *at < end;
}

static bool take_named_string(const Opening *opening, const char **at, const char *name, Str *text)
{
    return take_named_key(opening, at, name) && **at == '"' &&
           quoting_take_string(opening->arena, at, str_end(opening->text), text);
}

bool opening_take_document_head(Opening *opening)
{
    Arena *shared = opening->context->shared;
    const char *at = opening->text.data;
    const char *end = str_end(opening->text);
    if (opening->format->header != HEADER_DOCUMENT || !quoting_take(&at, end, '{') ||
        !take_named_key(opening, &at, "meta") || !quoting_take(&at, end, '['))
        return false;
    Fields fields = { 0 };
    do {
        Str name;
        Str type;
        if (!quoting_take(&at, end, '{') || !take_named_string(opening, &at, "name", &name) ||
            !quoting_take(&at, end, ',') || !take_named_string(opening, &at, "type", &type) ||
            !quoting_take(&at, end, '}'))
            return false;
        LIST_ADD(shared, &fields, (Field){ fields.count, str_copy(shared, name), type_parse(shared, type) });
    } while (quoting_take(&at, end, ','));
    if (!quoting_take(&at, end, ']') || !quoting_take(&at, end, ',') || !take_named_key(opening, &at, "data"))
        return false;
    *opening->header = fields;
    opening->text = str_between(at, end);
    return opening->dialect->is_document = true;
}
