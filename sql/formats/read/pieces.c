#include "sql/formats/read/pieces.h"

#include "sql/formats/input.h"
#include "sql/formats/value/bytes.h"
#include "sql/outside/web/feed.h"

#define PIECE_BYTES MIB
#define LONGEST_ROW_BYTES (256 * MIB)

/* One process's way to the bytes of a place. */
typedef struct {
    ByteReader *raw;
    ByteReader *decoded;
    Context *context;
    const Structure *structure;
    Place *place;
} PlaceReader;

static PlaceReader *resume(Context *context, Arena *arena, Arena *home, const Structure *structure, Place *place)
{
    ByteReader *raw = stream_reader(context, arena, structure->input, place->file, &place->position);
    return ARENA_NEW(arena, PlaceReader, raw, decompressor_reader(arena, place->decompressor, home, raw), context,
                     structure, place);
}

static void keep_rest(Arena *arena, Place *place, Str rest)
{
    if (rest.size > place->rest_capacity) {
        place->rest_capacity = 2 * rest.size;
        place->rest.data = arena_alloc(arena, place->rest_capacity);
    }
    if (rest.size)
        memcpy((char *)place->rest.data, rest.data, rest.size);
    place->rest.size = rest.size;
}

/* Where the first bytes can tell, they count for more than a file's name. */
static Compression stated_compression(const Input *input, const InputFile *file, bool reads_marks)
{
    Compression named = input_compression(input, file);
    /* Nor has xz a mark in its older form, .lzma. */
    bool may_lack_mark = named == COMPRESSION_BROTLI || named == COMPRESSION_DEFLATE || named == COMPRESSION_XZ;
    return input->compression.size || !reads_marks || may_lack_mark ? named : COMPRESSION_NONE;
}

/* A decompressor lives in `home`. */
static PlaceReader *open_place(Context *context, Arena *arena, Arena *home, const Structure *structure, Place *place,
                               u32 position, Feed *feed)
{
    const InputFile *file = structure->input->file_count ? &structure->input->files[position] : NULL;
    const char *name = file ? str_format(context->shared, "file '%.*s'", STR_ARG(file->path)).data : "the data";
    *place = (Place){
        file, name, .position.feed = feed, .line = 1, .rest = place->rest, .rest_capacity = place->rest_capacity
    };
    PlaceReader *reader = resume(context, arena, home, structure, place);
    Str start = STR("");
    bool reads_marks = !structure->format->syntax->has_no_mark && !str_is_one_of(structure->input->compression, "none");
    Compression stated = stated_compression(structure->input, file, reads_marks);
    if (reads_marks)
        place->decompressor = decompressor_detect(home, reader->raw, stated, name, &start);
    else if (stated != COMPRESSION_NONE)
        place->decompressor = decompressor_create(home, stated, name, start, NULL);
    reader->decoded = decompressor_reader(arena, place->decompressor, home, reader->raw);
    keep_rest(context->shared, place, start);
    return reader;
}

KERNEL u64 count_bytes(Str text, char byte)
{
    /* Counting in bytes keeps the loop 32 wide, and this many cannot overflow them. */
    enum { LANES = 32, STRETCH = 255 * LANES };
    u64 count = 0;
    size_t at = 0;
    for (; at + STRETCH <= text.size; at += STRETCH) {
        u8 found[LANES] = { 0 };
#pragma GCC unroll 5
        for (size_t i = 0; i < STRETCH; i += LANES) {
            for (size_t lane = 0; lane < LANES; lane++)
                found[lane] += text.data[at + i + lane] == byte;
        }
        for (size_t lane = 0; lane < LANES; lane++)
            count += found[lane];
    }
    for (; at < text.size; at++)
        count += text.data[at] == byte;
    return count;
}

u64 piece_line(const Piece *piece, const char *at)
{
    return piece->line + count_bytes(str_between(piece->text.data, at), piece->shape->dialect.newline);
}

/* Enough to see the end of the input, or SIZE_MAX if its size is not known. */
static size_t size_to_end(const PlaceReader *reader)
{
    const Place *place = reader->place;
    const Input *input = reader->structure->input;
    if (reader->decoded != reader->raw || (!place->file && input->streams))
        return SIZE_MAX;
    return (place->file ? place->file->size : input->head.size) - place->position.offset + 1;
}

/* When the `held` bytes have no whole piece. Each growth copies them, and has them searched again. */
static size_t next_read_size(const PlaceReader *reader, size_t held)
{
    size_t left = size_to_end(reader);
    return reader->structure->format->syntax->is_held_whole && left < LONGEST_ROW_BYTES ? left : MAX(held, PIECE_BYTES);
}

