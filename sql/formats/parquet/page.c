#include "sql/formats/parquet/page.h"

#include "runtime/base/fuzzing.h"

/* A header does not say how long it is, and its statistics may hold long strings. */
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
    origin_read(&source->file, bytes, offset, size);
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

static void verify(const PageSource *source, const PageHeader *header, Str stored)
{
    bool is_intact = !header->has_checksum || !source->context->settings->input_format_parquet_verify_checksums ||
                     packer_checksum(stored) == header->checksum;
    parquet_expect(is_intact || IS_FUZZING, "a page fails its checksum");
}

static Str load_body(PageSource *source, Arena *arena, const PageLocation *page, Packing codec)
{
    const PageHeader *header = &page->header;
    parquet_expect(MAX(header->uncompressed_size, header->compressed_size) <= LARGEST_PAGE, "a page is over 1 GiB");
    if (codec == PACKING_NONE || header->is_stored_raw) {
        char *bytes = arena_alloc(arena, header->compressed_size);
        origin_read(&source->file, bytes, page->body_offset, header->compressed_size);
        verify(source, header, (Str){ bytes, header->compressed_size });
        return (Str){ bytes, header->compressed_size };
    }
    Str stored = read_to_scratch(source, page->body_offset, header->compressed_size);
    verify(source, header, stored);
    size_t levels = (size_t)header->repetition_size + header->definition_size;
    parquet_expect(levels <= MIN(stored.size, header->uncompressed_size), "a page is smaller than its levels");
    Str packed = str_slice(stored, levels, stored.size - levels);
    size_t size = header->uncompressed_size - levels;
    parquet_expect(packing_can_give(codec, packed.size, size), "a page claims more than it can hold");
    char *bytes = arena_alloc(arena, header->uncompressed_size);
    memcpy(bytes, stored.data, levels);
    parquet_expect(packer_unpack(source->packer, codec, packed, bytes + levels, size), "a page does not decompress");
    return (Str){ bytes, header->uncompressed_size };
}

static HybridDecoder take_levels(Cursor *cursor, size_t size, u8 largest)
{
    return hybrid_start((Str){ cursor_take(cursor, size), size }, bit_width(largest));
}

/* The oldest encoding packs them from the top bit down, with no runs and no size. */
static HybridDecoder take_old_levels(Arena *arena, Cursor *cursor, size_t count, u32 width)
{
    size_t size = CEIL_DIV(count * width, 8);
    const u8 *packed = cursor_take(cursor, size);
    u8 *turned = ARENA_ZEROED(arena, u8, size);
    for (size_t bit = 0; bit < count * width; bit++) {
        size_t place = bit / width * width + width - 1 - bit % width;
        turned[place / 8] |= (packed[bit / 8] >> (7 - bit % 8) & 1) << place % 8;
    }
    return hybrid_over_bits((Str){ (const char *)turned, size }, width);
}

static HybridDecoder take_sized_levels(Arena *arena, Cursor *cursor, ParquetEncoding encoding, u32 count, u8 largest)
{
    if (largest && encoding == PARQUET_BIT_PACKED)
        return take_old_levels(arena, cursor, count, bit_width(largest));
    parquet_expect(!largest || encoding == PARQUET_RLE, "a page's levels have an unknown encoding");
    return take_levels(cursor, largest ? cursor_u32(cursor) : 0, largest);
}

PageContent page_load(PageSource *source, Arena *arena, const PageLocation *page, Packing codec, Levels largest)
{
    const PageHeader *header = &page->header;
    Cursor cursor = parquet_cursor(load_body(source, arena, page, codec));
    PageContent content = { 0 };
    if (header->kind == PAGE_DATA) {
        content.repetitions =
            take_sized_levels(arena, &cursor, header->repetition_encoding, header->value_count, largest.repetition);
        content.definitions =
            take_sized_levels(arena, &cursor, header->definition_encoding, header->value_count, largest.definition);
    } else if (header->kind == PAGE_DATA_V2) {
        content.repetitions = take_levels(&cursor, header->repetition_size, largest.repetition);
        content.definitions = take_levels(&cursor, header->definition_size, largest.definition);
    }
    content.values = (Str){ (const char *)cursor.at, cursor_left(&cursor) };
    return content;
}
