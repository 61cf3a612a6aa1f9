#include "sql/formats/parquet/leaf_writer.h"

#include "runtime/column/selection.h"
#include "sql/formats/container/dictionary.h"
#include "sql/formats/container/values.h"
#include "sql/formats/parquet/hybrid.h"
#include "sql/formats/parquet/physical.h"
#include "sql/formats/parquet/range.h"

#define PAGE_ENTRIES BLOCK_ROWS
/* A dictionary is given up if, after this many values, nearly all are distinct. */
#define DICTIONARY_TRIAL 16384

struct LeafWriter {
    Arena *arena;
    const PageStyle *style;
    const ParquetNode *leaf;
    ColumnChunk chunk;
    u64 present;
    ValueRange range;
    Pieces pages;
    PageIndex index;
    u64 rows;

    bool uses_dictionary;
    ChunkDictionary dictionary;
    u32 entries_in_use; /* how much of the dictionary the finished pages may refer to */

    /* The page being filled. */
    u32 page_entries;
    u32 page_values;
    ValueRange page_range; /* of its plain values */
    Buffer repetitions;
    Buffer definitions;
    Buffer codes;
    Buffer plain; /* a Boolean is a byte until the page ends */
};

static bool holds_bytes(const SchemaElement *element)
{
    return element->physical == PHYSICAL_BYTES || element->physical == PHYSICAL_FIXED_BYTES;
}

LeafWriter *leaf_writer_create(Arena *arena, const PageStyle *style, const ParquetNode *leaf)
{
    const SchemaElement *element = &leaf->element;
    u32 width = holds_bytes(element) ? sizeof(Str) : physical_width(element);
    return ARENA_NEW(arena, LeafWriter, arena, style, leaf, { style->packing },
                     .range = { element, { arena }, { arena } }, .page_range = { element, { arena }, { arena } },
                     .uses_dictionary = style->largest_dictionary && element->physical != PHYSICAL_BOOLEAN,
                     .dictionary = { { arena }, width }, .repetitions = { arena }, .definitions = { arena },
                     .codes = { arena }, .plain = { arena });
}

static void add_plain(const LeafWriter *writer, Buffer *out, const void *values, u32 count)
{
    const SchemaElement *element = &writer->leaf->element;
    if (!holds_bytes(element)) {
        buffer_add(out, values, (size_t)count * physical_width(element));
        return;
    }
    const Str *strings = values;
    size_t prefix = element->physical == PHYSICAL_BYTES ? sizeof(u32) : 0;
    size_t total = count * prefix;
    for (u32 i = 0; i < count; i++)
        total += strings[i].size;
    char *at = buffer_reserve(out, total + COPY_SLACK);
    out->size += total;
    for (u32 i = 0; i < count; i++) {
        memcpy(at, &(u32){ strings[i].size }, sizeof(u32));
        copy_padded(at + prefix, strings[i].data, strings[i].size);
        at += prefix + strings[i].size;
    }
}

static Str seal_page(LeafWriter *writer, PageHeader header, Str body)
{
    if (body.size > LARGEST_PAGE)
        fail(TOO_LARGE_STRING_SIZE, "A Parquet page cannot hold more than 1 GiB");
    Str packed = packer_pack(writer->style->packer, writer->chunk.codec, body);
    header.uncompressed_size = body.size;
    header.compressed_size = packed.size;
    header.has_checksum = writer->style->has_checksums;
    header.checksum = header.has_checksum ? packer_checksum(packed) : 0;
    Buffer page = { writer->arena };
    page_header_write(&page, &header);
    writer->chunk.uncompressed_size += page.size + body.size;
    buffer_add_str(&page, packed);
    writer->chunk.compressed_size += page.size;
    return (Str){ page.data, page.size };
}

