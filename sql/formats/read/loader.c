#include "sql/formats/read/loader.h"

#include "runtime/column/selection.h"
#include "sql/formats/read/expression.h"
#include "sql/formats/read/guess.h"
#include "sql/formats/value/number.h"

typedef struct {
    u32 cell;
    const Field *field;
    const TextReader *plain;
    const TextReader *literal; /* for what JSON and Values write without quotes */
    bool tells_gaps;
    Builder values;
    u8 *gaps;
    u8 *tuple_nulls; /* if a Nullable tuple that was taken apart starts here */
} Column;

struct Loader {
    Context *context;
    Pipe *pipe;
    const ReadRequest *request;
    const Syntax *syntax;
    const Piece *piece;
    _Atomic u64 *errors;
    Findings *findings;
    Referee *referee;
    u64 earlier_rows; /* of the piece, before the tile */
    u64 bad_rows;
    Tile *tile;
    Str *texts;
    Column **slots;   /* NULL for one that is not wanted */
    u32 *first_slots; /* of each field */

    u32 rows; /* in the block so far */
    u8 *is_good;
    u32 good_rows;

    /* The tile's first bad value, once no more may be skipped. */
    u32 failed_row;
    const Column *failed_column;
    Error failure;
};

static void want_field(Loader *loader, Arena *arena, u32 position, bool tells_gaps)
{
    const Shape *shape = loader->piece->shape;
    const Settings *settings = loader->context->settings;
    for (u32 i = loader->first_slots[position]; i < loader->first_slots[position + 1]; i++) {
        const Field *field = &shape->slots.items[i];
        if (!loader->slots[i]) {
            loader->slots[i] = ARENA_NEW(arena, Column, shape->cells[i], field,
                                         text_reader(arena, settings, field->type, TEXT_PLAIN, shape->flags[i]));
        }
        TextStyle style = shape->cells[i] == NO_CELL ? TEXT_PLAIN : tile_style(loader->tile, shape->cells[i]);
        if (style_is_literal(style) && !loader->slots[i]->literal)
            loader->slots[i]->literal = text_reader(arena, settings, field->type, style, shape->flags[i]);
        loader->slots[i]->tells_gaps |= tells_gaps;
    }
}

static Str without_last_blanks(Str text)
{
    const char *end = bytes_find(str_end(bytes_trim_end(text)), str_end(text), '\n', '\r');
    return str_between(text.data, end + (end > text.data && end < str_end(text)));
}

Loader *loader_create(Context *context, Arena *arena, const ReadRequest *request, const Syntax *syntax,
                      const Piece *piece, _Atomic u64 *errors, Pipe *pipe)
{
    Fields slots = piece->shape->slots;
    /* Blank lines that end a file are not rows, even of one column, unless that holds text. */
    bool ignores_last_blanks = piece->shape->dialect.ignores_last_blanks ||
                               (syntax->is_delimited && slots.count == 1 && !type_is_string(slots.items[0].type));
    Str text = piece->is_last && ignores_last_blanks ? without_last_blanks(piece->text) : piece->text;
    Tile *tile = shape_tile(context, arena, piece->shape, text);
    Loader *loader = ARENA_NEW(arena, Loader, context, pipe, request, syntax, piece, errors, .tile = tile,
                               ARENA_ARRAY(arena, Str, tile->capacity), ARENA_ZEROED(arena, Column *, slots.count),
                               ARENA_ZEROED(arena, u32, request->fields.count + 1));
    for (u32 i = 0; i < slots.count; i++)
        loader->first_slots[slots.items[i].id + 1] = i + 1;
    u32 first_gaps = FORMAT_GAPS(request->fields, 0);
    for (u32 i = 0; i < request->scan->column_count; i++) {
        u32 position = request->scan->columns[i].position;
        if (position < request->fields.count)
            want_field(loader, arena, position, false);
        else if (position >= first_gaps)
            want_field(loader, arena, position - first_gaps, true);
    }
    return loader;
}

void loader_check_guess(Loader *loader, Findings *findings)
{
    loader->findings = findings;
    findings_attach(findings, loader->tile);
}

