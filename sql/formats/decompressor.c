/* The libraries take all their memory from the decompressor's home arena. So it counts against the query's limit, needs
 * no freeing, and lets another process go on where one left off. */
#include <brotli/decode.h>
#include <bzlib.h>
#include <errno.h>
#include <iconv.h>
#define LZ4F_STATIC_LINKING_ONLY
#include <lz4frame.h>
#include <lzma.h>
#define ZSTD_STATIC_LINKING_ONLY
#include <zstd.h>
#define ZLIB_CONST
#include <zlib.h>

#include "runtime/base/error.h"
#include "runtime/base/take.h"
#include "sql/formats/compression.h"
#include "sql/formats/frames.h"

#define MARK_SIZE 10
#define INPUT_BYTES (128 * KIB)
#define MOST_LAYERS 3
/* zlib's largest window, with either gzip's header or zlib's. */
#define ZLIB_WINDOW_BITS (MAX_WBITS + 32)
/* As with `zstd --long=31`. The memory limit decides whether such a window can be had. */
#define ZSTD_LARGEST_WINDOW_BITS 31

typedef struct Allocation {
    struct Allocation *next_spare;
    size_t capacity;
} Allocation;

/* Takes from `pending`, and returns how much it gave. It sets `is_complete`. */
typedef size_t Step(Decompressor *self, char *into, size_t capacity);

struct Decompressor {
    Step *step;
    const char *name;
    Decompressor *outer;
    Str pending;
    char *input;
    bool is_complete; /* the data may end here */
    void *state;
    Str ready; /* what did not fit the caller's room */

    Arena *home; /* of the process that is reading */
    Allocation *spares;
    Error refusal;
};

typedef struct {
    Arena *arena;
    size_t capacity;
    Allocation *result;
} Growth;

static void grow(void *argument)
{
    Growth *growth = argument;
    growth->result = arena_alloc(growth->arena, sizeof(Allocation) + growth->capacity);
    growth->result->capacity = growth->capacity;
}

/* A region takes nothing back, so freed memory is kept for the next stream. Sizes are rounded so that it fits again. */
static void *allocate(void *owner, size_t size)
{
    Decompressor *self = owner;
    size_t grain = MAX(next_power_of_two(size) / 8, 1);
    Growth growth = { self->home, ROUND_UP(size, grain) };
    for (Allocation **link = &self->spares; *link; link = &(*link)->next_spare) {
        Allocation *spare = *link;
        if (spare->capacity == growth.capacity) {
            *link = spare->next_spare;
            return spare + 1;
        }
    }
    return guard(grow, &growth, &self->refusal) ? growth.result + 1 : NULL;
}

static void release(void *owner, void *memory)
{
    Decompressor *self = owner;
    if (!memory)
        return;
    Allocation *allocation = (Allocation *)memory - 1;
    allocation->next_spare = self->spares;
    self->spares = allocation;
}

static void *allocate_for_zlib(void *owner, uInt count, uInt size)
{
    return allocate(owner, (size_t)count * size);
}

static void *allocate_for_xz(void *owner, size_t count, size_t size)
{
    return allocate(owner, count * size);
}

static void *allocate_for_bzip2(void *owner, int count, int size)
{
    return allocate(owner, (size_t)count * size);
}

static void need(bool has_worked, const Decompressor *self, ErrorCode code, const char *reason)
{
    if (self->refusal.code)
        fail_with(&self->refusal);
    if (!has_worked)
        fail(code, "Cannot decompress %s: %s", self->name, reason);
}

static void need_start(bool has_worked, const Decompressor *self)
{
    need(has_worked, self, CANNOT_DECOMPRESS, "the library does not start");
}

static void consume_up_to(Decompressor *self, const void *next)
{
    str_take(&self->pending, (const char *)next - self->pending.data);
}

/* Tapes and some writers fill up with zeros after a stream. */
static bool skip_padding(Decompressor *self)
{
    while (self->state && self->is_complete && self->pending.size && !*self->pending.data)
        str_take(&self->pending, 1);
    return self->is_complete && !self->pending.size;
}

