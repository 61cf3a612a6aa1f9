#include "storage/encoding/text.h"

#include "runtime/column/selection.h"
#include "storage/encoding/checksum.h"
#include "storage/encoding/symbols.h"

#define LONGEST_INLINE 1024
#define SHORTEST_FOR_SYMBOLS (64 * KIB)
#define LZ4_SAMPLE_BYTES (32 * KIB)
/* Any other method is a CodecKind. */
#define METHOD_SYMBOLS 0
#define SYMBOL_PAGE_BITS 13
#define LZ4_PAGE_BITS 16
#define CODEC_PAGE_BITS 18
/* Pages are read this many bytes at a time, so that they are checked and decoded from the cache. */
#define STAGE_BYTES (128 * KIB)
#define STAGE_READS 32

static Str join(Arena *arena, const Str *strings, u32 count)
{
    size_t size = 0;
    for (u32 i = 0; i < count; i++)
        size += strings[i].size;
    char *text = arena_alloc(arena, size + COPY_SLACK);
    char *next = text;
    for (u32 i = 0; i < count; i++) {
        strings_prefetch(strings, i, count);
        copy_padded(next, strings[i].data, strings[i].size);
        next += strings[i].size;
    }
    memset(next, 0, COPY_SLACK);
    return (Str){ text, size };
}

typedef struct {
    Buffer *head;
    Buffer *pages;
    Str text;
    u32 page_bits;
} PageWriter;

static Str page_at(const PageWriter *writer, size_t page)
{
    size_t start = MIN(page << writer->page_bits, writer->text.size);
    return str_slice(writer->text, start, MIN((size_t)1 << writer->page_bits, writer->text.size - start));
}

static void start_pages(const PageWriter *writer, u8 method)
{
    buffer_add_byte(writer->head, method);
    buffer_add_byte(writer->head, writer->page_bits);
    buffer_add_varint(writer->head, writer->pages->size);
}

/* Lists the page that began at `start`. If it did not compress, it is stored as it is. */
static void end_page(const PageWriter *writer, size_t start, Str page, bool compressed)
{
    if (!compressed)
        buffer_add_str(writer->pages, page);
    Str stored = { writer->pages->data + start, writer->pages->size - start };
    buffer_add(writer->head, &(u32){ stored.size }, sizeof(u32));
    buffer_add(writer->head, &(u64){ checksum_of(stored) }, sizeof(u64));
}

static void write_by_codec(const PageWriter *writer, Codec codec)
{
    start_pages(writer, codec.kind);
    Str page;
    for (size_t number = 0; (page = page_at(writer, number)).size; number++) {
        size_t start = writer->pages->size;
        end_page(writer, start, page, codec_compress(writer->pages, codec, page, page.size * 7 / 8));
    }
}

static void match_pages(const PageWriter *writer, const SymbolMatcher *matcher, size_t first, SymbolLane *lanes)
{
    for (u32 i = 0; i < SYMBOL_LANES; i++)
        lanes[i].text = page_at(writer, first + i);
    symbols_match(matcher, lanes);
}

/* Judged by the first pages. Symbols decode faster than lz4, so they win unless they are clearly larger, as with long
 * repeats, or hardly shorten the text. */
static bool symbols_pay(Arena *scratch, const PageWriter *writer, const SymbolLane *lanes)
{
    f64 bytes = 0;
    f64 codes = 0;
    for (u32 i = 0; i < SYMBOL_LANES; i++) {
        bytes += lanes[i].text.size;
        codes += lanes[i].count;
    }
    f64 ratio = codes * SYMBOL_BITS / 8 / bytes;
    Str sample = str_slice(writer->text, 0, MIN(writer->text.size, LZ4_SAMPLE_BYTES));
    return ratio < 0.65 &&
           !codec_compress(&(Buffer){ scratch }, (Codec){ CODEC_LZ4 }, sample, sample.size * ratio * 0.8);
}

static bool try_symbols(Arena *scratch, const PageWriter *writer)
{
    const SymbolMatcher *matcher = symbols_learn(scratch, writer->text);
    SymbolLane lanes[SYMBOL_LANES];
    for (u32 i = 0; i < SYMBOL_LANES; i++)
        lanes[i].codes = ARENA_ARRAY(scratch, u16, (size_t)1 << writer->page_bits);
    match_pages(writer, matcher, 0, lanes);
    if (!symbols_pay(scratch, writer, lanes))
        return false;
    start_pages(writer, METHOD_SYMBOLS);
    symbols_write(writer->head, symbols_table(matcher));
    for (size_t first = 0; lanes[0].text.size; match_pages(writer, matcher, first += SYMBOL_LANES, lanes)) {
        for (const SymbolLane *lane = lanes; lane < lanes + SYMBOL_LANES && lane->text.size; lane++) {
            size_t start = writer->pages->size;
            bool packed = symbols_pack(writer->pages, lane->codes, lane->count, lane->text.size - 1);
            end_page(writer, start, lane->text, packed);
        }
    }
    return true;
}