void loader_defer_to(Loader *loader, Referee *referee)
{
    loader->referee = referee;
}

static bool next_tile(const Loader *loader)
{
    Referee *referee = loader->referee;
    return referee ? referee->next_tile(referee, loader->tile) : tile_next(loader->tile, loader->syntax);
}

static bool may_skip_row(Loader *loader)
{
    const Settings *settings = loader->context->settings;
    f64 rows = (f64)(loader->earlier_rows + loader->tile->rows + !!loader->tile->problem_at);
    bool is_rare = (f64)++loader->bad_rows <= settings->input_format_allow_errors_ratio * rows;
    return ++*loader->errors <= settings->input_format_allow_errors_num || is_rare;
}

static _Noreturn void fail_at(const Loader *loader, const Error *error, const char *at, const Column *column)
{
    /* An earlier piece may hold an earlier error. */
    if (loader->pipe)
        pipe_wait_turn(loader->pipe);
    Buffer place = { loader->tile->arena };
    buffer_printf(&place, "Line %lu of %s", piece_line(loader->piece, at), loader->piece->name);
    if (column)
        buffer_printf(&place, ", column %u (%.*s)", column->cell + 1, STR_ARG(column->field->name));
    fail(error->code, "%s: %s", buffer_finish(&place).data, error->message);
}

static void add_gap(Column *column)
{
    if (column->gaps)
        column->gaps[column->values.rows] = 1;
    builder_add_default(&column->values);
}

/* ClickHouse reads as much of a number as it can, and then misses the delimiter. */
static ErrorCode code_in_row(const Loader *loader, const Column *column, ErrorCode code)
{
    const Tile *tile = loader->tile;
    bool is_number = code == CANNOT_PARSE_TEXT || (code == CANNOT_PARSE_NUMBER && type_is_float(column->field->type));
    if (!is_number || loader->syntax->has_expressions)
        return code;
    bool ends_line = tile->dialect.style == TEXT_CSV && column->cell + 1 == tile->width;
    return ends_line ? INCORRECT_DATA : CANNOT_PARSE_INPUT_ASSERTION_FAILED;
}

/* A value among spaces, a word for no value, or in a file a number as people write it. */
static bool read_loosely(const Loader *loader, Column *column, Str text)
{
    const Type *type = column->field->type;
    text = bytes_trim(text);
    if (type_is_string(type))
        return false;
    char room[NUMBER_ROOM];
    if (loader->piece->file && (type_is_number(type) || type->id == TYPE_DECIMAL))
        number_tidy(&text, room);
    if (type->nullable ? !text_means_null(text) : text.size || !type_is_number(type))
        return text_read(column->plain, text, &column->values) == TEXT_OK;
    builder_add_default(&column->values);
    return true;
}

static bool read_text(Loader *loader, Column *column, Str text, bool is_literal, Error *error)
{
    const TextReader *reader = is_literal ? column->literal : column->plain;
    TextStatus status = text_read(reader, text, &column->values);
    if (status == TEXT_OK || (!is_literal && !loader->syntax->has_expressions && read_loosely(loader, column, text)))
        return true;
    if (is_literal && loader->syntax->has_expressions) {
        /* The parser would round a long integer to a float, which might then fit. */
        bool is_integer = type_is_integer(column->field->type) && byte_is_digit(str_end(text)[-1]) &&
                          bytes_skip_digits(text.data + (text.data[0] == '-'), str_end(text)) == str_end(text);
        if (!is_integer || column->field->type->id == TYPE_BOOL)
            return expression_read(loader->context, !loader->pipe && !loader->referee, text, &column->values, error);
        status = TEXT_OUT_OF_RANGE;
    }
    text_describe_failure(reader, text, status, error);
    error->code = code_in_row(loader, column, error->code);
    return false;
}

/* Quotes help to choose the type of a Variant or Dynamic. */
static bool needs_quotes(const Loader *loader, const Column *column)
{
    return type_has_own_null(column->field->type) && column->literal && !loader->tile->dialect.has_strings;
}