static size_t step_zlib(Decompressor *self, char *into, size_t capacity)
{
    if (skip_padding(self))
        return 0;
    if (!self->state) {
        self->state = ARENA_NEW(self->home, z_stream, .zalloc = allocate_for_zlib, .zfree = release, .opaque = self);
        need_start(inflateInit2((z_stream *)self->state, ZLIB_WINDOW_BITS) == Z_OK, self);
    }
    z_stream *stream = self->state;
    stream->next_in = (const u8 *)self->pending.data;
    stream->avail_in = MIN(self->pending.size, GIB);
    stream->next_out = (u8 *)into;
    stream->avail_out = capacity;
    int status = inflate(stream, Z_NO_FLUSH);
    need(status == Z_OK || status == Z_STREAM_END || status == Z_BUF_ERROR, self, ZLIB_INFLATE_FAILED,
         stream->msg ? stream->msg : zError(status));
    consume_up_to(self, stream->next_in);
    self->is_complete = status == Z_STREAM_END;
    if (self->is_complete)
        inflateReset(stream);
    return capacity - stream->avail_out;
}

static size_t step_zstd(Decompressor *self, char *into, size_t capacity)
{
    if (!self->state) {
        self->state = ZSTD_createDCtx_advanced((ZSTD_customMem){ allocate, release, self });
        need_start(self->state, self);
        ZSTD_DCtx_setParameter(self->state, ZSTD_d_windowLogMax, ZSTD_LARGEST_WINDOW_BITS);
    }
    ZSTD_inBuffer input = { self->pending.data, self->pending.size };
    ZSTD_outBuffer output = { into, capacity };
    size_t status = ZSTD_decompressStream(self->state, &output, &input);
    need(!ZSTD_isError(status), self, ZSTD_DECODER_FAILED, ZSTD_getErrorName(status));
    str_take(&self->pending, input.pos);
    self->is_complete = status == 0;
    return output.pos;
}

static size_t step_lz4(Decompressor *self, char *into, size_t capacity)
{
    if (!self->state) {
        self->state =
            LZ4F_createDecompressionContext_advanced((LZ4F_CustomMem){ allocate, NULL, release, self }, LZ4F_VERSION);
        need_start(self->state, self);
    }
    size_t taken = self->pending.size;
    size_t status = LZ4F_decompress(self->state, into, &capacity, self->pending.data, &taken, NULL);
    need(!LZ4F_isError(status), self, LZ4_DECODER_FAILED, LZ4F_getErrorName(status));
    str_take(&self->pending, taken);
    self->is_complete = status == 0;
    return capacity;
}

static size_t step_brotli(Decompressor *self, char *into, size_t capacity)
{
    if (self->is_complete) {
        BrotliDecoderDestroyInstance(self->state);
        self->state = BrotliDecoderCreateInstance(allocate, release, self);
        need_start(self->state, self);
    }
    size_t room = capacity;
    BrotliDecoderResult status = BrotliDecoderDecompressStream(
        self->state, &self->pending.size, (const u8 **)&self->pending.data, &room, (u8 **)&into, NULL);
    need(status != BROTLI_DECODER_RESULT_ERROR, self, BROTLI_READ_FAILED, "it is damaged, or not brotli");
    self->is_complete = status == BROTLI_DECODER_RESULT_SUCCESS;
    return capacity - room;
}

static size_t step_xz(Decompressor *self, char *into, size_t capacity)
{
    if (skip_padding(self))
        return 0;
    if (!self->state)
        self->state = ARENA_NEW(self->home, lzma_stream,
                                .allocator = ARENA_NEW(self->home, lzma_allocator, allocate_for_xz, release, self));
    lzma_stream *stream = self->state;
    if (self->is_complete)
        need_start(lzma_auto_decoder(stream, UINT64_MAX, 0) == LZMA_OK, self);
    stream->next_in = (const u8 *)self->pending.data;
    stream->avail_in = self->pending.size;
    stream->next_out = (u8 *)into;
    stream->avail_out = capacity;
    lzma_ret status = lzma_code(stream, LZMA_RUN);
    need(status == LZMA_OK || status == LZMA_STREAM_END || status == LZMA_BUF_ERROR, self, LZMA_STREAM_DECODER_FAILED,
         "it is damaged, or not xz");
    consume_up_to(self, stream->next_in);
    self->is_complete = status == LZMA_STREAM_END;
    return capacity - stream->avail_out;
}

