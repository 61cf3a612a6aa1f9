#include "sql/formats/binary/source.h"

#include "sql/formats/input.h"
#include "sql/formats/stream.h"
#include "sql/outside/web/feed.h"

#define READ_BYTES (512 * KIB)
#define LARGEST_SAMPLE (32 * MIB)

/* How far one file, or the request, has been read. */
typedef struct {
    const InputFile *file;
    const char *name;
    const void *header;
    Decompressor *decompressor; /* NULL if it is plain */
    StreamPosition position;
    bool has_ended;
    Buffer rest; /* the start of a block or row; its arena is that of whoever has the turn */
} Place;

typedef struct {
    Source source;
    const Format *format;
    const Cutter *cutter;
    ReadRequest request;
    Turn turn;
    u32 files_opened;
    Place place;
    size_t last_piece_bytes; /* the next is likely to be as large */
    Feed *feed;
    _Atomic u64 pushed_rows;
    _Atomic u64 pushed_bytes;
} BinarySource;

/* One process's way to the bytes of the source's place. */
typedef struct {
    Context *context;
    BinarySource *source;
    ByteReader *bytes;
} Reader;

static Reader resume(Context *context, Arena *arena, Arena *home, BinarySource *source)
{
    Place *place = &source->place;
    place->rest.arena = home;
    ByteReader *raw = stream_reader(context, arena, source->request.input, place->file, &place->position);
    return (Reader){ context, source, decompressor_reader(arena, place->decompressor, home, raw) };
}

/* What lasts from turn to turn lives in `home`. */
static void open_next(Arena *home, BinarySource *source)
{
    const Input *input = source->request.input;
    const InputFile *file = input->file_count ? &input->files[source->files_opened] : NULL;
    const char *name = file ? str_format(home, "File '%.*s'", STR_ARG(file->path)).data : "The data";
    source->files_opened++;
    source->place = (Place){ file, name, .position.feed = source->feed, .rest = source->place.rest };
    /* Binary data may start with any bytes, so they cannot say that it is compressed. */
    Compression compression = input_compression(input, file);
    if (compression != COMPRESSION_NONE)
        source->place.decompressor = decompressor_create(home, compression, name, (Str){ 0 }, NULL);
}

/* What is read again after a cut that fails stays a small part of the whole. */
static size_t read_size(const BinarySource *source, size_t held)
{
    const Input *input = source->request.input;
    size_t size = MAX(READ_BYTES, held / 8);
    bool is_all_there = !input->file_count && !input->streams && !source->place.decompressor;
    return is_all_there ? MIN(size, input->head.size - source->place.position.offset + 1) : size;
}

static bool is_enough(const BinarySource *source, const BinaryPiece *piece)
{
    bool is_sample = !source->request.scan;
    return piece->whole && (!is_sample || piece->rows >= source->cutter->sample_rows || piece->whole >= LARGEST_SAMPLE);
}

static BinaryPiece *next_piece(Reader *reader, Arena *arena)
{
    Context *context = reader->context;
    BinarySource *source = reader->source;
    Place *place = &source->place;
    BinaryPiece *piece = ARENA_NEW(arena, BinaryPiece, context, arena, source->format, &source->request, place->file,
                                   place->name, .header = place->header);
    Buffer buffer = { arena };
    buffer_reserve(&buffer, MAX(place->rest.size, source->last_piece_bytes / 8 * 9) + read_size(source, 0));
    buffer_add(&buffer, place->rest.data, place->rest.size);
    while (!is_enough(source, piece) && !place->has_ended) {
        context_check(context);
        size_t wanted = read_size(source, buffer.size);
        size_t size = byte_reader_fill(reader->bytes, buffer_reserve(&buffer, wanted), wanted);
        buffer.size += size;
        place->has_ended = size < wanted;
        piece->bytes = (Str){ buffer.data, buffer.size };
        source->cutter->cut(piece);
    }
    if (place->has_ended && piece->whole < buffer.size && source->request.scan)
        fail(CANNOT_READ_ALL_DATA, "%s ends too early for %s: its last %zu bytes are only a start", place->name,
             source->format->name, buffer.size - piece->whole);
    place->header = piece->header;
    source->last_piece_bytes = piece->whole;
    place->rest.size = 0;
    buffer_add(&place->rest, buffer.data + piece->whole, buffer.size - piece->whole);
    return piece;
}

static bool is_open(const BinarySource *source)
{
    return source->files_opened && !source->place.has_ended;
}

static bool has_more(const BinarySource *source)
{
    return is_open(source) || source->files_opened < MAX(source->request.input->file_count, 1);
}

