#include "sql/formats/parquet/leaf_reader.h"

#include "runtime/column/selection.h"
#include "sql/formats/parquet/values.h"

/* Codes are unpacked and looked up in pieces that stay in the first-level cache. */
#define TILE 2048
#define SKIPPED_AT_ONCE 8192

struct LeafReader {
    Arena *arena;
    PageSource *source;
    const ParquetNode *leaf;
    Packing codec;
    u64 next_offset;
    u64 entries_ahead; /* in the pages from next_offset on */

    const Vector *dictionary;
    const Vector *dictionary_with_null; /* one more entry, for absent values */

    Arena *page_arena;
    LIST(Arena *) spent_pages; /* that strings of the last block still point into */
    PageContent page;
    u32 page_entries; /* not yet read */
    bool has_codes;
    bool is_started; /* a page of only NULLs may have no bytes to start on */
    ParquetEncoding encoding;
    HybridDecoder codes;
    ValueDecoder values;

    /* A row's end shows only in the next row's repetition level, so those are decoded ahead. */
    u8 repetitions[TILE];
    u32 repetitions_used;
    u32 repetitions_decoded;
};

/* One block's entries, as they gather from page after page. Absent values take no place until the end. */
typedef struct {
    Arena *arena;
    u32 rows;
    u32 entries;
    u32 present;
    Buffer definitions; /* left empty while all are present, unless the leaf is in a list */
    Buffer repetitions;
    Buffer codes; /* for strings, until a page without codes comes */
    Buffer values;
} Harvest;

LeafReader *leaf_reader_open(Arena *arena, PageSource *source, const ParquetNode *leaf, const ColumnChunk *chunk)
{
    return ARENA_NEW(arena, LeafReader, arena, source, leaf, chunk->codec, chunk->offset, chunk->value_count);
}

static bool holds_strings(const LeafReader *reader)
{
    return reader->leaf->type->layout == LAYOUT_STRING;
}

static const void *absent_value(Arena *arena, const Type *type)
{
    return vector_defaults(arena, type, 1)->entries->data;
}

static void load_dictionary(LeafReader *reader, const PageLocation *page)
{
    const ParquetNode *leaf = reader->leaf;
    Arena *arena = reader->arena;
    parquet_expect(!reader->dictionary, "a column has two dictionaries");
    Str bytes = page_load(reader->source, arena, page, reader->codec, leaf->largest).values;
    u32 count = page->header.value_count;
    u64 least_bits = leaf->element.physical == PHYSICAL_BYTES ? 32 : 8 * (u64)physical_width(&leaf->element);
    parquet_expect(count <= MAX(2, bytes.size * 8 / least_bits), "a dictionary claims more values than it holds");

    size_t width = leaf->type->width;
    u8 *entries = arena_array(arena, count + 1, width);
    ValueDecoder decoder = values_start(arena, leaf, PARQUET_PLAIN, bytes);
    values_read(&decoder, arena, entries, count);
    reader->dictionary = vector_over(arena, leaf->type, entries, NULL, count);
    if (!holds_strings(reader) || leaf->largest.definition == leaf->row.definition)
        return;
    memcpy(entries + count * width, absent_value(arena, leaf->type), width);
    u8 *nulls = leaf->type->nullable ? ARENA_ZEROED(arena, u8, count + 1) : NULL;
    if (nulls)
        nulls[count] = 1;
    reader->dictionary_with_null = vector_over(arena, leaf->type, entries, nulls, count + 1);
}

/* Finds the next data page that has entries, taking in a dictionary on the way. */
static PageLocation locate_data_page(LeafReader *reader)
{
    parquet_expect(reader->entries_ahead, "a column has too few rows");
    for (;;) {
        PageLocation page = page_locate(reader->source, reader->next_offset);
        const PageHeader *header = &page.header;
        reader->next_offset = page.end_offset;
        if (header->kind == PAGE_DICTIONARY)
            load_dictionary(reader, &page);
        if ((header->kind == PAGE_DATA || header->kind == PAGE_DATA_V2) && header->value_count) {
            parquet_expect(header->value_count <= reader->entries_ahead, "a page has more values than its column");
            reader->entries_ahead -= header->value_count;
            return page;
        }
    }
}

static void enter_page(LeafReader *reader, PageLocation page)
{
    if (reader->page_arena && holds_strings(reader) && !reader->has_codes)
        LIST_ADD(reader->arena, &reader->spent_pages, reader->page_arena);
    else if (reader->page_arena)
        arena_destroy(reader->page_arena);
    reader->page_arena = arena_child(reader->arena);
    reader->page = page_load(reader->source, reader->page_arena, &page, reader->codec, reader->leaf->largest);
    reader->page_entries = page.header.value_count;
    reader->encoding = page.header.encoding;
    reader->has_codes = reader->encoding == PARQUET_RLE_DICTIONARY || reader->encoding == PARQUET_PLAIN_DICTIONARY;
    reader->is_started = false;
}

