#include "sql/formats/read/survey.h"

#include "sql/exec/program.h"

typedef struct {
    Source source;
    Pieces pieces;
    Survey survey;
} SurveySource;

typedef struct {
    Context *context;
    const Structure *structure;
    Findings *findings;
    u64 rows_left;
    u64 bytes_left;
    Pieces *pieces;
    Error problem; /* the first, with its place */
} Surveyor;

static void meet_key(Stranger *stranger, const Tile *tile, Str key, Str cell)
{
    Findings *findings = (Findings *)((char *)stranger - offsetof(Findings, stranger));
    Guess *guess = guess_key(&findings->guesser, &findings->row, key, &findings->next_key);
    findings->next_key++;
    guess_cell(&findings->guesser, guess, tile, 0, cell);
}

Findings *survey_join(Context *context, Survey *survey)
{
    const Structure *structure = &survey->structure;
    const Syntax *syntax = structure->format->syntax;
    Guesser guesser = { context->shared, .settings = context->settings,
                        .knows_locales = syntax->is_delimited && structure->input->file_count };
    Findings *findings = ARENA_NEW(context->shared, Findings, .stranger = { meet_key }, guesser);
    for (u32 i = 0; i < structure->fields.count; i++)
        guess_field(&guesser, &findings->row, i)->name =
            syntax->has_keys ? structure->fields.items[i].name : (Str){ 0 };
    links_add(&survey->findings, &findings->link);
    return findings;
}

void findings_attach(Findings *findings, Tile *tile)
{
    findings->guesser.scratch = tile->arena;
    tile->stranger = &findings->stranger;
}

void findings_add_tile(Findings *findings, const Shape *shape, const Tile *tile)
{
    findings->guesser.ignores_quotes = shape->ignores_quotes;
    for (u32 i = 0; i < shape->slots.count; i++) {
        if (shape->cells[i] != NO_CELL)
            guess_column(&findings->guesser, findings->row.fields.items[shape->slots.items[i].id], tile,
                         shape->cells[i]);
    }
}

void survey_merge(Context *context, Arena *arena, const Survey *survey, Guess *row)
{
    Guesser guesser = { arena, .settings = context->settings };
    for (const Link *link = survey->findings; link; link = link->next)
        guess_merge(&guesser, row, &((const Findings *)link)->row);
}

static bool take_piece(void *state, Pipe *pipe, const Piece *piece)
{
    Surveyor *surveyor = state;
    Arena *arena = arena_child(surveyor->context->arena);
    Tile *tile = shape_tile(surveyor->context, arena, piece->shape, piece->text);
    findings_attach(surveyor->findings, tile);
    u32 capacity = tile->capacity;
    for (const char *start = tile->at; surveyor->rows_left && surveyor->bytes_left; start = tile->at) {
        tile->capacity = surveyor->bytes_left < piece->text.size ? 1 : MIN(capacity, surveyor->rows_left);
        if (!tile_next(tile, surveyor->structure->format->syntax))
            break;
        if (tile->problem_at && !surveyor->problem.code)
            error_set(&surveyor->problem, CANNOT_EXTRACT_TABLE_STRUCTURE,
                      "Cannot infer a structure. Line %lu of %s: %s", piece_line(piece, tile->problem_at), piece->name,
                      tile->problem.message);
        findings_add_tile(surveyor->findings, piece->shape, tile);
        surveyor->rows_left -= tile->rows;
        surveyor->bytes_left -= MIN(surveyor->bytes_left, (u64)(tile->at - start));
    }
    arena_destroy(arena);
    return surveyor->rows_left && surveyor->bytes_left;
}

static Surveyor start_surveyor(Context *context, Survey *survey)
{
    return (Surveyor){ context, &survey->structure, survey_join(context, survey), UINT64_MAX, UINT64_MAX };
}

bool survey_first_piece(Context *context, const Structure *structure, u32 file, Guess *row)
{
    Survey survey = { *structure };
    Surveyor surveyor = start_surveyor(context, &survey);
    Arena *arena = arena_child(context->arena);
    Piece piece = pieces_peek(context, arena, structure, file);
    take_piece(&surveyor, NULL, &piece);
    arena_destroy(arena);
    survey_merge(context, context->shared, &survey, row);
    if (!row->fields.count && surveyor.problem.code)
        fail_with(&surveyor.problem);
    return piece.is_last && file + 1 >= structure->input->file_count;
}

void survey_sample(Context *context, const Structure *structure, Guess *row)
{
    u64 rows = context->settings->input_format_max_rows_to_read_for_schema_inference;
    u64 bytes = context->settings->input_format_max_bytes_to_read_for_schema_inference;
    Survey survey = { *structure };
    Surveyor surveyor = start_surveyor(context, &survey);
    surveyor.rows_left = rows ? rows : UINT64_MAX;
    surveyor.bytes_left = bytes ? bytes : UINT64_MAX;
    pieces_walk(context, structure, take_piece, &surveyor);
    survey_merge(context, context->shared, &survey, row);
}

static void *open_surveyor(Context *context, Source *base)
{
    SurveySource *source = (SurveySource *)base;
    Surveyor surveyor = start_surveyor(context, &source->survey);
    surveyor.pieces = &source->pieces;
    return arena_copy(context->arena, &surveyor, sizeof surveyor);
}

static bool read_task(void *state, u64 task, Pipe *pipe)
{
    Surveyor *surveyor = state;
    return pieces_read(surveyor->context, surveyor->pieces, task, pipe, take_piece, surveyor);
}

void survey_all(Context *context, const Structure *structure, Guess *row)
{
    SurveySource *source = ARENA_NEW(context->shared, SurveySource, { NULL, open_surveyor, read_task, TASKS_UNKNOWN },
                                     { *structure }, { *structure });
    program_run_pipeline(context, &source->source, 0, ARENA_NEW(context->shared, Sink));
    u32 early = row->fields.count;
    survey_merge(context, context->shared, &source->survey, row);
    /* Which executor met a late key first is chance. */
    if (structure->format->syntax->has_keys && row->fields.count > early)
        guess_sort(row->fields.items + early, row->fields.count - early);
}

void survey_conclude(Context *context, Arena *arena, Guess *row, Fields fields, u32 *flags)
{
    guess_share_decimal_comma(row);
    for (u32 i = 0; i < fields.count; i++) {
        const Guess *guess = i < row->fields.count ? row->fields.items[i] : NULL;
        fields.items[i].type = guess_type(arena, context->settings, guess);
        flags[i] = guess ? guess_flags(guess) : 0;
    }
}
