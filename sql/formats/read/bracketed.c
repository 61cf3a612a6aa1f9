/* Rows between brackets: JSON's objects and arrays, and the tuples of Values. */
#include "sql/formats/read/keys.h"
#include "sql/formats/value/quoting.h"
#include "sql/functions/open/dynamic.h"

#define DEEPEST_IMPORT 64

INLINE const char *skip_commas(const char *at, const char *end)
{
    while (at < end && (byte_is_space(*at) || *at == ',' || *at == ';'))
        at++;
    return at;
}

INLINE const char *skip_gap(const char *at, const char *end, TextStyle style)
{
    at = skip_commas(at, end);
    while (style == TEXT_QUOTED && at < end && *at != '(') {
        const char *after = skip_commas(quoting_skip_comments(at, end), end);
        if (after == at)
            break;
        at = after;
    }
    return at;
}

/* No JSON string holds a line end, and only between rows does a bracket open straight after one that closed. */
static bool cut_between_lines(Str text, size_t *size)
{
    const char *end = str_end(text);
    for (const char *newline; (newline = memrchr(text.data, '\n', text.size));) {
        const char *next = bytes_skip_spaces(newline, end);
        text = bytes_trim_end(str_between(text.data, newline));
        if (text.size && next < end && (*next | 0x20) == '{' && (text.data[text.size - 1] | 0x20) == '}') {
            *size = text.size;
            return true;
        }
    }
    return false;
}

/* Past "name": if that comes next, and NULL if it does not end. */
static const char *skip_row_name(const char *at, const char *end)
{
    if (at == end || *at != '"')
        return at;
    at = quoting_skip_string(at, end);
    return at && quoting_take(&at, end, ':') && at < end ? bytes_skip_spaces(at, end) : NULL;
}

static bool ends_array(const Dialect *dialect, Str rest)
{
    if (dialect->is_document)
        return str_starts_with(rest, STR("]")) && str_ends_with(rest, STR("}"));
    return str_is(rest, dialect->has_row_names ? "}" : "]");
}

static bool cut(const Dialect *dialect, Str text, bool is_last, size_t *size)
{
    TextStyle style = dialect->style;
    *size = text.size;
    if (!dialect->is_in_array && (is_last || (style == TEXT_JSON && cut_between_lines(text, size))))
        return true;
    const char *end = str_end(text);
    const char *at = text.data;
    for (const char *after = at; after;) {
        *size = after - text.data;
        at = skip_gap(after, end, style);
        const char *row = dialect->has_row_names ? skip_row_name(at, end) : at;
        if (!row || row == end || (*row != '(' && (*row | 0x20) != '{'))
            break;
        after = quoting_skip_brackets(row, end, style);
    }
    if (is_last)
        return ends_array(dialect, bytes_trim(str_between(at, end)));
    /* Text that cannot start a row is handed on, for split() to report. */
    if (!*size && end - at > 1 && !strchr(dialect->has_row_names ? "\"}" : "([{]-/", *at))
        *size = text.size;
    return *size;
}

/* Takes a value, or reports that there is none. */
INLINE bool take_cell(Tile *tile, const char *start, const char **at, Str *cell, TextStyle style)
{
    const char *end = tile->end;
    const char *first = bytes_skip_spaces(*at, end);
    const char *after = quoting_skip_value(first, end, style);
    if (style == TEXT_QUOTED && (!after || after == end || (*after != ',' && *after != ')'))) {
        first = quoting_skip_comments(first, end);
        after = quoting_skip_expression(first, end);
    }
    if (UNLIKELY(!after) && style == TEXT_JSON && first < end && (*first | 0x20) == '{' &&
        quoting_skip_brackets(first, end, style)) {
        tile_report_expected(tile, start, first, "brackets that match");
        return false;
    }
    if (UNLIKELY(!after || after == first)) {
        tile_report_expected(tile, start, first < end && strchr("\"'([{", *first) ? NULL : first, "a value");
        return false;
    }
    *cell = style == TEXT_QUOTED ? bytes_trim_end(str_between(first, after)) : str_between(first, after);
    *at = after;
    return true;
}

