/* From a cell, as it was written in some style, to the plain text of its value. */
#include "sql/formats/read/syntax.h"
#include "sql/formats/value/quoting.h"

#define PLAIN_NULL STR("ᴺᵁᴸᴸ")

/* One column of a tile. */
typedef struct {
    const Tile *tile;
    const Type *type;
    TextStyle style;
    const Str *first;
} Cells;

INLINE bool is_null(Str cell, Str null)
{
    return cell.size == null.size && (!null.size || cell.data[0] == null.data[0]) && str_equal(cell, null);
}

static bool is_csv_quote(const Settings *settings, char byte)
{
    return byte == '"' ? settings->format_csv_allow_double_quotes
                       : byte == '\'' && settings->format_csv_allow_single_quotes;
}

static void unwrap_csv(Cells cells, Str *texts)
{
    const Tile *tile = cells.tile;
    Str null = str_of(tile->settings->format_csv_null_representation);
    bool has_quotes = tile->settings->format_csv_allow_double_quotes;
    const Str *next = cells.first;
    for (u32 row = 0, rows = tile->rows, width = tile->width; row < rows; row++, next += width) {
        Str cell = *next;
        bool is_plain = cell.size;
        if (is_plain && cell.data[0] == '"') {
            cell = str_slice(cell, 1, cell.size - 2);
            is_plain =
                has_quotes && next->size >= 2 && bytes_find(cell.data, str_end(*next), '"', '"') == str_end(cell);
        } else if (is_plain) {
            is_plain = (u8)cell.data[0] > ' ' && cell.data[0] != '\'' && (u8)cell.data[cell.size - 1] > ' ' &&
                       !is_null(cell, null);
        }
        texts[row] = is_plain ? cell : (Str){ 0 };
    }
}

/* False if the quotes are wrong. */
static bool remove_csv_quotes(Arena *arena, Str *cell)
{
    char quote = cell->data[0];
    const char *at = cell->data + 1;
    const char *last = str_end(*cell) - 1;
    if (cell->size < 2 || *last != quote)
        return false;
    const char *inner = bytes_find(at, last, quote, quote);
    char *start = inner < last ? arena_alloc(arena, cell->size) : NULL;
    char *out = start;
    for (; inner < last; inner = bytes_find(at, last, quote, quote)) {
        if (inner + 1 == last || inner[1] != quote)
            return false;
        out = mempcpy(out, at, inner + 1 - at);
        at = inner + 2;
    }
    *cell = start ? str_between(start, mempcpy(out, at, last - at)) : str_between(at, last);
    return true;
}

static CellKind decode_csv(Cells cells, Str *cell)
{
    const Settings *settings = cells.tile->settings;
    Str text = bytes_trim(*cell);
    bool is_quoted = text.size && is_csv_quote(settings, text.data[0]);
    if (is_quoted || settings->input_format_csv_trim_whitespaces || !cells.type || !type_is_string(cells.type))
        *cell = text;
    if (str_is(*cell, settings->format_csv_null_representation))
        return CELL_NULL;
    if (is_quoted)
        return remove_csv_quotes(cells.tile->arena, cell) ? CELL_QUOTED : CELL_BROKEN;
    return cell->size || !settings->input_format_csv_empty_as_default ? CELL_BARE : CELL_MISSING;
}

/* An array's text has escapes only inside its strings, where they are the array's own. */
static bool has_escapes(Cells cells)
{
    return cells.style == TEXT_ESCAPED && !(cells.type && cells.type->layout >= LAYOUT_ARRAY);
}

static void unwrap_tab_separated(Cells cells, Str *texts)
{
    const Tile *tile = cells.tile;
    Str null = str_of(tile->settings->format_tsv_null_representation);
    bool may_hide_escapes = has_escapes(cells) && (cells.type->layout == LAYOUT_STRING || cells.type->id == TYPE_ENUM);
    size_t least_size = tile->settings->input_format_tsv_empty_as_default;
    const Str *next = cells.first;
    for (u32 row = 0, rows = tile->rows, width = tile->width; row < rows; row++, next += width) {
        bool is_plain = next->data && next->size >= least_size && !is_null(*next, null) &&
                        !(may_hide_escapes && bytes_contain(*next, '\\'));
        texts[row] = is_plain ? *next : (Str){ 0 };
    }
}