static size_t step_bzip2(Decompressor *self, char *into, size_t capacity)
{
    if (!self->state)
        self->state =
            ARENA_NEW(self->home, bz_stream, .bzalloc = allocate_for_bzip2, .bzfree = release, .opaque = self);
    bz_stream *stream = self->state;
    if (self->is_complete)
        need_start(BZ2_bzDecompressInit(stream, 0, 0) == BZ_OK, self);
    stream->next_in = (char *)self->pending.data;
    stream->avail_in = MIN(self->pending.size, GIB);
    stream->next_out = into;
    stream->avail_out = capacity;
    int status = BZ2_bzDecompress(stream);
    need(status == BZ_OK || status == BZ_STREAM_END, self, BZIP2_STREAM_DECODER_FAILED, "it is damaged, or not bzip2");
    consume_up_to(self, stream->next_in);
    self->is_complete = status == BZ_STREAM_END;
    if (self->is_complete)
        BZ2_bzDecompressEnd(stream);
    return capacity - stream->avail_out;
}

typedef struct {
    Buffer frame; /* grows with the bytes that come, not with what a header claims */
    Buffer plain;
} FrameState;

static bool gather(Decompressor *self, Buffer *frame, size_t size)
{
    if (frame->size < size)
        buffer_add_str(frame, str_take(&self->pending, size - frame->size));
    return frame->size >= size;
}

static size_t step_frames(Decompressor *self, char *into, size_t capacity)
{
    if (!self->state)
        self->state = ARENA_ZEROED(self->home, FrameState, 1);
    FrameState *state = self->state;
    Buffer *frame = &state->frame;
    frame->arena = state->plain.arena = self->home;
    self->is_complete = gather(self, frame, FRAME_HEADER_SIZE) && gather(self, frame, frame_sizes(frame->data).whole);
    if (!self->is_complete)
        return 0;
    size_t size = frame_sizes(frame->data).plain;
    char *place = size <= capacity ? into : buffer_reserve(&state->plain, size);
    frame_unpack(frame->data, place);
    frame->size = 0;
    if (place == into)
        return size;
    self->ready = (Str){ place, size };
    return str_take_into(&self->ready, into, capacity);
}

typedef struct {
    const char *encoding;
    char text[INPUT_BYTES];
} Transcoder;

/* With the byte order named, a converter has no state to keep. */
static size_t step_unicode(Decompressor *self, char *into, size_t capacity)
{
    Transcoder *transcoder = self->state;
    iconv_t converter = iconv_open("UTF-8", transcoder->encoding);
    need_start(converter != (iconv_t)-1, self);
    char *out = transcoder->text;
    size_t room = sizeof transcoder->text;
    bool is_wrong = iconv(converter, (char **)&self->pending.data, &self->pending.size, &out, &room) == (size_t)-1 &&
                    errno == EILSEQ;
    iconv_close(converter);
    if (is_wrong)
        fail(INCORRECT_DATA, "The text of %s is not in the encoding that its byte order mark names", self->name);
    self->ready = (Str){ transcoder->text, out - transcoder->text };
    self->is_complete = !self->pending.size;
    return str_take_into(&self->ready, into, capacity);
}

static bool refill(Decompressor *self, ByteReader *source)
{
    if (!self->input)
        self->input = arena_alloc(self->home, INPUT_BYTES);
    size_t kept = self->pending.size;
    if (kept)
        memmove(self->input, self->pending.data, kept);
    char *into = self->input + kept;
    size_t size = self->outer ? decompressor_read(self->outer, self->home, source, into, INPUT_BYTES - kept)
                              : source->read(source, into, INPUT_BYTES - kept);
    self->pending = (Str){ self->input, kept + size };
    return size;
}

size_t decompressor_read(Decompressor *self, Arena *home, ByteReader *source, char *into, size_t capacity)
{
    self->home = home;
    if (self->ready.size || !capacity)
        return str_take_into(&self->ready, into, capacity);
    for (;;) {
        size_t before = self->pending.size;
        size_t size = before || !self->is_complete ? self->step(self, into, MIN(capacity, GIB)) : 0;
        if (size)
            return size;
        bool can_go_on = self->pending.size && (self->pending.size < before || self->is_complete);
        if (can_go_on || refill(self, source))
            continue;
        if (!self->is_complete)
            fail(CANNOT_READ_ALL_DATA, "Cannot decode %s: it is cut short", self->name);
        return 0;
    }
}

