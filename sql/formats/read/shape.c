#include "sql/formats/read/shape.h"

#include "sql/formats/read/guess.h"
#include "sql/formats/read/sample.h"

/* How many rows are searched for a column's way with dates and numbers, unless they leave that open. */
#define SAMPLE_ROWS 2000

static const char *list_names(Arena *arena, Fields fields)
{
    Buffer out = { arena };
    for (u32 i = 0; i < MIN(fields.count, 8); i++)
        buffer_printf(&out, "%s%s", i ? ", " : "", text_excerpt(arena, fields.items[i].name).data);
    buffer_add_text(&out, fields.count > 8 ? ", ..." : "");
    return buffer_finish(&out).data;
}

static void check_types(const Sample *sample, const Shape *shape, bool by_name)
{
    const Settings *settings = sample->context->settings;
    Arena *arena = sample->arena;
    bool is_checked = shape->dialect.is_document ? settings->input_format_json_validate_types_from_metadata
                                                 : settings->input_format_with_types_use_header;
    FOR_EACH (name, shape->header) {
        const Field *slot = by_name || sample->syntax->has_keys ? field_nearly_named(shape->slots, name->name) : NULL;
        if (is_checked && slot && name->type && str_equal(slot->name, name->name) &&
            !type_equal(name->type, slot->type) &&
            !(type_can_be_nullable(name->type) && type_equal(type_nullable(arena, name->type), slot->type)))
            fail(INCORRECT_DATA, "The header of %s gives %s the type %s, but the column is %s", sample->name,
                 text_excerpt(arena, name->name).data, type_name(arena, name->type), type_name(arena, slot->type));
    }
}

static void match_names(const Sample *sample, Shape *shape)
{
    Arena *arena = sample->arena;
    bool has_match = false;
    FOR_EACH (name, shape->header) {
        const Field *slot = field_nearly_named(shape->slots, name->name);
        if (slot && !str_equal(slot->name, name->name) &&
            str_equal(field_nearly_named(shape->header, slot->name)->name, slot->name))
            slot = NULL;
        if (!slot && !sample->context->settings->input_format_skip_unknown_fields)
            fail(INCORRECT_DATA, "No column is named %s, as in the header of %s", text_excerpt(arena, name->name).data,
                 sample->name);
        if (!slot)
            continue;
        u32 *cell = &shape->cells[slot - shape->slots.items];
        if (*cell != NO_CELL)
            fail(INCORRECT_DATA, "The header of %s names %s twice", sample->name, text_excerpt(arena, name->name).data);
        *cell = name->id;
        has_match = true;
    }
    if (!has_match)
        fail(INCORRECT_DATA,
             "The header of %s (%s) names none of the columns (%s). To match them by position, set "
             "input_format_with_names_use_header = 0",
             sample->name, list_names(arena, shape->header), list_names(arena, shape->slots));
}

/* Passes over the slots of a value that has been taken apart, from `*slot` on. */
static void measure_tuples(const Shape *shape, const Type *type, u32 *slot, u32 *widths)
{
    u32 first = *slot;
    if (shape->slots.items[first].type == type) {
        ++*slot;
        return;
    }
    for (u32 i = 0; i < type->child_count; i++)
        measure_tuples(shape, type->children[i], slot, widths);
    bool is_in_order = shape->cells[first] != NO_CELL;
    for (u32 i = first; i < *slot; i++)
        is_in_order = is_in_order && shape->cells[i] == shape->cells[first] + (i - first);
    if (type->nullable && is_in_order)
        widths[shape->cells[first]] = *slot - first;
}

static const u32 *tuple_widths_of(Arena *arena, const Shape *shape, Fields fields)
{
    u32 *widths = ARENA_ZEROED(arena, u32, shape->width);
    u32 slot = 0;
    FOR_EACH (field, fields)
        measure_tuples(shape, field->type, &slot, widths);
    return widths;
}

static bool has_nullable_tuple(Fields fields)
{
    bool has = false;
    FOR_EACH (field, fields)
        has = has || (field->type->id == TYPE_TUPLE && type_holds_nullable_tuple(field->type));
    return has;
}

static void assign_cells(const Sample *sample, Shape *shape)
{
    Arena *shared = sample->context->shared;
    const Structure *structure = sample->structure;
    const Settings *settings = sample->context->settings;
    shape->slots = structure->fields;
    bool takes_tuples_apart =
        shape->dialect.style == TEXT_CSV && settings->input_format_csv_deserialize_separate_columns_into_tuple;
    bool may_be_short = takes_tuples_apart && !structure->is_inferred && has_nullable_tuple(structure->fields);
    if (takes_tuples_apart) {
        Fields leaves = csv_flatten_fields(shared, structure->fields);
        if (shape->width == leaves.count || shape->width != structure->fields.count ||
            (may_be_short && !shape->header.count))
            shape->slots = leaves;
    }
    bool by_name = shape->header.count && !sample->syntax->has_keys &&
                   (settings->input_format_with_names_use_header || shape->dialect.styles);
    shape->cells = ARENA_ARRAY(shared, u32, shape->slots.count);
    shape->flags = ARENA_ZEROED(shared, u32, shape->slots.count);
    for (u32 i = 0; i < shape->slots.count; i++)
        shape->cells[i] = by_name ? NO_CELL : i;
    check_types(sample, shape, by_name);
    if (by_name)
        match_names(sample, shape);
    else
        shape->width = shape->slots.count;
    if (may_be_short)
        shape->dialect.tuple_widths = tuple_widths_of(shared, shape, structure->fields);
}