static void write_levels(Buffer *out, Buffer *levels, u8 largest)
{
    if (!largest)
        return;
    size_t start = out->size;
    buffer_add(out, &(u32){ 0 }, sizeof(u32));
    hybrid_write(out, (const u32 *)levels->data, levels->size / sizeof(u32), bit_width(largest));
    memcpy(out->data + start, &(u32){ out->size - start - sizeof(u32) }, sizeof(u32));
    levels->size = 0;
}

static void add_range_of_codes(LeafWriter *writer, Arena *scratch)
{
    const ChunkDictionary *dictionary = &writer->dictionary;
    const u32 *codes = (const u32 *)writer->codes.data;
    u8 *is_used = ARENA_ZEROED(scratch, u8, dictionary->count);
    for (size_t i = 0, count = writer->codes.size / sizeof *codes; i < count; i++)
        is_used[codes[i]] = 1;
    u32 *used = ARENA_ARRAY(scratch, u32, dictionary->count + SELECTION_SLACK);
    u32 count = select_nonzero(used, is_used, dictionary->count);
    void *values = arena_array(scratch, count, dictionary->width);
    gather_values(values, dictionary->entries.data, dictionary->width, used, count);
    range_add(&writer->page_range, values, count);
}

/* Without its size. */
static PageEntry describe_page(LeafWriter *writer, Arena *scratch)
{
    PageEntry entry = { writer->rows, writer->chunk.compressed_size, .is_all_null = !writer->page_values,
                        .statistics.null_count = writer->page_entries - writer->page_values };
    if (writer->codes.size)
        add_range_of_codes(writer, scratch);
    range_store(&writer->page_range, writer->arena, &entry.statistics);
    range_move(&writer->range, &writer->page_range);
    const u32 *repetitions = (const u32 *)writer->repetitions.data;
    writer->rows += writer->page_entries;
    for (size_t i = 0; i < writer->repetitions.size / sizeof *repetitions; i++)
        writer->rows -= repetitions[i] != 0;
    return entry;
}

static void end_page(LeafWriter *writer)
{
    Buffer body = { arena_child(writer->arena) };
    PageEntry entry = describe_page(writer, body.arena);
    write_levels(&body, &writer->repetitions, writer->leaf->largest.repetition);
    write_levels(&body, &writer->definitions, writer->leaf->largest.definition);
    PageHeader header = { PAGE_DATA, .value_count = writer->page_entries, .encoding = PARQUET_PLAIN };
    if (writer->codes.size) {
        header.encoding = PARQUET_RLE_DICTIONARY;
        writer->entries_in_use = writer->dictionary.count;
        u32 width = MAX(1, bit_width(writer->entries_in_use - 1));
        buffer_add_byte(&body, (char)width);
        hybrid_write(&body, (const u32 *)writer->codes.data, writer->codes.size / sizeof(u32), width);
    }
    if (writer->leaf->element.physical == PHYSICAL_BOOLEAN) {
        pack_bits((u8 *)writer->plain.data, (const u8 *)writer->plain.data, writer->plain.size);
        writer->plain.size = CEIL_DIV(writer->plain.size, 8);
    }
    if (body.size)
        buffer_add(&body, writer->plain.data, writer->plain.size);
    Str page = seal_page(writer, header, buffer_finish(body.size ? &body : &writer->plain));
    entry.size = page.size;
    LIST_ADD(writer->arena, &writer->pages, page);
    LIST_ADD(writer->arena, &writer->index, entry);
    arena_destroy(body.arena);
    writer->page_entries = 0;
    writer->page_values = 0;
    writer->codes.size = 0;
    writer->plain.size = 0;
}

static void add_levels(Buffer *buffer, const u32 *levels, u32 uniform, u32 count)
{
    u32 *out = (u32 *)buffer_reserve(buffer, count * sizeof(u32));
    buffer->size += count * sizeof(u32);
    for (u32 i = 0; i < count; i++)
        out[i] = levels ? levels[i] : uniform;
}

