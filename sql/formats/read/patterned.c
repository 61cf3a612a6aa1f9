/* CustomSeparated and Template, whose rows have whatever the user says around their values. */
#include "sql/formats/read/syntax.h"
#include "sql/formats/template.h"
#include "sql/formats/value/quoting.h"

/* Rows are not cut nearer than this to the end of what has been read, where a delimiter may be incomplete. */
#define MARGIN_BYTES KIB

struct RowPattern {
    Template row;
    Str separator; /* if it has a size, the row's one place repeats, with this between */
    Str between;
    Template suffix;
    bool ignores_spaces;
    bool has_line_rows; /* each line end, and nothing else, ends a row */
};

typedef struct {
    const RowPattern *pattern;
    const char *at; /* NULL within a quote or bracket that never closes */
    const char *end;
    Str expected; /* by the last step that failed */
    Tile *tile;   /* gets the values, unless NULL */
    u32 count;
} Matcher;

static bool take_text(Matcher *matcher, Str text)
{
    const char *at = matcher->at;
    matcher->expected = text;
    if (matcher->pattern->ignores_spaces)
        at = bytes_skip_spaces(at, matcher->end);
    else if (text.size && text.data[0] == '\n' && at < matcher->end && *at == '\r')
        at++;
    if (!str_starts_with(str_between(at, matcher->end), text))
        return false;
    matcher->at = at + text.size;
    return true;
}

/* A number or a word, which any delimiter may follow. */
static const char *skip_scalar(const char *at, const char *end)
{
    at += at < end && (*at == '-' || *at == '+');
    bool is_number = at < end && !byte_is_letter(*at);
    while (!is_number && at < end && byte_is_letter(*at))
        at++;
    at = bytes_skip_digits(at, end);
    if (is_number && end - at > 1 && *at == '.' && byte_is_digit(at[1]))
        at = bytes_skip_digits(at + 1, end);
    const char *exponent = at + 1 + (end - at > 1 && (at[1] == '-' || at[1] == '+'));
    bool has_exponent = is_number && exponent < end && (*at | 0x20) == 'e' && byte_is_digit(*exponent);
    return has_exponent ? bytes_skip_digits(exponent, end) : at;
}

static const char *skip_csv_string(const char *at, const char *end)
{
    while (at < end && *at == '"') {
        at = bytes_find(at + 1, end, '"', '"');
        if (at++ == end)
            return NULL;
    }
    return at;
}

/* Up to one of two delimiters, either of which may be empty, or the end of the line. */
static const char *skip_bare(const char *start, const char *end, TextStyle style, Str first, Str second)
{
    char a = first.size ? first.data[0] : '\n';
    char b = second.size ? second.data[0] : '\n';
    for (const char *at = start; at < end;) {
        u32 found = bytes_equal_32(at, a) | bytes_equal_32(at, b) | bytes_equal_32(at, '\n');
        at += found ? __builtin_ctz(found) : 32;
        if (!found || at >= end)
            continue;
        Str rest = str_between(at, end);
        bool stops = *at == '\n' || (first.size && str_starts_with(rest, first)) ||
                     (second.size && str_starts_with(rest, second));
        if (stops && !(style == TEXT_ESCAPED && quoting_is_escaped(start, at)))
            return at;
        at++;
    }
    return end;
}

static bool take_value(Matcher *matcher, const Placeholder *place, Str first, Str second)
{
    const char *end = matcher->end;
    bool ignores_spaces = matcher->pattern->ignores_spaces;
    const char *start = ignores_spaces ? bytes_skip_spaces(matcher->at, end) : matcher->at;
    char opener = start < end ? *start : 0;
    if (!place->has_style)
        matcher->at = start;
    else if (style_is_literal(place->style))
        matcher->at =
            opener && strchr("\"'([{", opener) ? quoting_skip_value(start, end, place->style) : skip_scalar(start, end);
    else if (place->style == TEXT_CSV && opener == '"')
        matcher->at = skip_csv_string(start, end);
    else
        matcher->at = skip_bare(start, end, place->style, first, second);
    if (!matcher->at)
        return false;
    Str value = str_between(start, matcher->at);
    value.size -= matcher->at < end && *matcher->at == '\n' && str_ends_with(value, STR("\r"));
    if (place->name.size && matcher->tile)
        *tile_cell(matcher->tile, matcher->count) = ignores_spaces ? bytes_trim(value) : value;
    matcher->count += place->name.size > 0;
    return true;
}

static Str first_text(const Template *template)
{
    return template->places.count ? template->places.items[0].before : template->after;
}