Tile *shape_tile(Context *context, Arena *arena, const Shape *shape, Str rows)
{
    Tile *tile = tile_create(arena, context->settings, &shape->dialect, rows, shape->width, 0);
    tile->keys = shape->slots.items;
    return tile;
}

static bool has_conventions(const Type *type)
{
    return type_is_number(type) || type->id == TYPE_DECIMAL || type_is_date(type) || type_is_datetime(type);
}

/* Day and month order and the decimal mark are settled once for each column, by its first values. */
static void settle_conventions(const Sample *sample, Shape *shape)
{
    Guesser guesser = { sample->arena, sample->arena, &default_settings, .knows_locales = true,
                        .ignores_quotes = true };
    Guess row = { 0 };
    Tile *tile = shape_tile(sample->context, sample->arena, shape, sample->text);
    bool is_open = false;
    for (u64 rows = 0; (is_open || rows < SAMPLE_ROWS) && tile_next(tile, sample->syntax); rows += tile->rows + 1) {
        is_open = false;
        for (u32 i = 0; i < shape->slots.count; i++) {
            Guess *guess = guess_field(&guesser, &row, i);
            if (shape->cells[i] != NO_CELL && has_conventions(shape->slots.items[i].type))
                guess_column(&guesser, guess, tile, shape->cells[i]);
            is_open |= guess_is_unsettled(guess);
        }
    }
    guess_share_decimal_comma(&row);
    for (u32 i = 0; i < row.fields.count; i++)
        shape->flags[i] = guess_flags(row.fields.items[i]);
}

static void choose_flags(const Sample *sample, Shape *shape)
{
    const Settings *settings = sample->context->settings;
    const u32 *inferred = sample->structure->input->inferred_flags;
    bool may_differ = false;
    FOR_EACH (slot, shape->slots)
        may_differ |= has_conventions(slot->type);
    if (may_differ && !sample->structure->is_inferred && !sample->syntax->has_expressions)
        settle_conventions(sample, shape);
    for (u32 i = 0; i < shape->slots.count; i++) {
        if (inferred)
            shape->flags[i] = inferred[shape->slots.items[i].id];
        if (shape->dialect.style == TEXT_CSV
                ? settings->input_format_csv_enum_as_number
                : !style_is_literal(shape->dialect.style) && settings->input_format_tsv_enum_as_number)
            shape->flags[i] |= TEXT_ENUM_AS_NUMBER;
        if (settings->date_time_input_format[0])
            shape->flags[i] &= ~(TEXT_BEST_EFFORT | TEXT_MONTH_FIRST);
    }
}

const Shape *shape_find(Context *context, const Structure *structure, const char *name, Str text, bool is_whole,
                        size_t *skipped)
{
    const TextFormat *format = structure->format;
    Sample sample = { context,
                      arena_child(context->arena),
                      structure,
                      format->syntax,
                      name,
                      .dialect = { format->style, .newline = '\n', .has_strings = format->has_strings,
                                   .is_file = structure->input->file_count },
                      .text = text };
    Shape *shape = ARENA_NEW(context->shared, Shape);
    if (str_starts_with(text, STR("\xef\xbb\xbf")) && !sample.syntax->has_no_mark)
        sample.text = str_slice(text, 3, text.size - 3);
    Opening opening = {
        context, sample.arena, format, structure->fields, sample.text, &sample.dialect, &shape->header
    };
    if (sample.syntax->open)
        sample.syntax->open(&opening);
    sample.text = opening.text;
    shape->width = shape->header.count;
    size_t size;
    bool has_rows = !sample.syntax->is_delimited || sample_find_dialect(&sample, is_whole);
    if (!is_whole && !(has_rows && sample.syntax->cut(&sample.dialect, sample.text, false, &size))) {
        arena_destroy(sample.arena);
        return NULL;
    }
    if (!is_whole || (sample.dialect.pattern && sample.syntax->cut(&sample.dialect, sample.text, true, &size)))
        sample.text.size = size;
    shape->dialect = sample.dialect;
    bool is_given_as_is = structure->fields.count && !sample.syntax->is_delimited && !sample.dialect.may_have_header &&
                          format->header == HEADER_NONE;
    if (!sample.syntax->has_keys && !shape->header.count && !is_given_as_is)
        sample_find_header(&sample, shape);
    if (structure->fields.count) {
        assign_cells(&sample, shape);
        choose_flags(&sample, shape);
    }
    *skipped = sample.text.data - text.data;
    arena_destroy(sample.arena);
    return shape;
}
