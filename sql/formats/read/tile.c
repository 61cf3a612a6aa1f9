#include <stdio.h>

#include "sql/formats/read/syntax.h"

#define TILE_CELLS 2048
#define FEWEST_TILE_ROWS 32
/* Lines that each open a bracket would otherwise take time by the square of their number. */
#define MOST_WASTED_BYTES (32 * MIB)

Tile *tile_create(Arena *arena, const Settings *settings, const Dialect *dialect, Str text, u32 width, u32 most_rows)
{
    u32 capacity = most_rows ? most_rows : MAX(TILE_CELLS / MAX(width, 1), FEWEST_TILE_ROWS);
    capacity = MIN(capacity, text.size + 1);
    return ARENA_NEW(arena, Tile, arena, settings, *dialect, text.data, str_end(text), width, capacity,
                     .cells = ARENA_ARRAY(arena, Str, (size_t)capacity * width + 1),
                     .row_starts = ARENA_ARRAY(arena, const char *, capacity));
}

bool tile_next(Tile *tile, const Syntax *syntax)
{
    tile->rows = 0;
    tile->problem_at = NULL;
    if (tile->at < tile->end)
        syntax->split(tile);
    return tile->rows || tile->problem_at;
}

void tile_report(Tile *tile, const char *at, ErrorCode code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(tile->problem.message, sizeof tile->problem.message, format, arguments);
    va_end(arguments);
    tile->problem.code = code;
    tile->problem_at = at;
}

void tile_report_expected(Tile *tile, const char *start, const char *at, const char *expected)
{
    bool is_sql = tile->dialect.style == TEXT_QUOTED && !tile->dialect.pattern;
    if (!at || at == tile->end) {
        tile_report(tile, start, is_sql ? SYNTAX_ERROR : CANNOT_READ_ALL_DATA,
                    "The data ends, with a quote or bracket still open, in the row %s",
                    text_excerpt(tile->arena, str_between(start, tile->end)).data);
    } else {
        tile_report(tile, at, CANNOT_PARSE_INPUT_ASSERTION_FAILED, "Expected %s before %s", expected,
                    text_excerpt(tile->arena, str_between(at, bytes_find(at, tile->end, '\n', '\r'))).data);
    }
    tile->at = bytes_find(start, tile->end, '\n', '\n');
    tile->wasted_bytes += MAX(at ? at : tile->end, tile->at) - tile->at;
    if (tile->wasted_bytes > MOST_WASTED_BYTES) {
        tile->at = tile->end;
        tile->is_problem_fatal = true;
    }
}

static bool is_null_cell(const Tile *tile, Str cell)
{
    return cell.data && str_is(bytes_trim(cell), tile->settings->format_csv_null_representation);
}

bool tile_has_null_tuple(const Tile *tile, u32 row, u32 column)
{
    const Str *cells = tile->cells + (size_t)row * tile->width + column;
    return is_null_cell(tile, cells[0]) && (tile->dialect.tuple_widths[column] == 1 || !cells[1].data);
}

/* Follows each NULL that stands for a whole tuple with cells that have no value. Returns the row's new count. */
static u32 widen_null_tuples(Tile *tile, u32 count)
{
    Str *cells = tile_cell(tile, 0);
    for (u32 i = 0; i < count && count < tile->width; i++) {
        u32 width = tile->dialect.tuple_widths[i];
        if (!width || count + width - 1 > tile->width || !is_null_cell(tile, cells[i]))
            continue;
        memmove(cells + i + width, cells + i + 1, (count - i - 1) * sizeof *cells);
        memset(cells + i + 1, 0, (width - 1) * sizeof *cells);
        count += width - 1;
    }
    return count;
}

bool tile_end_uneven_row(Tile *tile, const char *start, u32 count)
{
    if (tile->dialect.tuple_widths)
        count = widen_null_tuples(tile, count);
    TextStyle style = tile->dialect.pattern ? TEXT_PLAIN : tile->dialect.style;
    bool ends_in_delimiter =
        tile->dialect.may_end_in_delimiter && count == tile->width + 1 && !tile_cell(tile, count)->size;
    if (count == tile->width || tile->dialect.may_be_uneven || ends_in_delimiter) {
        for (u32 i = count; i < tile->width; i++)
            *tile_cell(tile, i) = (Str){ 0 };
        return true;
    }
    ErrorCode code = style == TEXT_QUOTED                       ? SYNTAX_ERROR
                     : style == TEXT_CSV && count > tile->width ? INCORRECT_DATA
                                                                : CANNOT_PARSE_INPUT_ASSERTION_FAILED;
    tile_report(tile, start, code, "Expected %u value%s, but found %u in the row %s", tile->width,
                tile->width == 1 ? "" : "s", count,
                text_excerpt(tile->arena, bytes_trim(str_between(start, tile->at))).data);
    return false;
}