static void start_values(LeafReader *reader)
{
    Str bytes = reader->page.values;
    if (reader->has_codes) {
        parquet_expect(reader->dictionary && bytes.size, "a page lacks its dictionary or its codes");
        reader->codes = hybrid_start(str_slice(bytes, 1, bytes.size - 1), (u8)bytes.data[0]);
    } else {
        reader->values = values_start(reader->page_arena, reader->leaf, reader->encoding, bytes);
    }
    reader->is_started = true;
}

/* Adds `count` items. The first call makes room for a whole block of a flat column. */
static void *extend(const Harvest *harvest, Buffer *buffer, size_t count, size_t width)
{
    void *added = buffer_reserve(buffer, (buffer->data ? count : MAX(count, harvest->rows)) * width);
    buffer->size += count * width;
    return added;
}

KERNEL u32 largest_code(const u32 *codes, size_t count)
{
    u32 largest = 0;
    for (size_t i = 0; i < count; i++)
        largest = MAX(largest, codes[i]);
    return largest;
}

static void read_codes(LeafReader *reader, u32 *codes, u32 count)
{
    hybrid_read(&reader->codes, codes, count);
    parquet_expect(largest_code(codes, count) < reader->dictionary->rows, "a code is outside its dictionary");
}

static void look_up(const LeafReader *reader, Harvest *harvest, const u32 *codes, u32 count)
{
    size_t width = reader->leaf->type->width;
    gather_values(extend(harvest, &harvest->values, count, width), reader->dictionary->data, width, codes, count);
}

static void harvest_values(LeafReader *reader, Harvest *harvest, u32 count)
{
    if (!reader->is_started)
        start_values(reader);
    if (!reader->has_codes) {
        if (harvest->codes.size)
            look_up(reader, harvest, (const u32 *)harvest->codes.data, harvest->present);
        harvest->codes.size = 0;
        values_read(&reader->values, harvest->arena,
                    extend(harvest, &harvest->values, count, reader->leaf->type->width), count);
    } else if (holds_strings(reader) && !harvest->values.size) {
        read_codes(reader, extend(harvest, &harvest->codes, count, sizeof(u32)), count);
    } else {
        u32 codes[TILE];
        for (u32 done = 0; done < count; done += TILE) {
            read_codes(reader, codes, MIN(TILE, count - done));
            look_up(reader, harvest, codes, MIN(TILE, count - done));
        }
    }
    harvest->present += count;
}

KERNEL u32 count_level(const u8 *levels, size_t count, u8 level)
{
    u32 found = 0;
    for (size_t i = 0; i < count; i++)
        found += levels[i] == level;
    return found;
}

/* Returns how many of the entries have a value. */
static u32 harvest_definitions(LeafReader *reader, Harvest *harvest, u32 count)
{
    Levels largest = reader->leaf->largest;
    if (largest.definition == 0)
        return count;
    u32 leading = hybrid_skip_repeats(&reader->page.definitions, largest.definition, count);
    if (leading == count && !harvest->definitions.size && !largest.repetition)
        return count;
    size_t known = harvest->entries - harvest->definitions.size + leading;
    u8 *levels = extend(harvest, &harvest->definitions, known + count - leading, 1);
    memset(levels, largest.definition, known);
    hybrid_read_bytes(&reader->page.definitions, levels + known, count - leading);
    return leading + count_level(levels + known, count - leading, largest.definition);
}

static void harvest_entries(LeafReader *reader, Harvest *harvest, u32 count)
{
    u32 present = harvest_definitions(reader, harvest, count);
    if (present)
        harvest_values(reader, harvest, present);
    harvest->entries += count;
    reader->page_entries -= count;
}

static void harvest_flat(LeafReader *reader, Harvest *harvest)
{
    while (harvest->entries < harvest->rows) {
        if (!reader->page_entries)
            enter_page(reader, locate_data_page(reader));
        harvest_entries(reader, harvest, MIN(reader->page_entries, harvest->rows - harvest->entries));
    }
}

static void harvest_repeated(LeafReader *reader, Harvest *harvest)
{
    u32 rows = 0;
    while (reader->page_entries || reader->entries_ahead) {
        if (!reader->page_entries)
            enter_page(reader, locate_data_page(reader));
        if (reader->repetitions_used == reader->repetitions_decoded) {
            reader->repetitions_used = 0;
            reader->repetitions_decoded = MIN(TILE, reader->page_entries);
            hybrid_read_bytes(&reader->page.repetitions, reader->repetitions, reader->repetitions_decoded);
        }
        const u8 *levels = reader->repetitions + reader->repetitions_used;
        u32 decoded = reader->repetitions_decoded - reader->repetitions_used;
        u32 count = 0;
        for (; count < decoded && (levels[count] || rows < harvest->rows); count++)
            rows += levels[count] == 0;
        if (harvest->entries + count > MOST_BLOCK_ENTRIES)
            fail(TOO_LARGE_ARRAY_SIZE, "A block of Parquet rows has over %d list elements", MOST_BLOCK_ENTRIES);
        buffer_add(&harvest->repetitions, levels, count);
        harvest_entries(reader, harvest, count);
        reader->repetitions_used += count;
        if (count < decoded)
            break;
    }
    parquet_expect(rows == harvest->rows, "a column has too few rows");
}