/* Moves to the next row and past its bracket. Returns its start, or NULL. */
INLINE const char *open_row(Tile *tile, const char *bracket, TextStyle style)
{
    const char *start = tile->at = skip_gap(tile->at, tile->end, style);
    if (LIKELY(start < tile->end && *start == *bracket))
        return start;
    bool is_last_comment = style == TEXT_QUOTED && str_starts_with(str_between(start, tile->end), STR("--"));
    if (is_last_comment)
        tile->at = tile->end;
    else if (start < tile->end)
        tile_report_expected(tile, start, start, bracket);
    return NULL;
}

INLINE void split_lists(Tile *tile, const char *open, char close, TextStyle style)
{
    for (const char *start; (start = open_row(tile, open, style));) {
        const char *at = start + 1;
        u32 count = 0;
        for (bool more = true; !quoting_take(&at, tile->end, close); more = quoting_take(&at, tile->end, ',')) {
            if (!more) {
                tile_report_expected(tile, start, at, "a comma or the end of the row");
                return;
            }
            if (!take_cell(tile, start, &at, tile_cell(tile, count++), style))
                return;
        }
        tile->at = at;
        if (!tile_end_row(tile, start, count))
            return;
    }
}

static void split_values(Tile *tile)
{
    split_lists(tile, "(", ')', TEXT_QUOTED);
}

static void split_json_arrays(Tile *tile)
{
    split_lists(tile, "[", ']', TEXT_JSON);
}

/* A row whose members are being taken. */
typedef struct {
    Tile *tile;
    const char *start;
    const char *at;
    Str *cells;
    u32 previous; /* the cell of the last key, or the width */
} Members;

static bool take_any_member(Members *row, Str prefix, u32 depth);

static bool end_member(Members *row, bool *more)
{
    *more = quoting_take(&row->at, row->tile->end, ',');
    if (*more || quoting_take(&row->at, row->tile->end, '}'))
        return true;
    tile_report_expected(row->tile, row->start, row->at, "a comma or }");
    return false;
}

/* After the brace of an object whose keys go on from `prefix`, with a dot. */
static bool import_members(Members *row, Str prefix, u32 depth)
{
    for (bool more = !quoting_take(&row->at, row->tile->end, '}'); more;) {
        if (!take_any_member(row, prefix, depth) || !end_member(row, &more))
            return false;
    }
    return true;
}

static bool take_any_member(Members *row, Str prefix, u32 depth)
{
    Tile *tile = row->tile;
    Str key;
    if (!quoting_take_key(tile->arena, &row->at, tile->end, &key)) {
        tile_report_expected(tile, row->start, row->at, "a quoted key and a colon");
        return false;
    }
    if (depth)
        key = str_format(tile->arena, "%.*s.%.*s", STR_ARG(prefix), STR_ARG(key));
    if (tile->settings->input_format_import_nested_json && !tile->stranger && depth < DEEPEST_IMPORT &&
        keys_have_group(tile, key) && quoting_take(&row->at, tile->end, '{'))
        return import_members(row, key, depth + 1);
    Str value;
    if (!take_cell(tile, row->start, &row->at, &value, TEXT_JSON))
        return false;
    return keys_store(tile, key, value, &row->previous) != KEY_REFUSED;
}

/* Takes members for as long as they come in the last row's order.
 * Returns whether it stopped after a value, and not before a key. */
INLINE bool take_usual_members(Members *row)
{
    const KeyPattern *patterns = row->tile->index->patterns;
    const u32 *successors = row->tile->index->successors;
    const char *end = row->tile->end;
    const char *at = row->at;
    Str *cells = row->cells;
    u32 previous = row->previous;
    bool is_after_value = false;
    while (!is_after_value) {
        u32 cell = successors[previous];
        if (UNLIKELY(*at <= ' '))
            at = bytes_skip_spaces(at, end);
        if (!key_pattern_matches(&patterns[cell], at, end) || cells[cell].data)
            break;
        const char *value = at + patterns[cell].text.size;
        value += *value == ' ';
        const char *after = quoting_skip_value(value, end, TEXT_JSON);
        if (!after || after == end)
            break;
        cells[cell] = str_between(value, after);
        previous = cell;
        is_after_value = *after != ',';
        at = after + !is_after_value;
    }
    row->at = at;
    row->previous = previous;
    return is_after_value;
}