/* A vector that is a small dictionary already is looked up once for each entry. */
static void add_codes(LeafWriter *writer, Arena *scratch, const Vector *values)
{
    u32 *codes = (u32 *)buffer_reserve(&writer->codes, values->rows * sizeof(u32));
    writer->codes.size += values->rows * sizeof(u32);
    bool by_entry = values->form == VECTOR_DICTIONARY && values->entries->rows <= values->rows;
    if (by_entry)
        values = vector_prune_entries(scratch, values);
    const Vector *flat = by_entry ? values->entries : vector_flatten(scratch, values);
    u32 *flat_codes = by_entry ? ARENA_ARRAY(scratch, u32, flat->rows) : codes;
    chunk_dictionary_encode(&writer->dictionary, physical_values(scratch, &writer->leaf->element, flat), flat->rows,
                            flat_codes);
    if (by_entry)
        gather_values(codes, flat_codes, sizeof(u32), values->codes, values->rows);
}

static bool dictionary_pays(const LeafWriter *writer)
{
    const ChunkDictionary *dictionary = &writer->dictionary;
    if (dictionary->entries.size + dictionary->string_bytes > writer->style->largest_dictionary)
        return false;
    return writer->present < DICTIONARY_TRIAL || dictionary->count < writer->present - writer->present / 8;
}

/* Finished pages keep their codes. The page being filled turns plain. */
static void give_up_dictionary(LeafWriter *writer, Arena *scratch)
{
    const ChunkDictionary *dictionary = &writer->dictionary;
    u32 count = writer->codes.size / sizeof(u32);
    void *values = arena_array(scratch, count, dictionary->width);
    gather_values(values, dictionary->entries.data, dictionary->width, (const u32 *)writer->codes.data, count);
    range_add(&writer->page_range, values, count);
    add_plain(writer, &writer->plain, values, count);
    writer->codes.size = 0;
    writer->uses_dictionary = false;
}

static void add_values(LeafWriter *writer, Arena *scratch, const Vector *values)
{
    writer->present += values->rows;
    writer->page_values += values->rows;
    if (writer->uses_dictionary) {
        add_codes(writer, scratch, values);
        if (!dictionary_pays(writer))
            give_up_dictionary(writer, scratch);
        return;
    }
    const void *physical = physical_values(scratch, &writer->leaf->element, vector_flatten(scratch, values));
    range_add(&writer->page_range, physical, values->rows);
    add_plain(writer, &writer->plain, physical, values->rows);
}

void leaf_writer_add(LeafWriter *writer, Arena *scratch, const Vector *values, Entries entries)
{
    if (writer->leaf->largest.repetition)
        add_levels(&writer->repetitions, entries.repetitions, 0, entries.count);
    if (writer->leaf->largest.definition)
        add_levels(&writer->definitions, entries.definitions, entries.defined, entries.count);
    if (values->rows)
        add_values(writer, scratch, values);
    writer->page_entries += entries.count;
    writer->chunk.value_count += entries.count;
    if (writer->page_entries >= PAGE_ENTRIES || writer->plain.size >= PAGE_BYTES / 2)
        end_page(writer);
}

ColumnChunk leaf_writer_finish(LeafWriter *writer, Arena *lasting, Pieces *pieces, PageIndex *index)
{
    if (writer->page_entries)
        end_page(writer);
    if (writer->entries_in_use) {
        add_plain(writer, &writer->plain, writer->dictionary.entries.data, writer->entries_in_use);
        PageHeader header = { PAGE_DICTIONARY, .value_count = writer->entries_in_use, .encoding = PARQUET_PLAIN };
        Str page = seal_page(writer, header, buffer_finish(&writer->plain));
        LIST_ADD(writer->arena, pieces, page);
        writer->chunk.data_offset = page.size;
    }
    FOR_EACH (page, writer->pages)
        LIST_ADD(writer->arena, pieces, *page);
    writer->chunk.statistics.null_count = (i64)(writer->chunk.value_count - writer->present);
    range_store(&writer->range, lasting, &writer->chunk.statistics);
    *index = writer->index;
    return writer->chunk;
}