static Harvest harvest_rows(LeafReader *reader, Arena *arena, u32 rows)
{
    FOR_EACH (page, reader->spent_pages)
        arena_destroy(*page);
    reader->spent_pages.count = 0;
    Harvest harvest = { arena, rows, 0, 0, { arena }, { arena }, { arena }, { arena } };
    if (reader->leaf->largest.repetition)
        harvest_repeated(reader, &harvest);
    else
        harvest_flat(reader, &harvest);
    return harvest;
}

KERNEL void mark_absent(u8 *restrict absent, const u8 *definitions, size_t count, u8 level)
{
    for (size_t i = 0; i < count; i++)
        absent[i] = definitions[i] != level;
}

/* A byte for each row of the leaf, set where it has no value. Entries for empty lists are not rows. */
static u8 *absent_rows(const ParquetNode *leaf, const Harvest *harvest, u32 *rows)
{
    const u8 *definitions = (const u8 *)harvest->definitions.data;
    u8 *absent = ARENA_ARRAY(harvest->arena, u8, harvest->entries);
    mark_absent(absent, definitions, harvest->entries, leaf->largest.definition);
    *rows = leaf->row.definition ? 0 : harvest->entries;
    for (u32 i = 0; leaf->row.definition && i < harvest->entries; i++) {
        absent[*rows] = absent[i];
        *rows += definitions[i] >= leaf->row.definition;
    }
    return absent;
}

INLINE void spread_width(u8 *out, const u8 *dense, const u8 *absent, const void *filler, size_t rows, size_t width)
{
    for (size_t row = 0; row < rows;) {
        if (row + sizeof(u64) <= rows && !load_u64(absent + row)) {
            memcpy(out + row * width, dense, sizeof(u64) * width);
            dense += sizeof(u64) * width;
            row += sizeof(u64);
            continue;
        }
        for (size_t end = MIN(row + sizeof(u64), rows); row < end; row++) {
            const u8 *choices[] = { dense, filler };
            memcpy(out + row * width, choices[absent[row]], width);
            dense += (1 - absent[row]) * width;
        }
    }
}

/* Gives absent rows their place among the values, and `filler` to hold. */
static void *spread(Arena *arena, const void *dense, const u8 *absent, const void *filler, u32 rows, size_t width)
{
    u8 *out = arena_array(arena, rows, width);
    if (width == sizeof(u32))
        spread_width(out, dense, absent, filler, rows, sizeof(u32));
    else if (width == sizeof(u64))
        spread_width(out, dense, absent, filler, rows, sizeof(u64));
    else if (width == sizeof(Str))
        spread_width(out, dense, absent, filler, rows, sizeof(Str));
    else
        spread_width(out, dense, absent, filler, rows, width);
    return out;
}

static const Vector *finish_values(const LeafReader *reader, Harvest *harvest)
{
    Arena *arena = harvest->arena;
    const Type *type = reader->leaf->type;
    u32 rows = harvest->present;
    const u8 *absent = harvest->present < harvest->entries ? absent_rows(reader->leaf, harvest, &rows) : NULL;
    if (harvest->present == 0)
        return rows ? vector_defaults(arena, type, rows) : vector_new(arena, type, 0);
    const u32 *codes = harvest->codes.size ? (const u32 *)harvest->codes.data : NULL;
    if (rows == harvest->present)
        return codes ? vector_dictionary(arena, reader->dictionary, codes, rows)
                     : vector_over(arena, type, harvest->values.data, NULL, rows);
    if (codes)
        return vector_dictionary(arena, reader->dictionary_with_null,
                                 spread(arena, codes, absent, &reader->dictionary->rows, rows, sizeof(u32)), rows);
    void *values = spread(arena, harvest->values.data, absent, absent_value(arena, type), rows, type->width);
    return vector_over(arena, type, values, type->nullable ? absent : NULL, rows);
}

LeafBlock leaf_reader_read(LeafReader *reader, Arena *arena, u32 rows)
{
    Harvest harvest = harvest_rows(reader, arena, rows);
    return (LeafBlock){ finish_values(reader, &harvest), harvest.entries, (const u8 *)harvest.definitions.data,
                        (const u8 *)harvest.repetitions.data };
}

/* In a flat column an entry is a row. Returns how many rows remain to be skipped in the page that it enters. */
static u64 skip_pages(LeafReader *reader, u64 rows)
{
    if (rows < reader->page_entries)
        return rows;
    rows -= reader->page_entries;
    reader->page_entries = 0;
    while (rows) {
        PageLocation page = locate_data_page(reader);
        if (rows < page.header.value_count) {
            enter_page(reader, page);
            break;
        }
        rows -= page.header.value_count;
    }
    return rows;
}

void leaf_reader_skip(LeafReader *reader, u64 rows)
{
    if (!reader->leaf->largest.repetition)
        rows = skip_pages(reader, rows);
    for (u64 done = 0; done < rows; done += SKIPPED_AT_ONCE) {
        Arena *scratch = arena_child(reader->arena);
        harvest_rows(reader, scratch, MIN(SKIPPED_AT_ONCE, rows - done));
        arena_destroy(scratch);
    }
}