/* After the row's brace. */
INLINE bool take_members(Members *row)
{
    const char *end = row->tile->end;
    for (bool more = !quoting_take(&row->at, end, '}'); more;) {
        if (!take_usual_members(row) && !take_any_member(row, STR(""), 0))
            return false;
        if (LIKELY(row->at < end && *row->at == '}')) {
            row->at++;
            break;
        }
        if (!end_member(row, &more))
            return false;
    }
    return true;
}

static void split_json_objects(Tile *tile)
{
    for (const char *start; (start = open_row(tile, "{", TEXT_JSON));) {
        Members row = { tile, start, start + 1, keys_start_row(tile), tile->width };
        if (!take_members(&row))
            return;
        tile->at = row.at;
        if (!tile_end_row(tile, start, tile->width))
            return;
    }
}

static void split_named_objects(Tile *tile)
{
    Str column = str_of(tile->settings->format_json_object_each_row_column_for_object_name);
    while ((tile->at = skip_commas(tile->at, tile->end)) < tile->end) {
        const char *start = tile->at;
        Members row = { tile, start, skip_row_name(start, tile->end), keys_start_row(tile), tile->width };
        if (!row.at || row.at == start || !quoting_take(&row.at, tile->end, '{')) {
            tile_report_expected(tile, start, row.at, "a quoted name, a colon and {");
            return;
        }
        Str name = str_between(start, quoting_skip_string(start, tile->end));
        if ((column.size && keys_store(tile, column, name, &row.previous) == KEY_REFUSED) || !take_members(&row))
            return;
        tile->at = row.at;
        if (!tile_end_row(tile, start, tile->width))
            return;
    }
}

static void split_json_texts(Tile *tile)
{
    for (const char *start; (start = open_row(tile, "{", TEXT_JSON));) {
        const char *at = start;
        if (!take_cell(tile, start, &at, tile_cell(tile, 0), TEXT_JSON))
            return;
        tile->at = at;
        if (!tile_end_row(tile, start, 1))
            return;
    }
}

static bool take_bracket(Opening *opening, char bracket)
{
    const char *at = opening->text.data;
    if (!quoting_take(&at, str_end(opening->text), bracket))
        return false;
    opening->text = str_between(at, str_end(opening->text));
    return opening->dialect->is_in_array = true;
}

static bool open_document(Opening *opening)
{
    if (!opening_take_document_head(opening))
        return false;
    if (!take_bracket(opening, '['))
        fail(INCORRECT_DATA,
             "The \"data\" of this document is no array of rows. For columns, use JSONColumnsWithMetadata");
    return true;
}

static void open_json_objects(Opening *opening)
{
    if (!open_document(opening))
        take_bracket(opening, '[');
}

static void open_named_objects(Opening *opening)
{
    opening->dialect->has_row_names = take_bracket(opening, '{');
}

static void open_json_texts(Opening *opening)
{
    opening_use_one_column(opening, "json", BAD_ARGUMENTS);
    take_bracket(opening, '[');
}

static void open_json_documents(Opening *opening)
{
    static const TextStyle styles[] = { TEXT_BYTES };
    Arena *shared = opening->context->shared;
    Fields fields = opening->fields;
    opening->dialect->styles = styles;
    if (!fields.count)
        LIST_ADD(shared, opening->header, (Field){ 0, str_copy(shared, STR("json")), type_plain_json(shared) });
    else if (fields.count > 1 || fields.items[0].type->id != TYPE_JSON)
        fail(BAD_ARGUMENTS, "JSONAsObject fills one column, which must be a JSON");
    take_bracket(opening, '[');
}

static void open_json_arrays(Opening *opening)
{
    open_document(opening);
    opening->dialect->may_be_uneven =
        opening->context->settings->input_format_json_compact_allow_variable_number_of_columns;
}

const Syntax json_object_syntax = { .has_keys = true, .open = open_json_objects, cut, split_json_objects };
const Syntax json_named_object_syntax = { .has_keys = true, .open = open_named_objects, cut, split_named_objects };
const Syntax json_text_syntax = { .open = open_json_texts, cut, split_json_texts };
const Syntax json_document_syntax = { .open = open_json_documents, cut, split_json_texts };
const Syntax json_array_syntax = { .open = open_json_arrays, cut, split_json_arrays };
const Syntax values_syntax = { .has_expressions = true, .cut = cut, split_values };