void text_encode(Arena *scratch, Buffer *head, Buffer *pages, const Str *strings, u32 count, Codec codec)
{
    Str text = join(scratch, strings, count);
    if (text.size <= LONGEST_INLINE)
        buffer_add_str(head, text);
    else if (codec.kind != CODEC_DEFAULT)
        write_by_codec(&(PageWriter){ head, pages, text, CODEC_PAGE_BITS }, codec);
    else if (text.size < SHORTEST_FOR_SYMBOLS ||
             !try_symbols(scratch, &(PageWriter){ head, pages, text, SYMBOL_PAGE_BITS }))
        write_by_codec(&(PageWriter){ head, pages, text, LZ4_PAGE_BITS }, (Codec){ CODEC_LZ4 });
}

/* A page's stored size and checksum. */
#define PAGE_ENTRY_BYTES 12

typedef struct {
    const Pages *pages;
    u8 method;
    const SymbolTable *symbols;
    u32 page_bits;
    u64 size;
    u64 first_offset;
    size_t page_count;
    const u8 *entries;
} PagedText;

static size_t stored_size(const PagedText *text, size_t page)
{
    return load_u32(text->entries + page * PAGE_ENTRY_BYTES);
}

static size_t page_size(const PagedText *text, size_t page)
{
    return MIN((u64)1 << text->page_bits, text->size - (page << text->page_bits));
}

static PagedText read_page_list(Arena *arena, Cursor *head, const Pages *pages, u64 size)
{
    PagedText text = { pages, .size = size };
    text.method = cursor_u8(head);
    text.page_bits = cursor_u8(head);
    text.first_offset = cursor_varint(head);
    cursor_expect(head, text.page_bits >= 10 && text.page_bits <= CODEC_PAGE_BITS, "its page size is wrong");
    if (text.method == METHOD_SYMBOLS)
        text.symbols = symbols_read(arena, head);
    text.page_count = ((size - 1) >> text.page_bits) + 1;
    text.entries = cursor_take(head, text.page_count * PAGE_ENTRY_BYTES);
    u64 stored = 0;
    for (size_t page = 0; page < text.page_count; page++) {
        cursor_expect(head, stored_size(&text, page) <= page_size(&text, page), "a page is too large");
        stored += stored_size(&text, page);
    }
    cursor_expect(head, stored <= pages->size && text.first_offset <= pages->size - stored, "a page is missing");
    return text;
}

/* A page that did not compress is read straight into its place. */
static char *stored_place(const PagedText *text, size_t page, char *out, char **stage)
{
    if (stored_size(text, page) == page_size(text, page))
        return out;
    *stage += stored_size(text, page);
    return *stage - stored_size(text, page);
}

/* Decodes the pages for which places[page] is set, into those places. */
static void decode_pages(Arena *scratch, const PagedText *text, char *const *places)
{
    char *stage = arena_alloc(scratch, STAGE_BYTES + ((size_t)1 << text->page_bits));
    u64 offset = text->first_offset;
    for (size_t first = 0, end = 0; first < text->page_count; first = end) {
        IoRead reads[STAGE_READS];
        u32 count = 0;
        size_t batch_bytes = 0;
        char *next = stage;
        for (; end < text->page_count && count < STAGE_READS && batch_bytes < STAGE_BYTES; end++) {
            IoRead read = { NULL, stored_size(text, end), offset };
            offset += read.size;
            if (!places[end])
                continue;
            read.into = stored_place(text, end, places[end], &next);
            batch_bytes += read.size;
            if (count && places[end - 1] && (char *)reads[count - 1].into + reads[count - 1].size == read.into)
                reads[count - 1].size += read.size;
            else
                reads[count++] = read;
        }
        text->pages->read(text->pages->source, reads, count);
        next = stage;
        for (size_t page = first; page < end; page++) {
            if (!places[page])
                continue;
            Str stored = { stored_place(text, page, places[page], &next), stored_size(text, page) };
            checksum_verify(stored, load_u64(text->entries + page * PAGE_ENTRY_BYTES + sizeof(u32)));
            if (stored.data == places[page])
                continue;
            if (text->symbols)
                symbols_decode(text->symbols, stored, places[page], page_size(text, page));
            else
                codec_decompress(text->method, stored, places[page], page_size(text, page));
        }
    }
}