static CellKind decode_tab_separated(Cells cells, Str *cell)
{
    const Settings *settings = cells.tile->settings;
    if (str_is(*cell, settings->format_tsv_null_representation))
        return CELL_NULL;
    if (!cell->size && settings->input_format_tsv_empty_as_default)
        return CELL_MISSING;
    return !has_escapes(cells) || quoting_unescape(cells.tile->arena, cell, 0) ? CELL_BARE : CELL_BROKEN;
}

/* What the text of a JSON string stands for. */
INLINE CellKind kind_of_json_string(const Tile *tile, Str text)
{
    if (!text.size && tile->settings->input_format_json_empty_as_default)
        return CELL_MISSING;
    return tile->dialect.has_strings && str_equal(text, PLAIN_NULL) ? CELL_NULL : CELL_QUOTED;
}

static void unwrap_literals(Cells cells, Str *texts)
{
    const Tile *tile = cells.tile;
    bool is_json = cells.style == TEXT_JSON;
    char quote = is_json ? '"' : '\'';
    bool may_be_bare = type_is_number(cells.type) || cells.type->id == TYPE_DECIMAL;
    const Str *next = cells.first;
    for (u32 row = 0, rows = tile->rows, width = tile->width; row < rows; row++, next += width) {
        Str cell = *next;
        bool is_plain = may_be_bare;
        if (cell.size >= 2 && cell.data[0] == quote) {
            cell = str_slice(cell, 1, cell.size - 2);
            is_plain = bytes_find(cell.data, str_end(*next), quote, '\\') == str_end(cell);
            if (is_json && !is_plain && !tile->dialect.pattern)
                is_plain = quoting_unescape_json(tile->arena, &cell);
            is_plain &= !is_json || kind_of_json_string(tile, cell) == CELL_QUOTED;
        }
        texts[row] = is_plain ? cell : (Str){ 0 };
    }
}

static CellKind decode_literal(Cells cells, Str *cell)
{
    bool is_json = cells.style == TEXT_JSON;
    const char *at = cell->data;
    const char *end = str_end(*cell);
    if (!cell->size)
        return CELL_BROKEN;
    if (*at == (is_json ? '"' : '\'') && quoting_skip_string(at, end) == end) {
        if (!quoting_take_string(cells.tile->arena, &at, end, cell))
            return CELL_BROKEN;
        return is_json ? kind_of_json_string(cells.tile, *cell) : CELL_QUOTED;
    }
    if (!byte_is_letter(*at))
        return CELL_BARE;
    if (str_is_one_of(*cell, "null"))
        return CELL_NULL;
    if (is_json)
        return str_is_one_of(*cell, "true false nan inf infinity") ? CELL_BARE : CELL_BROKEN;
    return str_is_one_of(*cell, "default") ? CELL_MISSING : CELL_BARE;
}

void cells_unwrap(const Tile *tile, u32 column, const Type *type, Str *texts)
{
    Cells cells = { tile, type, tile_style(tile, column), tile->cells + column };
    if (cells.style == TEXT_CSV)
        unwrap_csv(cells, texts);
    else if (style_is_literal(cells.style))
        unwrap_literals(cells, texts);
    else if (cells.style != TEXT_BYTES)
        unwrap_tab_separated(cells, texts);
    else
        memcpy(texts, tile->cells, tile->rows * sizeof(Str));
}

CellKind cell_decode(const Tile *tile, u32 column, const Type *type, Str *cell)
{
    Cells cells = { tile, type, tile_style(tile, column) };
    if (!cell->data)
        return CELL_MISSING;
    if (cells.style == TEXT_CSV)
        return decode_csv(cells, cell);
    if (style_is_literal(cells.style))
        return decode_literal(cells, cell);
    return cells.style == TEXT_BYTES ? CELL_BARE : decode_tab_separated(cells, cell);
}
