/* JSON that gives an array for each column, in an object or in an array. Each such table is held whole. */
#include "sql/formats/read/keys.h"
#include "sql/formats/read/shape.h"
#include "sql/formats/value/quoting.h"

typedef struct {
    Str key;
    u32 cell; /* the width if its key names none, and NO_CELL if another cursor fills it */
    const char *at;
    bool has_ended;
} Cursor;

/* The table that starts at the tile's `at`. */
typedef struct {
    LIST(Cursor) cursors;
    u32 *fillers; /* for each cell, its cursor from 1, or 0 */
    const char *end;
} Table;

static bool cut_tables(const Dialect *dialect, Str text, bool is_last, size_t *size)
{
    const char *end = str_end(text);
    *size = text.size;
    if (is_last)
        return !dialect->is_document || str_ends_with(bytes_trim(text), STR("}"));
    const char *start = bytes_skip_spaces(text.data, end);
    const char *after = NULL;
    if (start < end && !dialect->is_document)
        after = (*start | 0x20) == '{' ? quoting_skip_brackets(start, end, TEXT_JSON)
                                       : quoting_skip_value(start, end, TEXT_JSON);
    *size = after ? after - text.data : 0;
    return after;
}

/* For the next cursor. As in a row of JSON, the first of a repeated key counts, and an exact name before a near one. */
static u32 claim_cell(const Tile *tile, Table *table, Str key)
{
    u32 cell = keys_find(tile, key);
    if (cell == tile->width)
        return cell;
    if (table->fillers[cell]) {
        Cursor *earlier = &table->cursors.items[table->fillers[cell] - 1];
        Str name = tile->keys[cell].name;
        if (str_equal(earlier->key, name) || !str_equal(key, name))
            return NO_CELL;
        earlier->cell = NO_CELL;
    }
    table->fillers[cell] = table->cursors.count + 1;
    return cell;
}

static bool add_cursor(Tile *tile, Table *table, const char **at, bool has_keys)
{
    Cursor cursor = { .cell = MIN(table->cursors.count, tile->width) };
    if (has_keys && !quoting_take_key(tile->arena, at, tile->end, &cursor.key))
        return false;
    if (has_keys)
        cursor.cell = claim_cell(tile, table, cursor.key);
    else
        cursor.key = str_format(tile->arena, "c%u", table->cursors.count + 1);
    if (!quoting_take(at, tile->end, '['))
        return false;
    cursor.at = *at;
    cursor.has_ended = quoting_take(&cursor.at, tile->end, ']');
    LIST_ADD(tile->arena, &table->cursors, cursor);
    *at = quoting_skip_brackets(*at - 1, tile->end, TEXT_JSON);
    return *at;
}

/* NULL if it has reported a problem. */
static Table *open_table(Tile *tile, char open, char close)
{
    Table *table = ARENA_NEW(tile->arena, Table, .fillers = ARENA_ZEROED(tile->arena, u32, tile->width));
    const char *at = tile->at;
    bool is_good = quoting_take(&at, tile->end, open);
    for (bool more = true; is_good && !quoting_take(&at, tile->end, close);) {
        is_good = more && add_cursor(tile, table, &at, open == '{');
        more = is_good && quoting_take(&at, tile->end, ',');
    }
    table->end = tile->dialect.is_document ? tile->end : at;
    if (!is_good)
        tile_report_expected(tile, tile->at, at, "an array for each column");
    return is_good ? table : NULL;
}

/* Fills a column of the tile. Returns how many values there were, or -1 if it has reported a problem. */
static i64 take_values(Tile *tile, Cursor *cursor, bool is_first)
{
    u32 row = 0;
    for (; row < tile->capacity && !cursor->has_ended; row++) {
        const char *start = tile->row_starts[row] = bytes_skip_spaces(cursor->at, tile->end);
        cursor->at = quoting_skip_value(start, tile->end, TEXT_JSON);
        Str value = str_between(start, cursor->at ? cursor->at : start);
        bool more = cursor->at && quoting_take(&cursor->at, tile->end, ',');
        cursor->has_ended = !more && cursor->at && quoting_take(&cursor->at, tile->end, ']');
        if (!more && !cursor->has_ended) {
            tile_report_expected(tile, start, start, "a value, and then a comma or ]");
            return -1;
        }
        Str *cells = tile->cells + (size_t)row * tile->width;
        if (is_first)
            memset(cells, 0, tile->width * sizeof(Str));
        if (cursor->cell < tile->width)
            cells[cursor->cell] = value;
        else if (cursor->cell != NO_CELL && !keys_skip(tile, cursor->key, value))
            return -1;
    }
    return row;
}

static void take_rows(Tile *tile, Table *table)
{
    i64 rows = 0;
    bool has_ended = true;
    FOR_EACH (cursor, table->cursors) {
        i64 count = take_values(tile, cursor, cursor == table->cursors.items);
        if (count >= 0 && cursor != table->cursors.items && (count != rows || cursor->has_ended != has_ended))
            tile_report(tile, cursor->at, INCORRECT_DATA,
                        "The column %s has a different number of values from the first",
                        text_excerpt(tile->arena, cursor->key).data);
        if (tile->problem_at)
            return;
        rows = count;
        has_ended = cursor->has_ended;
    }
    tile->rows = rows;
    if (has_ended) {
        tile->at = table->end;
        tile->state = NULL;
    }
}

static void split_tables(Tile *tile, char open, char close)
{
    keys_start_row(tile);
    while (!tile->rows && !tile->problem_at && (tile->at = bytes_skip_spaces(tile->at, tile->end)) < tile->end) {
        if (!tile->state)
            tile->state = open_table(tile, open, close);
        if (tile->state)
            take_rows(tile, tile->state);
    }
    /* No row of a broken table can be told from the others. */
    if (tile->problem_at) {
        tile->at = tile->end;
        tile->is_problem_fatal = true;
    }
}

static void split_named(Tile *tile)
{
    split_tables(tile, '{', '}');
}

static void split_compact(Tile *tile)
{
    split_tables(tile, '[', ']');
}

static void open_named(Opening *opening)
{
    opening_take_document_head(opening);
}

const Syntax json_columns_syntax = {
    .is_held_whole = true, .has_keys = true, .open = open_named, cut_tables, split_named
};
const Syntax json_compact_columns_syntax = {
    .is_held_whole = true, .has_keys = true, .cut = cut_tables, split_compact
};