/* All but its last text. If that is empty, one of the two given follows the last value. */
static bool take_places(Matcher *matcher, const Template *template, Str first, Str second)
{
    for (u32 i = 0; i < template->places.count; i++) {
        const Placeholder *place = &template->places.items[i];
        bool is_last = i + 1 == template->places.count;
        Str next = is_last ? template->after : place[1].before;
        bool is_open = is_last && !next.size;
        if (!take_text(matcher, place->before) ||
            !take_value(matcher, place, is_open ? first : next, is_open ? second : STR("")))
            return false;
    }
    return true;
}

static bool take_template(Matcher *matcher, const Template *template)
{
    return take_places(matcher, template, STR(""), STR("")) && take_text(matcher, template->after);
}

static bool take_separated(Matcher *matcher)
{
    const RowPattern *pattern = matcher->pattern;
    Str last = pattern->row.after.size ? pattern->row.after
               : pattern->between.size ? pattern->between
                                       : pattern->suffix.after;
    bool is_good = take_text(matcher, first_text(&pattern->row));
    do {
        is_good = is_good && take_value(matcher, pattern->row.places.items, pattern->separator, last);
    } while (is_good &&
             !(last.size > pattern->separator.size && str_starts_with(str_between(matcher->at, matcher->end), last)) &&
             take_text(matcher, pattern->separator));
    return is_good;
}

static bool take_row(Matcher *matcher)
{
    const RowPattern *pattern = matcher->pattern;
    const char *start = matcher->at;
    matcher->count = 0;
    bool is_good = pattern->separator.size
                       ? take_separated(matcher)
                       : take_places(matcher, &pattern->row, pattern->between, first_text(&pattern->suffix));
    /* The last line need not end. */
    bool lacks_line_end = is_good && matcher->at == matcher->end && !bytes_trim(pattern->row.after).size;
    if (!is_good || !(lacks_line_end || take_text(matcher, pattern->row.after)))
        return false;
    take_text(matcher, pattern->between);
    return matcher->at > start;
}

/* Whether only what ends the result is left. */
static bool is_at_suffix(Matcher matcher)
{
    matcher.tile = NULL;
    Template suffix = matcher.pattern->suffix;
    suffix.after = bytes_trim_end(suffix.after);
    return take_template(&matcher, &suffix) && bytes_skip_spaces(matcher.at, matcher.end) == matcher.end;
}

static bool cut_rows(const Dialect *dialect, Str text, bool is_last, size_t *size)
{
    const RowPattern *pattern = dialect->pattern;
    bool has_suffix = pattern->suffix.places.count || bytes_trim(pattern->suffix.after).size;
    if (pattern->has_line_rows || (is_last && !has_suffix))
        return cut_at_newline(dialect, text, is_last, size);
    const char *end = str_end(text);
    Matcher matcher = { pattern, text.data, end };
    for (*size = 0; !(has_suffix && is_at_suffix(matcher)); *size = matcher.at - text.data) {
        const char *start = matcher.at;
        bool is_good = take_row(&matcher);
        if (!is_last && (!matcher.at || end - matcher.at < (i64)MARGIN_BYTES))
            return *size;
        if (start == end || !matcher.at)
            return false;
        /* A malformed row is handed on, for split() to report. */
        if (!is_good)
            matcher.at = MIN(bytes_find(matcher.at, end, '\n', '\n') + 1, end);
    }
    return is_last || *size;
}

static void split_rows(Tile *tile)
{
    const RowPattern *pattern = tile->dialect.pattern;
    bool has_blank_rows = pattern->has_line_rows && tile->width == 1;
    for (const char *last = has_blank_rows ? tile->end : str_end(bytes_trim_end(str_between(tile->at, tile->end)));
         tile->at < last;) {
        const char *start = tile->at;
        Matcher matcher = { pattern, start, tile->end, .tile = tile };
        if (!take_row(&matcher)) {
            tile_report_expected(tile, start, matcher.at, text_excerpt(tile->arena, matcher.expected).data);
            tile->at += tile->at < tile->end;
            return;
        }
        tile->at = matcher.at;
        if (!tile_end_row(tile, start, matcher.count))
            return;
    }
    tile->at = tile->end;
}

static void trim_template(Template *template)
{
    FOR_EACH (place, template->places)
        place->before = bytes_trim(place->before);
    template->after = bytes_trim(template->after);
}

