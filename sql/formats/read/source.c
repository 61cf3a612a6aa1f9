/* The source of every format made of text. */
#include "sql/formats/read/guesswork.h"
#include "sql/formats/read/loader.h"

typedef struct {
    Source source;
    ReadRequest request;
    Pieces pieces;
    _Atomic u64 errors;
    Proof *proof;       /* if the structure is only a guess */
    LIST(Block) blocks; /* if the planner has read them */
} TextSource;

typedef struct {
    Context *context;
    TextSource *source;
    Arena *piece_arena;
    Findings *findings;
} TextScan;

static Loader *start_loader(Context *context, Arena *arena, TextSource *source, const Piece *piece, Pipe *pipe)
{
    return loader_create(context, arena, &source->request, source->pieces.structure.format->syntax, piece,
                         &source->errors, pipe);
}

static bool push_piece(void *state, Pipe *pipe, const Piece *piece)
{
    TextScan *scan = state;
    arena_reset(scan->piece_arena);
    Loader *loader = start_loader(scan->context, scan->piece_arena, scan->source, piece, pipe);
    if (scan->findings)
        loader_check_guess(loader, scan->findings);
    for (Block block; loader_next(loader, pipe_arena(pipe), &block);) {
        if (!pipe_push(pipe, &block)) {
            proof_give_up(scan->source->proof);
            return false;
        }
    }
    if (scan->findings && scan->findings->is_wrong)
        guesswork_reject(scan->context);
    return !scan->findings || !guesswork_is_rejected(scan->context);
}

static bool read_task(void *state, u64 task, Pipe *pipe)
{
    TextScan *scan = state;
    TextSource *source = scan->source;
    if (source->proof && guesswork_is_rejected(scan->context)) {
        pieces_pass(scan->context, &source->pieces, task);
        return false;
    }
    proof_begin_task(source->proof);
    bool has_read = pieces_read(scan->context, &source->pieces, task, pipe, push_piece, scan);
    proof_end_task(source->proof, has_read);
    return has_read;
}

static bool push_block(void *state, u64 task, Pipe *pipe)
{
    return pipe_push(pipe, &((TextScan *)state)->source->blocks.items[task]);
}

static void *open_scan(Context *context, Source *base)
{
    TextSource *source = (TextSource *)base;
    return ARENA_NEW(context->arena, TextScan, context, source, arena_child(context->arena),
                     source->proof ? survey_join(context, &source->proof->survey) : NULL);
}

/* Whether it may hold a subquery or a call. */
static bool may_need_catalog(Str text)
{
    Str word = STR("select");
    for (size_t i = 0; i + 1 < text.size; i++) {
        char byte = text.data[i];
        if (text.data[i + 1] == '(' && (byte_is_letter(byte) || byte_is_digit(byte) || byte == '_' || byte == '`'))
            return true;
        if ((byte | 0x20) == word.data[0] &&
            str_equal_ignoring_case(str_slice(text, i, MIN(word.size, text.size - i)), word))
            return true;
    }
    return false;
}

/* Only the planner can run a subquery, or look up a SQL function. */
static void read_in_planner(Context *context, TextSource *source)
{
    Arena *shared = context->shared;
    Piece piece = pieces_peek(context, shared, &source->pieces.structure, 0);
    if (!piece.is_last)
        return;
    Loader *loader = start_loader(context, shared, source, &piece, NULL);
    for (Block block; loader_next(loader, shared, &block);)
        LIST_ADD(shared, &source->blocks, block);
    source->source.read = push_block;
    source->source.task_count = source->blocks.count;
}

Source *text_source(Context *context, const Format *format, const ReadRequest *request)
{
    const Input *input = request->input;
    Structure structure = { format->data, input, request->fields, .is_inferred = input->inferred_flags };
    TextSource *source =
        ARENA_NEW(context->shared, TextSource, { NULL, open_scan, read_task, TASKS_UNKNOWN }, *request, { structure });
    source->request.scan = arena_copy(context->shared, request->scan, sizeof *request->scan);
    source->proof = guesswork_proof(context, &structure);
    if (structure.format->syntax->has_expressions && !input->streams && may_need_catalog(input->head))
        read_in_planner(context, source);
    return &source->source;
}