static Piece next_piece(PlaceReader *reader, Arena *arena)
{
    Context *context = reader->context;
    Place *place = reader->place;
    size_t more = MIN(size_to_end(reader), PIECE_BYTES);
    Buffer buffer = { arena };
    buffer_reserve(&buffer, place->rest.size + more);
    buffer_add_str(&buffer, place->rest);
    for (size_t skipped = 0;; more = next_read_size(reader, buffer.size)) {
        context_check(context);
        size_t filled = byte_reader_fill(reader->decoded, buffer_reserve(&buffer, more), more);
        buffer.size += filled;
        bool is_last = filled < more;
        if (!place->shape) {
            place->shape =
                shape_find(context, reader->structure, place->name, buffer_finish(&buffer), is_last, &skipped);
            if (place->shape)
                place->line += count_bytes((Str){ buffer.data, skipped }, place->shape->dialect.newline);
        }
        Str text = { buffer.data + skipped, buffer.size - skipped };
        size_t size;
        if (place->shape && reader->structure->format->syntax->cut(&place->shape->dialect, text, is_last, &size)) {
            Piece piece = {
                str_slice(text, 0, size), place->line, .file = place->file, place->name, place->shape, is_last
            };
            piece.newlines = count_bytes(piece.text, place->shape->dialect.newline);
            place->line += piece.newlines;
            keep_rest(context->shared, place, str_slice(text, size, is_last ? 0 : text.size - size));
            return piece;
        }
        if (is_last)
            fail(CANNOT_READ_ALL_DATA, "The rows of %s are cut short, or something other than rows lies among them",
                 place->name);
        if (buffer.size >= LONGEST_ROW_BYTES)
            fail(INCORRECT_DATA,
                 "The row at line %lu of %s is longer than %zu MiB. Perhaps a quote or bracket never closes",
                 place->line, place->name, LONGEST_ROW_BYTES / MIB);
    }
}

Piece pieces_peek(Context *context, Arena *arena, const Structure *structure, u32 position)
{
    return next_piece(open_place(context, arena, arena, structure, ARENA_NEW(arena, Place), position, NULL), arena);
}

void pieces_walk(Context *context, const Structure *structure, PieceTaker *take, void *state)
{
    bool wants_more = true;
    for (u32 position = 0; wants_more && position < MAX(structure->input->file_count, 1); position++) {
        Arena *arena = arena_child(context->arena);
        PlaceReader *reader = open_place(context, arena, arena, structure, ARENA_NEW(arena, Place), position, NULL);
        Piece piece = { 0 };
        for (Arena *text = arena_child(arena); wants_more && !piece.is_last; arena_reset(text)) {
            piece = next_piece(reader, text);
            wants_more = take(state, NULL, &piece);
        }
        arena_destroy(arena);
    }
}

static void pass_turn(Context *context, Pieces *pieces, Pipe *pipe)
{
    bool has_more = pieces->is_open || pieces->files_opened < pieces->structure.input->file_count;
    turn_pass(context, &pieces->turn);
    if (has_more)
        pipe_expect_more(pipe);
}

static void take_alone(Pieces *pieces, PlaceReader *reader, Arena *arena, Pipe *pipe, PieceTaker *take, void *state)
{
    reader = resume(reader->context, arena, arena, reader->structure, arena_copy(arena, &pieces->place, sizeof(Place)));
    reader->place->position.feed = NULL;
    pieces->place = (Place){ 0 };
    pass_turn(reader->context, pieces, pipe);
    for (Arena *text = arena_child(arena);; arena_reset(text)) {
        Piece piece = next_piece(reader, text);
        if (!take(state, pipe, &piece) || piece.is_last)
            return;
    }
}

static void take_share(Pieces *pieces, PlaceReader *reader, Arena *arena, u64 task, Pipe *pipe, PieceTaker *take,
                       void *state)
{
    size_t most_bytes = stream_task_bytes(reader->context, task);
    LIST(Piece) taken = { 0 };
    size_t bytes = 0;
    u64 lines = 0;
    do {
        Piece piece = next_piece(reader, arena);
        LIST_ADD(arena, &taken, piece);
        bytes += piece.text.size;
        lines += piece.newlines;
        pieces->is_open = !piece.is_last;
    } while (pieces->is_open && lines < pipe_batch_rows(pipe) && bytes < most_bytes);
    pass_turn(reader->context, pieces, pipe);
    FOR_EACH (piece, taken) {
        if (!take(state, pipe, piece))
            return;
    }
    feed_help(reader->context, pieces->feed);
}

bool pieces_read(Context *context, Pieces *pieces, u64 task, Pipe *pipe, PieceTaker *take, void *state)
{
    const Structure *structure = &pieces->structure;
    turn_wait(context, &pieces->turn, task);
    if (!pieces->is_open && pieces->files_opened >= MAX(structure->input->file_count, 1)) {
        turn_pass(context, &pieces->turn);
        return false;
    }
    Arena *arena = arena_child(context->arena);
    bool is_shared = structure->input->file_count < context_executors(context);
    const Input *input = structure->input;
    if (!pieces->files_opened && (is_shared || !input_compression(input, input->files)))
        pieces->feed = feed_create(context, input);
    PlaceReader *reader = pieces->is_open ? resume(context, arena, context->shared, structure, &pieces->place)
                                          : open_place(context, arena, is_shared ? context->shared : arena, structure,
                                                       &pieces->place, pieces->files_opened++, pieces->feed);
    if (is_shared || !pieces->place.decompressor)
        take_share(pieces, reader, arena, task, pipe, take, state);
    else
        take_alone(pieces, reader, arena, pipe, take, state);
    arena_destroy(arena);
    return true;
}

void pieces_pass(Context *context, Pieces *pieces, u64 task)
{
    turn_wait(context, &pieces->turn, task);
    turn_pass(context, &pieces->turn);
}