KERNEL u64 total_length(const u32 *lengths, size_t count)
{
    u64 total = 0;
    for (size_t i = 0; i < count; i++)
        total += lengths[i];
    return total;
}

static void point_at_range(Str *strings, const char *text, const u32 *lengths, size_t count)
{
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        strings[i] = (Str){ text, lengths[i] };
        text += lengths[i];
    }
}

/* Where each listed string starts in the text. */
static u64 *listed_starts(Arena *arena, const u32 *lengths, Rows rows)
{
    u64 *starts = ARENA_ARRAY(arena, u64, rows.count);
    u64 start = 0;
    for (u32 i = 0, row = 0; i < rows.count;) {
        if (rows.list[i] - row > 32) {
            start += total_length(lengths + row, rows.list[i] - row);
            row = rows.list[i];
        }
        starts[i] = start;
        i += rows.list[i] == row;
        start += lengths[row++];
    }
    return starts;
}

static void want_bytes(const PagedText *text, bool *wanted, u64 start, u64 size)
{
    for (u64 page = start >> text->page_bits; size && page <= (start + size - 1) >> text->page_bits; page++)
        wanted[page] = true;
}

/* Returns where each wanted page was decoded. They lie end to end, so a string may run from one into the next. */
static char **fetch_pages(Arena *arena, Arena *scratch, const PagedText *text, const bool *wanted)
{
    size_t size = 0;
    for (size_t page = 0; page < text->page_count; page++)
        size += wanted[page] ? page_size(text, page) : 0;
    char *next = arena_alloc(arena, size);
    char **places = ARENA_ZEROED(scratch, char *, text->page_count);
    for (size_t page = 0; page < text->page_count; page++) {
        if (wanted[page]) {
            places[page] = next;
            next += page_size(text, page);
        }
    }
    decode_pages(scratch, text, places);
    return places;
}

/* An empty string may lie in no fetched page, and still needs readable bytes: `anywhere`. */
static const char *place_of(const PagedText *text, char *const *places, u64 start, u64 size, const void *anywhere)
{
    return size ? places[start >> text->page_bits] + (start & (((u64)1 << text->page_bits) - 1)) : anywhere;
}

static void decode_paged(Arena *arena, Str *strings, const PagedText *text, const u32 *lengths, Rows rows)
{
    Arena *scratch = arena_child(arena);
    bool *wanted = ARENA_ZEROED(scratch, bool, text->page_count);
    if (rows.list) {
        const u64 *starts = listed_starts(scratch, lengths, rows);
        for (u32 i = 0; i < rows.count; i++)
            want_bytes(text, wanted, starts[i], lengths[rows.list[i]]);
        char **places = fetch_pages(arena, scratch, text, wanted);
        for (u32 i = 0; i < rows.count; i++) {
            u32 length = lengths[rows.list[i]];
            strings[i] = (Str){ place_of(text, places, starts[i], length, strings), length };
        }
    } else {
        u64 start = total_length(lengths, rows.start);
        u64 size = total_length(lengths + rows.start, rows.count);
        want_bytes(text, wanted, start, size);
        char **places = fetch_pages(arena, scratch, text, wanted);
        point_at_range(strings, place_of(text, places, start, size, strings), lengths + rows.start, rows.count);
    }
    arena_destroy(scratch);
}

Str *text_decode(Arena *arena, Cursor *head, const Pages *pages, const u32 *lengths, u32 count, Rows rows)
{
    u64 size = total_length(lengths, count);
    Str *strings = ARENA_ARRAY(arena, Str, rows.count);
    if (size > LONGEST_INLINE) {
        PagedText text = read_page_list(arena, head, pages, size);
        decode_paged(arena, strings, &text, lengths, rows);
        return strings;
    }
    const char *text = cursor_take(head, size);
    if (rows.list) {
        const u64 *starts = listed_starts(arena, lengths, rows);
        for (u32 i = 0; i < rows.count; i++)
            strings[i] = (Str){ text + starts[i], lengths[rows.list[i]] };
    } else {
        point_at_range(strings, text + total_length(lengths, rows.start), lengths + rows.start, rows.count);
    }
    return strings;
}
