/* Infers the structure of text. A type must hold every value, however late it comes, so all of a long input is gone
 * through: now, or by the scan of a SELECT that can start again. Malformed rows are left for the reader to report. */
#include "sql/analysis/analyze.h"
#include "sql/formats/input.h"
#include "sql/formats/read/guesswork.h"
#include "sql/host.h"

/* A request cannot be read twice, so only this much of it is held and looked at. */
#define REQUEST_SAMPLE_BYTES (8 * MIB)

/* The columns of a file that gives them by position, with String for types that it does not name. */
static Fields name_columns(Context *context, const Shape *shape)
{
    Fields fields = { 0 };
    for (u32 i = 0; i < MAX(shape->width, shape->header.count); i++) {
        Field field =
            shape->header.count ? shape->header.items[i] : (Field){ i, str_format(context->shared, "c%u", i + 1) };
        field.type = field.type ? field.type : type_of(TYPE_STRING);
        LIST_ADD(context->shared, &fields, field);
    }
    return fields;
}

/* Their names come from the keys, and their types are not known. */
static Fields add_keys(Context *context, Fields fields, const Guess *row)
{
    for (u32 i = fields.count; i < row->fields.count; i++)
        LIST_ADD(context->shared, &fields, (Field){ i, row->fields.items[i]->name, type_of(TYPE_STRING) });
    return fields;
}

/* Returns whether `row` is only a guess from the first piece. */
static bool guess_input(Context *context, Structure *structure, u32 first_file, Guess *row)
{
    const Settings *settings = context->settings;
    if (settings->input_format_max_rows_to_read_for_schema_inference ||
        settings->input_format_max_bytes_to_read_for_schema_inference) {
        survey_sample(context, structure, row);
        return false;
    }
    bool is_whole = survey_first_piece(context, structure, first_file, row);
    structure->fields = add_keys(context, structure->fields, row);
    if (is_whole)
        return false;
    if (structure->fields.count && guesswork_is_allowed(context, structure))
        return true;
    survey_all(context, structure, row);
    return false;
}

static void rename_columns(Context *context, Fields fields)
{
    Str names = str_copy(context->shared, str_of(context->settings->column_names_for_schema_inference));
    u32 count = 0;
    for (; names.size; count++) {
        Str name = str_copy(context->shared, bytes_trim(str_take_until(&names, ',')));
        if (count < fields.count)
            fields.items[count].name = name;
    }
    if (count && count != fields.count)
        fail(CANNOT_EXTRACT_TABLE_STRUCTURE,
             "column_names_for_schema_inference has %u names, but the data has %u columns", count, fields.count);
}

static void apply_hints(Context *context, Fields fields)
{
    Str text = str_of(context->settings->schema_inference_hints);
    Fields hints = text.size ? structure_parse(context->shared, str_copy(context->shared, text)) : (Fields){ 0 };
    FOR_EACH (hint, hints) {
        FOR_EACH (field, fields)
            field->type = str_equal(field->name, hint->name) ? hint->type : field->type;
    }
}

/* Whether every row is well formed. Notes whether a field on one line has quotes around it and doubled ones within. */
static bool splits_well(Context *context, Arena *arena, const Piece *piece, const Syntax *syntax,
                        bool *has_doubled_quotes)
{
    Tile *tile = shape_tile(context, arena, piece->shape, piece->text);
    while (tile_next(tile, syntax) && !tile->problem_at) {
        for (u32 i = 0; i < tile->rows * tile->width; i++) {
            Str cell = tile->cells[i];
            Str text = cell;
            CellKind kind = cell_decode(tile, 0, NULL, &text);
            if (kind == CELL_BROKEN)
                return false;
            *has_doubled_quotes |= kind == CELL_QUOTED && bytes_contain(text, '"') && !bytes_contain(text, '\n');
        }
    }
    return !tile->problem_at;
}

/* Spreadsheets put tabs between fields, and quote them as CSV does. */
static bool has_csv_quotes(Context *context, Arena *arena, const Piece *piece)
{
    bool has_doubled_quotes = false;
    if (!bytes_contain(piece->text, '"') || bytes_contain(piece->text, '\\') ||
        !splits_well(context, arena, piece, &csv_syntax, &has_doubled_quotes))
        return false;
    Shape plain = *piece->shape;
    plain.dialect.style = TEXT_PLAIN;
    return has_doubled_quotes || !splits_well(context, arena, &(Piece){ piece->text, .shape = &plain },
                                              &tab_separated_syntax, &has_doubled_quotes);
}

bool text_is_misnamed_csv(Context *context, const Input *input)
{
    Structure structure = { format_find(context, STR("CSV"))->data, input, .is_inferred = true };
    Arena *arena = arena_child(context->arena);
    Piece piece = pieces_peek(context, arena, &structure, 0);
    const Shape *shape = piece.shape;
    bool is_csv = shape->header.count > 1 &&
                  (shape->ignores_quotes || !bytes_contain(piece.text, '\t') || has_csv_quotes(context, arena, &piece));
    arena_destroy(arena);
    return is_csv;
}

Fields text_infer(Context *context, const Format *format, Input *input)
{
    Arena *shared = context->shared;
    input_extend_head(context, input, REQUEST_SAMPLE_BYTES);
    Input *sample = arena_copy(shared, input, sizeof *input);
    sample->streams = false;
    const char *line_end = input->streams ? memrchr(input->head.data, '\n', input->head.size) : NULL;
    if (line_end)
        sample->head.size = line_end - input->head.data;

    Structure structure = { format->data, sample, .is_inferred = true };
    bool has_keys = structure.format->syntax->has_keys;
    Arena *arena = arena_child(context->arena);
    u32 first_file = 0;
    const Shape *shape = pieces_peek(context, arena, &structure, 0).shape;
    for (; !has_keys && !shape->width && first_file + 1 < input->file_count; arena_reset(arena))
        shape = pieces_peek(context, arena, &structure, ++first_file).shape;
    structure.fields = name_columns(context, shape);
    arena_destroy(arena);

    Guess row = { 0 };
    bool has_types = shape->header.count && shape->header.items[0].type;
    bool is_guess = !has_types && guess_input(context, &structure, first_file, &row);
    Fields fields = add_keys(context, structure.fields, &row);
    if (!fields.count)
        fail(CANNOT_EXTRACT_TABLE_STRUCTURE,
             "Cannot infer a structure: the data holds no values as %s. Give the structure", format->name);

    u32 *flags = ARENA_ZEROED(shared, u32, fields.count);
    if (is_guess)
        guesswork_add(context, sample, flags, &row);
    if (!has_types)
        survey_conclude(context, shared, &row, fields, flags);
    if (!has_keys && !shape->header.count)
        rename_columns(context, fields);
    if (!has_types)
        apply_hints(context, fields);
    input->inferred_flags = flags;
    return fields;
}
