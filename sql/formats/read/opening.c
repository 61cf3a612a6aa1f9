/* What several syntaxes do at the start of a file. */
#include "sql/analysis/analyze.h"
#include "sql/formats/read/sample.h"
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

/* The members of a whole JSON document, in any order. */
#define DOCUMENT_KEYS "meta data totals extremes rows rows_before_limit_at_least rows_before_aggregation statistics"

/* Takes "key": and leaves `at` on its value. */
static bool take_key(const Opening *opening, const char **at, Str *key)
{
    const char *end = str_end(opening->text);
    return quoting_take_key(opening->arena, at, end, key) && (*at = bytes_skip_spaces(*at, end)) < end;
}

/* {"name": ..., "type": ...} */
static bool take_column(const Opening *opening, const char **at, Fields *fields)
{
    Arena *shared = opening->context->shared;
    const char *end = str_end(opening->text);
    Str name = { 0 }, type = { 0 }, key;
    for (bool more = quoting_take(at, end, '{'); more; more = quoting_take(at, end, ',')) {
        if (!take_key(opening, at, &key) || **at != '"' || !(str_is(key, "name") || str_is(key, "type")) ||
            !quoting_take_string(opening->arena, at, end, str_is(key, "name") ? &name : &type))
            return false;
    }
    if (!name.data || !type.data || !quoting_take(at, end, '}'))
        return false;
    LIST_ADD(shared, fields, (Field){ fields->count, str_copy(shared, name), type_parse(shared, type) });
    return true;
}

static bool take_meta(const Opening *opening, const char **at, Fields *fields)
{
    const char *end = str_end(opening->text);
    for (bool more = quoting_take(at, end, '['); more; more = quoting_take(at, end, ',')) {
        if (!take_column(opening, at, fields))
            return false;
    }
    return quoting_take(at, end, ']');
}

bool opening_take_document_head(Opening *opening)
{
    const char *at = opening->text.data, *data = NULL;
    const char *end = str_end(opening->text);
    if (opening->format->header != HEADER_DOCUMENT || !quoting_take(&at, end, '{'))
        return false;
    Fields fields = { 0 };
    do {
        Str key;
        if (!take_key(opening, &at, &key) || !(fields.count || str_is_one_of(key, DOCUMENT_KEYS)))
            return false;
        data = str_is(key, "data") ? at : data;
        if (str_is(key, "meta") && !take_meta(opening, &at, &fields))
            return false;
        if (!str_is(key, "meta") && !(data && fields.count))
            at = quoting_skip_value(at, end, TEXT_JSON);
    } while (at && !(data && fields.count) && quoting_take(&at, end, ','));
    /* "meta" may lie past the text that is in view. As a row, the object would fill none of the columns. */
    bool may_be_long = !at && opening->fields.count && !field_nearly_named(opening->fields, STR("data"));
    if (!data || !(fields.count || may_be_long))
        return false;
    *opening->header = fields;
    opening->text = str_between(data, end);
    return opening->dialect->is_document = true;
}