static void pass_turn(Context *context, BinarySource *source, Pipe *pipe)
{
    bool goes_on = has_more(source);
    turn_pass(context, &source->turn);
    if (goes_on)
        pipe_expect_more(pipe);
}

static bool push_piece(BinarySource *source, BinaryPiece *piece, Pipe *pipe)
{
    bool wants_more = !piece->whole || source->cutter->push(piece, pipe);
    source->pushed_rows += piece->rows;
    source->pushed_bytes += piece->whole;
    arena_destroy(piece->arena);
    return wants_more;
}

static u64 likely_rows(const BinarySource *source, const BinaryPiece *piece)
{
    return piece->rows ? piece->rows
                       : (u64)((f64)piece->whole * (f64)source->pushed_rows / (f64)(source->pushed_bytes + 1));
}

static void take_share(Reader *reader, Arena *arena, u64 task, Pipe *pipe)
{
    BinarySource *source = reader->source;
    size_t most_bytes = stream_task_bytes(reader->context, task);
    LIST(BinaryPiece *) pieces = { 0 };
    size_t bytes = 0;
    u64 rows = 0;
    do {
        BinaryPiece *piece = next_piece(reader, arena_child(arena));
        LIST_ADD(arena, &pieces, piece);
        bytes += piece->whole;
        rows += likely_rows(source, piece);
    } while (is_open(source) && rows < pipe_batch_rows(pipe) && bytes < most_bytes);
    pass_turn(reader->context, source, pipe);
    FOR_EACH (piece, pieces)
        if (!push_piece(source, *piece, pipe))
            return;
    feed_help(reader->context, source->feed);
}

static void *open_scan(Context *context, Source *source)
{
    return ARENA_NEW(context->arena, Reader, context, (BinarySource *)source);
}

static bool read_task(void *state, u64 task, Pipe *pipe)
{
    Context *context = ((Reader *)state)->context;
    BinarySource *source = ((Reader *)state)->source;
    turn_wait(context, &source->turn, task);
    if (!has_more(source)) {
        turn_pass(context, &source->turn);
        return false;
    }
    Arena *arena = arena_child(context->arena);
    if (!is_open(source))
        open_next(context->shared, source);
    Reader reader = resume(context, arena, context->shared, source);
    take_share(&reader, arena, task, pipe);
    arena_destroy(arena);
    return true;
}

Source *binary_source(Context *context, const Format *format, const Cutter *cutter, const ReadRequest *request)
{
    BinarySource *source = ARENA_NEW(context->shared, BinarySource, { NULL, open_scan, read_task, TASKS_UNKNOWN },
                                     format, cutter, *request);
    source->request.scan = arena_copy(context->shared, request->scan, sizeof *request->scan);
    source->feed = feed_create(context, request->input);
    return &source->source;
}

typedef struct {
    Context *context;
    Arena *arena;
    BinarySource source;
    Input *input;
    Fields (*describe)(const BinaryPiece *piece);
    Fields fields;
} Inference;

static void infer(void *data)
{
    Inference *inference = data;
    BinarySource *source = &inference->source;
    Input *input = inference->input;
    if (input->streams && input_compression(input, NULL))
        fail(NOT_IMPLEMENTED, "The data is compressed, and can be read only once");
    const BinaryPiece *piece;
    do {
        open_next(inference->arena, source);
        Reader reader = resume(inference->context, inference->arena, inference->arena, source);
        piece = next_piece(&reader, inference->arena);
    } while (!piece->bytes.size && has_more(source));
    if (!input->file_count && input->streams && source->place.position.offset == input->head.size) {
        input->head = str_copy(inference->context->shared, piece->bytes);
        input->streams = !source->place.position.has_ended;
    }
    if (!piece->whole)
        fail(CANNOT_READ_ALL_DATA, "%s %s", piece->name, piece->bytes.size ? "ends too early" : "is empty");
    inference->fields = inference->describe(piece);
    if (!inference->fields.count)
        fail(INCORRECT_DATA, "%s has no columns", piece->name);
}

Fields binary_infer(Context *context, const Format *format, const Cutter *cutter, Input *input,
                    Fields describe(const BinaryPiece *piece))
{
    Inference inference = {
        context, arena_child(context->arena), { .format = format, cutter, { input } }, input, describe
    };
    Error error;
    bool is_known = guard(infer, &inference, &error);
    arena_destroy(inference.arena);
    context_check(context);
    if (is_known)
        return inference.fields;
    if (error.code == MEMORY_LIMIT_EXCEEDED)
        fail_with(&error);
    fail(CANNOT_EXTRACT_TABLE_STRUCTURE, "Cannot infer a structure from %s. %s", format->name, error.message);
}