static void use_pattern(Opening *opening, RowPattern pattern, Template prefix)
{
    if (pattern.ignores_spaces) {
        trim_template(&prefix);
        trim_template(&pattern.row);
        trim_template(&pattern.suffix);
        pattern.between = bytes_trim(pattern.between);
        if (!bytes_trim(pattern.separator).size && pattern.separator.size)
            fail(BAD_ARGUMENTS, "Where spaces are ignored, format_custom_field_delimiter must hold something else");
        pattern.separator = bytes_trim(pattern.separator);
    }
    opening->dialect->pattern = arena_copy(opening->context->shared, &pattern, sizeof pattern);
    Matcher matcher = { &pattern, opening->text.data, str_end(opening->text) };
    if (opening->text.size && !take_template(&matcher, &prefix))
        fail(CANNOT_PARSE_INPUT_ASSERTION_FAILED, "Expected %s at the start of the data, which is %s",
             text_excerpt(opening->arena, matcher.expected).data, text_excerpt(opening->arena, opening->text).data);
    opening->text = str_between(matcher.at, matcher.end);
}

static void open_custom_with(Opening *opening, bool ignores_spaces)
{
    const Settings *settings = opening->context->settings;
    Dialect *dialect = opening->dialect;
    dialect->style = template_style_to_read(template_style(str_of(settings->format_custom_escaping_rule)));
    dialect->may_have_header = settings->input_format_custom_detect_header;
    dialect->may_be_uneven = settings->input_format_custom_allow_variable_number_of_columns;
    dialect->ignores_last_blanks = settings->input_format_custom_skip_trailing_empty_lines;
    Arena *shared = opening->context->shared;
#define SETTING(name) str_copy(shared, str_of(settings->format_custom_##name##_delimiter))
    RowPattern pattern = { { .after = SETTING(row_after) },
                           SETTING(field),
                           SETTING(row_between),
                           { .after = SETTING(result_after) },
                           ignores_spaces };
    LIST_ADD(shared, &pattern.row.places, (Placeholder){ SETTING(row_before), STR("value"), true, dialect->style });
    Template prefix = { .after = SETTING(result_before) };
#undef SETTING
    if (!pattern.separator.size)
        fail(BAD_ARGUMENTS, "format_custom_field_delimiter cannot be empty");
    pattern.has_line_rows = (dialect->style == TEXT_ESCAPED || dialect->style == TEXT_PLAIN) && !ignores_spaces &&
                            str_is(pattern.row.after, "\n") && !pattern.between.size && !pattern.suffix.after.size &&
                            !strchr(pattern.separator.data, '\n') && !strchr(first_text(&pattern.row).data, '\n');
    use_pattern(opening, pattern, prefix);
}

static void open_template_with(Opening *opening, bool ignores_spaces)
{
    Context *context = opening->context;
    Arena *shared = context->shared;
    RowPattern pattern = { template_of_row(context), .ignores_spaces = ignores_spaces,
                           .between =
                               str_copy(shared, str_of(context->settings->format_template_rows_between_delimiter)) };
    TextStyle *styles = ARENA_ARRAY(shared, TextStyle, pattern.row.places.count);
    FOR_EACH (place, pattern.row.places) {
        if (!place->name.size)
            continue;
        styles[opening->header->count] = template_style_to_read(place->style);
        Fields fields = opening->fields;
        Str name = fields.count ? fields.items[template_column(place, fields)].name : place->name;
        LIST_ADD(shared, opening->header, (Field){ opening->header->count, name });
    }
    if (!opening->header->count)
        fail(INVALID_TEMPLATE_FORMAT, "The template of a row names no column");
    opening->dialect->styles = styles;

    u32 data;
    Template result = template_of_result(context, &data);
    Placeholder *places = result.places.items;
    pattern.suffix = (Template){ { places + data + 1, result.places.count - data - 1 }, result.after };
    use_pattern(opening, pattern, (Template){ { places, data }, places[data].before });
}

static void open_custom(Opening *opening)
{
    open_custom_with(opening, false);
}

static void open_spaced_custom(Opening *opening)
{
    open_custom_with(opening, true);
}

static void open_template(Opening *opening)
{
    open_template_with(opening, false);
}

static void open_spaced_template(Opening *opening)
{
    open_template_with(opening, true);
}

const Syntax custom_syntax = { .open = open_custom, cut_rows, split_rows };
const Syntax spaced_custom_syntax = { .open = open_spaced_custom, cut_rows, split_rows };
const Syntax template_syntax = { .open = open_template, cut_rows, split_rows };
const Syntax spaced_template_syntax = { .open = open_spaced_template, cut_rows, split_rows };