/* For the cells that the fast loops leave. */
static bool read_cell(Loader *loader, Column *column, Str cell, Error *error)
{
    const Type *type = column->field->type;
    Str text = cell;
    CellKind kind = cell_decode(loader->tile, column->cell, type, &text);
    if (kind == CELL_QUOTED && needs_quotes(loader, column))
        return read_text(loader, column, cell, true, error);
    if (kind == CELL_BARE || kind == CELL_QUOTED)
        return read_text(loader, column, text, kind == CELL_BARE && column->literal, error);
    if (kind == CELL_BROKEN) {
        error_set(error, CANNOT_PARSE_INPUT_ASSERTION_FAILED, "The quotes or escapes of %s are wrong",
                  text_excerpt(loader->tile->arena, cell).data);
        return false;
    }
    if (kind == CELL_NULL && (type->nullable || type_has_own_null(type))) {
        builder_add_default(&column->values);
    } else if (kind == CELL_MISSING || loader->context->settings->input_format_null_as_default) {
        add_gap(column);
    } else {
        error_set(error, loader->syntax->has_expressions ? TYPE_MISMATCH : CANNOT_PARSE_INPUT_ASSERTION_FAILED,
                  "Cannot read NULL as %s", type_name(loader->tile->arena, type));
        return false;
    }
    return true;
}

static bool starts_nullable_tuple(const Tile *tile, const Column *column)
{
    return tile->dialect.tuple_widths && column->cell != NO_CELL && tile->dialect.tuple_widths[column->cell];
}

/* Such a NULL is not the first field's, so that is left without a value. */
static void take_tuple_nulls(const Loader *loader, Column *column)
{
    Tile *tile = loader->tile;
    for (u32 row = 0; row < tile->rows; row++) {
        if (!tile_has_null_tuple(tile, row, column->cell))
            continue;
        column->tuple_nulls[loader->rows + row] = 1;
        tile->cells[(size_t)row * tile->width + column->cell] = (Str){ 0 };
    }
}

static void load_column(Loader *loader, Column *column)
{
    const Tile *tile = loader->tile;
    if (column->cell == NO_CELL) {
        for (u32 row = 0; row < tile->rows; row++)
            add_gap(column);
        return;
    }
    if (column->tuple_nulls)
        take_tuple_nulls(loader, column);
    cells_unwrap(tile, column->cell, column->field->type, loader->texts);
    u32 rows = loader->failed_row;
    for (u32 row = 0; row < rows; row++) {
        if (loader->texts[row].data && !needs_quotes(loader, column))
            row += text_read_many(column->plain, loader->texts + row, rows - row, &column->values);
        Error error;
        if (row == rows || read_cell(loader, column, tile->cells[(size_t)row * tile->width + column->cell], &error))
            continue;
        if (tile_style(tile, column->cell) == TEXT_CSV && tile->settings->input_format_csv_use_default_on_bad_values) {
            add_gap(column);
            continue;
        }
        if (loader->referee) {
            loader->referee->reject(loader->referee, row, column->field, &error);
            builder_add_default(&column->values);
            continue;
        }
        u8 *is_good = &loader->is_good[loader->rows + row];
        if (*is_good && !may_skip_row(loader)) {
            loader->failed_row = row;
            loader->failed_column = column;
            loader->failure = error;
            return;
        }
        loader->good_rows -= *is_good;
        *is_good = 0;
        builder_add_default(&column->values);
    }
}

/* False if a guess has turned out wrong. */
static bool load_tile(Loader *loader)
{
    const Tile *tile = loader->tile;
    memset(loader->is_good + loader->rows, 1, tile->rows);
    loader->good_rows += tile->rows;
    loader->failed_row = tile->rows;
    for (u32 i = 0; i < loader->piece->shape->slots.count; i++) {
        if (loader->slots[i])
            load_column(loader, loader->slots[i]);
    }
    if (loader->findings && (loader->failed_column || tile->problem_at)) {
        loader->findings->is_wrong = true;
        return false;
    }
    if (loader->findings)
        findings_add_tile(loader->findings, loader->piece->shape, tile);
    if (loader->failed_column)
        fail_at(loader, &loader->failure, tile->row_starts[loader->failed_row], loader->failed_column);
    if (tile->problem_at && (tile->is_problem_fatal || !may_skip_row(loader)))
        fail_at(loader, &tile->problem, tile->problem_at, NULL);
    loader->rows += tile->rows;
    loader->earlier_rows += tile->rows + !!tile->problem_at;
    return true;
}

