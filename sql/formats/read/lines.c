/* TSKV, Regexp and LineAsString, which have a row on each line, and RawBLOB, which has one in all. */
#include "sql/formats/read/keys.h"
#include "sql/formats/template.h"
#include "sql/formats/value/quoting.h"
#include "sql/functions/text/regex.h"

/* The first `a` or `b` with no backslash before it, or else `end`. */
INLINE const char *find_unescaped(const char *start, const char *end, char a, char b)
{
    const char *at = bytes_find(start, end, a, b);
    while (at < end && quoting_is_escaped(start, at))
        at = bytes_find(at + 1, end, a, b);
    return at;
}

static Str without_return(Str line)
{
    return str_slice(line, 0, line.size - str_ends_with(line, STR("\r")));
}

static bool take_pair(Tile *tile, Str pair, u32 *previous)
{
    const char *sign = find_unescaped(pair.data, str_end(pair), '=', '=');
    Str key = str_between(pair.data, sign);
    if (sign == str_end(pair) && (!bytes_trim(key).size || str_is(key, "tskv")))
        return true;
    bool is_pair = sign < str_end(pair) && quoting_unescape(tile->arena, &key, 0);
    KeyOutcome outcome = is_pair ? keys_store(tile, key, str_between(sign + 1, str_end(pair)), previous) : KEY_REFUSED;
    if (!is_pair || outcome == KEY_REPEATED) {
        tile_report(tile, pair.data, INCORRECT_DATA, "The key %s %s", text_excerpt(tile->arena, key).data,
                    is_pair ? "comes twice" : "has no = and value");
    }
    return outcome == KEY_TAKEN;
}

static void split_tskv(Tile *tile)
{
    const char *end = tile->end;
    while (tile->at < end) {
        const char *start = tile->at;
        u32 previous = tile->width;
        bool is_good = true;
        keys_start_row(tile);
        for (const char *at = start, *stop = NULL; !stop || (stop < end && *stop == '\t'); at = stop + 1) {
            stop = find_unescaped(at, end, '\t', tile->dialect.newline);
            is_good = is_good && take_pair(tile, without_return(str_between(at, stop)), &previous);
            tile->at = stop + (stop < end);
        }
        if (tile->dialect.is_file && bytes_skip_spaces(start, tile->at) == tile->at)
            continue;
        if (!is_good || !tile_end_row(tile, start, tile->width))
            return;
    }
}

INLINE Str take_line(Tile *tile)
{
    char newline = tile->dialect.newline;
    Str line = str_between(tile->at, bytes_find(tile->at, tile->end, newline, newline));
    tile->at = str_end(line) + (str_end(line) < tile->end);
    return line;
}

static void split_lines(Tile *tile)
{
    while (tile->at < tile->end) {
        Str line = *tile_cell(tile, 0) = take_line(tile);
        if (!tile_end_row(tile, line.data, 1))
            return;
    }
}

static void split_matches(Tile *tile)
{
    if (!tile->state)
        tile->state = regex_compile(tile->arena, str_format(tile->arena, "^(?:%s)$", tile->settings->format_regexp));
    u32 count = regex_group_count(tile->state);
    Str groups[REGEX_MOST_GROUPS];
    while (tile->at < tile->end) {
        Str line = without_return(take_line(tile));
        if (regex_search(tile->state, line, 0, groups, count + 1)) {
            for (u32 i = 0; i < count; i++)
                *tile_cell(tile, i) = groups[i + 1];
            if (!tile_end_row(tile, line.data, count))
                return;
        } else if (!tile->settings->format_regexp_skip_unmatched &&
                   !(tile->dialect.is_file && !bytes_trim(line).size)) {
            tile_report(tile, line.data, INCORRECT_DATA, "format_regexp does not match %s",
                        text_excerpt(tile->arena, line).data);
            return;
        }
    }
}

static bool cut_lines(const Dialect *dialect, Str text, bool is_last, size_t *size)
{
    return cut_at_newline(&(Dialect){ TEXT_PLAIN, .newline = dialect->newline }, text, is_last, size);
}

static bool cut_at_end(const Dialect *dialect, Str text, bool is_last, size_t *size)
{
    *size = text.size;
    return is_last;
}

static void split_blob(Tile *tile)
{
    Str all = *tile_cell(tile, 0) = str_between(tile->at, tile->end);
    tile->at = tile->end;
    tile_end_row(tile, all.data, 1);
}

static void find_newline(Opening *opening)
{
    if (opening->dialect->is_file && !bytes_contain(opening->text, '\n') && bytes_contain(opening->text, '\r'))
        opening->dialect->newline = '\r';
}

static void open_regexp(Opening *opening)
{
    find_newline(opening);
    const Settings *settings = opening->context->settings;
    opening->dialect->style = template_style_to_read(template_style(str_of(settings->format_regexp_escaping_rule)));
    u32 count = regex_group_count(regex_compile(opening->arena, str_of(settings->format_regexp)));
    if (!count || count >= REGEX_MOST_GROUPS)
        fail(BAD_ARGUMENTS, "format_regexp must have a group for each column, from 1 to %d", REGEX_MOST_GROUPS - 1);
    if (opening->fields.count && opening->fields.count != count)
        fail(INCORRECT_DATA, "format_regexp has %u groups, but there are %u columns", count, opening->fields.count);
}

static void open_lines(Opening *opening)
{
    opening_use_one_column(opening, "line", INCORRECT_QUERY);
}

static void open_blob(Opening *opening)
{
    opening_use_one_column(opening, "raw_blob", BAD_ARGUMENTS);
}

const Syntax tskv_syntax = { .has_keys = true, .open = find_newline, cut_at_newline, split_tskv };
const Syntax regexp_syntax = { .open = open_regexp, cut_lines, split_matches };
const Syntax line_syntax = { .open = open_lines, cut_lines, split_lines };
const Syntax blob_syntax = { .has_no_mark = true, .is_held_whole = true, .open = open_blob, cut_at_end, split_blob };
