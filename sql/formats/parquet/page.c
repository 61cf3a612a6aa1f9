#include "sql/formats/parquet/page.h"

#include "runtime/base/fuzzing.h"

/* A header does not say how long it is, and its statistics may hold long strings. */
#define USUAL_HEADER KIB
#define LARGEST_HEADER (16 * MIB)
#define HEADER_GROWTH 128

typedef struct {
    Cursor cursor;
    PageHeader header;
} HeaderAttempt;

static void attempt_header(void *data)
{
    HeaderAttempt *attempt = data;
    attempt->header = page_header_parse(&attempt->cursor);
}

static Str read_to_scratch(PageSource *source, u64 offset, size_t size)
{
    char *bytes = buffer_reserve(&source->scratch, size);
    parquet_file_read(&source->file, bytes, offset, size);
    return (Str){ bytes, size };
}

PageLocation page_locate(PageSource *source, u64 offset)
{
    context_check(source->context);
    u64 file_size = source->file.origin->size;
    parquet_expect(offset < file_size, "a page lies past its end");
    size_t largest = MIN(LARGEST_HEADER, file_size - offset);
    for (size_t size = USUAL_HEADER;; size *= HEADER_GROWTH) {
        Str bytes = read_to_scratch(source, offset, MIN(size, largest));
        HeaderAttempt attempt = { parquet_cursor(bytes) };
        Error error;
        if (guard(attempt_header, &attempt, &error)) {
            u64 body = offset + bytes.size - cursor_left(&attempt.cursor);
            /* Zeros would pass for a header, and be read again for every byte. */
            parquet_expect(body > offset + 1, "a page has no header");
            parquet_expect(attempt.header.compressed_size <= file_size - body, "a page runs past its end");
            return (PageLocation){ attempt.header, body, body + attempt.header.compressed_size };
        }
        if (size >= largest)
            fail_with(&error);
    }
}

static void verify(const PageHeader *header, Str stored)
{
    bool is_intact = !header->has_checksum || page_checksum(stored) == header->checksum;
    parquet_expect(is_intact || IS_FUZZING, "a page fails its checksum");
}

static Str load_body(PageSource *source, Arena *arena, const PageLocation *page, ParquetCodec codec)
{
    const PageHeader *header = &page->header;
    parquet_expect(MAX(header->uncompressed_size, header->compressed_size) <= LARGEST_PAGE, "a page is over 1 GiB");
    if (codec == PARQUET_UNCOMPRESSED || header->is_stored_raw) {
        char *bytes = arena_alloc(arena, header->compressed_size);
        parquet_file_read(&source->file, bytes, page->body_offset, header->compressed_size);
        verify(header, (Str){ bytes, header->compressed_size });
        return (Str){ bytes, header->compressed_size };
    }
    Str stored = read_to_scratch(source, page->body_offset, header->compressed_size);
    verify(header, stored);
    size_t levels = (size_t)header->repetition_size + header->definition_size;
    parquet_expect(levels <= MIN(stored.size, header->uncompressed_size), "a page is smaller than its levels");
    char *bytes = arena_alloc(arena, header->uncompressed_size);
    memcpy(bytes, stored.data, levels);
    page_decompress(source->codecs, codec, str_slice(stored, levels, stored.size - levels), bytes + levels,
                    header->uncompressed_size - levels);
    return (Str){ bytes, header->uncompressed_size };
}

static HybridDecoder take_levels(Cursor *cursor, size_t size, u8 largest)
{
    return hybrid_start((Str){ cursor_take(cursor, size), size }, bit_width(largest));
}

static HybridDecoder take_sized_levels(Cursor *cursor, ParquetEncoding encoding, u8 largest)
{
    if (largest && encoding != PARQUET_RLE)
        fail(NOT_IMPLEMENTED, "Parquet levels in the encoding number %u are not supported", encoding);
    return take_levels(cursor, largest ? cursor_u32(cursor) : 0, largest);
}

PageContent page_load(PageSource *source, Arena *arena, const PageLocation *page, ParquetCodec codec, Levels largest)
{
    const PageHeader *header = &page->header;
    Cursor cursor = parquet_cursor(load_body(source, arena, page, codec));
    PageContent content = { 0 };
    if (header->kind == PAGE_DATA) {
        content.repetitions = take_sized_levels(&cursor, header->repetition_encoding, largest.repetition);
        content.definitions = take_sized_levels(&cursor, header->definition_encoding, largest.definition);
    } else if (header->kind == PAGE_DATA_V2) {
        content.repetitions = take_levels(&cursor, header->repetition_size, largest.repetition);
        content.definitions = take_levels(&cursor, header->definition_size, largest.definition);
    }
    content.values = (Str){ (const char *)cursor.at, cursor_left(&cursor) };
    return content;
}