/* Takes slots from `*slot` on, more than one for a tuple that was taken apart. */
static const Vector *assemble(const Loader *loader, Arena *arena, const Type *type, u32 *slot)
{
    Builder *values = &loader->slots[*slot]->values;
    if (values->type == type) {
        ++*slot;
        return builder_finish(values);
    }
    Vector *tuple = vector_new(arena, type, loader->rows);
    tuple->nulls = type->nullable ? loader->slots[*slot]->tuple_nulls : NULL;
    for (u32 i = 0; i < type->child_count; i++)
        tuple->children[i] = assemble(loader, arena, type->children[i], slot);
    return tuple;
}

/* A tuple that was taken apart is left out only where all of its parts are. */
static const Vector *finish_gaps(const Loader *loader, Arena *arena, u32 field)
{
    u32 first = loader->first_slots[field];
    u8 *gaps = loader->slots[first]->gaps;
    for (u32 slot = first + 1; slot < loader->first_slots[field + 1]; slot++) {
        for (u32 row = 0; row < loader->rows; row++)
            gaps[row] &= loader->slots[slot]->gaps[row];
    }
    const u8 *nulls = loader->slots[first]->tuple_nulls;
    for (u32 row = 0; nulls && row < loader->rows; row++)
        gaps[row] &= !nulls[row];
    if (!loader->context->settings->input_format_defaults_for_omitted_fields)
        memset(gaps, 0, loader->rows);
    return vector_over(arena, type_of(TYPE_UINT8), gaps, NULL, loader->rows);
}

static const Vector *finish_column(const Loader *loader, Arena *arena, u32 position)
{
    Fields fields = loader->request->fields;
    if (position < fields.count)
        return assemble(loader, arena, fields.items[position].type, &(u32){ loader->first_slots[position] });
    if (position >= FORMAT_GAPS(fields, 0))
        return finish_gaps(loader, arena, position - FORMAT_GAPS(fields, 0));
    return input_file_column(arena, loader->piece->file, position - fields.count, loader->rows);
}

bool loader_next(Loader *loader, Arena *arena, Block *block)
{
    Tile *tile = loader->tile;
    const Piece *piece = loader->piece;
    if (!next_tile(loader))
        return false;
    /* The first tile tells how long rows are. */
    size_t row_size = tile->rows && tile->at > tile->row_starts[0] ? (tile->at - tile->row_starts[0]) / tile->rows : 0;
    u32 most_rows = MIN(BLOCK_ROWS, piece->text.size + 1) + tile->capacity;
    u32 expected = MIN(most_rows, tile->rows + (tile->end - tile->at) / MAX(row_size, 1) * 9 / 8);
    for (u32 i = 0; i < piece->shape->slots.count; i++) {
        Column *column = loader->slots[i];
        if (column) {
            column->values = builder_start(arena, column->field->type, expected);
            column->gaps = column->tells_gaps ? ARENA_ZEROED(arena, u8, most_rows) : NULL;
            column->tuple_nulls = starts_nullable_tuple(tile, column) ? ARENA_ZEROED(arena, u8, most_rows) : NULL;
        }
    }
    loader->is_good = ARENA_ARRAY(arena, u8, most_rows);
    loader->rows = loader->good_rows = 0;
    do {
        if (!load_tile(loader))
            return false;
    } while (loader->rows + tile->capacity <= BLOCK_ROWS && next_tile(loader));

    const ScanRequest *scan = loader->request->scan;
    *block = block_new(arena, scan->column_count, loader->rows);
    for (u32 i = 0; i < block->count; i++)
        block->columns[i] = finish_column(loader, arena, scan->columns[i].position);
    if (loader->good_rows < loader->rows) {
        u32 *good = ARENA_ARRAY(arena, u32, loader->rows + SELECTION_SLACK);
        *block = block_gather(arena, block, good, select_nonzero(good, loader->is_good, loader->rows));
    }
    return true;
}