Decompressor *decompressor_create(Arena *home, Compression compression, const char *name, Str start,
                                  Decompressor *outer)
{
    static Step *const steps[COMPRESSIONS] = {
        [COMPRESSION_GZIP] = step_zlib,   [COMPRESSION_DEFLATE] = step_zlib,  [COMPRESSION_ZSTD] = step_zstd,
        [COMPRESSION_LZ4] = step_lz4,     [COMPRESSION_BROTLI] = step_brotli, [COMPRESSION_XZ] = step_xz,
        [COMPRESSION_BZIP2] = step_bzip2, [COMPRESSION_FRAMES] = step_frames,
    };
    return ARENA_NEW(home, Decompressor, steps[compression], name, outer, start, .is_complete = true);
}

typedef struct {
    const char *bytes;
    size_t size;
    Compression compression;
    const char *encoding;
} Mark;

static const Mark *find_mark(Str start)
{
    static const Mark marks[] = {
        { "\x1f\x8b\x08", 3, COMPRESSION_GZIP },       { "\x28\xb5\x2f\xfd", 4, COMPRESSION_ZSTD },
        { "\x50\x2a\x4d\x18", 4, COMPRESSION_ZSTD },   { "\x04\x22\x4d\x18", 4, COMPRESSION_LZ4 },
        { "\xfd\x37zXZ\0", 6, COMPRESSION_XZ },        { "\xff\xfe\0\0", 4, .encoding = "UTF-32LE" },
        { "\0\0\xfe\xff", 4, .encoding = "UTF-32BE" }, { "\xff\xfe", 2, .encoding = "UTF-16LE" },
        { "\xfe\xff", 2, .encoding = "UTF-16BE" },
    };
    /* Text may start as bzip2 does, so its first block, or its end, must show too. */
    static const Mark bzip2 = { "BZh", 3, COMPRESSION_BZIP2 };
    if (str_starts_with(start, STR("BZh")) &&
        (str_ends_with(start, STR("1AY&SY")) || str_ends_with(start, STR("\x17rE8P\x90"))))
        return &bzip2;
    for (const Mark *mark = marks; mark < marks + COUNT_OF(marks); mark++) {
        if (str_starts_with(start, (Str){ mark->bytes, mark->size }))
            return mark;
    }
    return NULL;
}

Decompressor *decompressor_detect(Arena *home, ByteReader *source, Compression known, const char *name, Str *start)
{
    Decompressor *chain = known ? decompressor_create(home, known, name, STR(""), NULL) : NULL;
    for (u32 layers = 0; layers < MOST_LAYERS; layers++) {
        char *first = arena_alloc(home, MARK_SIZE);
        *start = (Str){ first, byte_reader_fill(decompressor_reader(home, chain, home, source), first, MARK_SIZE) };
        const Mark *mark = find_mark(*start);
        if (!mark)
            return chain;
        chain = decompressor_create(home, mark->compression, name, *start, chain);
        if (mark->encoding) {
            Transcoder *transcoder = chain->state = ARENA_ARRAY(home, Transcoder, 1);
            transcoder->encoding = mark->encoding;
            chain->step = step_unicode;
            str_take(&chain->pending, mark->size);
        }
    }
    fail(INCORRECT_DATA, "Cannot decode %s: it is compressed over and over", name);
}

typedef struct {
    ByteReader reader;
    Decompressor *decompressor;
    Arena *home;
    ByteReader *source;
} DecompressingReader;

static size_t read_decompressed(ByteReader *reader, char *into, size_t capacity)
{
    DecompressingReader *self = (DecompressingReader *)reader;
    return decompressor_read(self->decompressor, self->home, self->source, into, capacity);
}

ByteReader *decompressor_reader(Arena *arena, Decompressor *decompressor, Arena *home, ByteReader *source)
{
    if (!decompressor)
        return source;
    return &ARENA_NEW(arena, DecompressingReader, { read_decompressed }, decompressor, home, source)->reader;
}

ByteReader *byte_reader_decompress(Arena *arena, ByteReader *source, Compression compression, const char *name)
{
    Decompressor *decompressor = compression ? decompressor_create(arena, compression, name, STR(""), NULL) : NULL;
    return decompressor_reader(arena, decompressor, arena, source);
}

ByteReader *byte_reader_decode(Arena *arena, ByteReader *source, const char *name, Str *start)
{
    return decompressor_reader(arena, decompressor_detect(arena, source, COMPRESSION_NONE, name, start), arena, source);
}
