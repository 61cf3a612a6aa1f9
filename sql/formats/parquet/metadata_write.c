/* Writes the footer and page headers. The numbers are the field ids of parquet.thrift. */
#include "sql/formats/parquet/metadata.h"
#include "sql/formats/parquet/thrift.h"

#define FORMAT_VERSION 2

typedef LIST(Str) Path;

typedef struct {
    Physical physical;
    Path path;
} Leaf;

typedef LIST(Leaf) Leaves;

/* Older readers know only converted types. */
static void write_converted(ThriftWriter *element, const Annotation *annotation)
{
    bool is_decimal = annotation->logical == LOGICAL_DECIMAL;
    Annotation known;
    for (u32 converted = 0; annotation_of_converted(converted, &known); converted++) {
        if (known.logical == annotation->logical && known.bits == annotation->bits &&
            known.is_signed == annotation->is_signed && (is_decimal || known.scale == annotation->scale)) {
            thrift_put_i32(element, 6, (i32)converted);
            break;
        }
    }
    if (is_decimal) {
        thrift_put_i32(element, 7, (i32)annotation->scale);
        thrift_put_i32(element, 8, (i32)annotation->precision);
    }
}

static void write_logical(ThriftWriter member, const Annotation *annotation)
{
    ThriftWriter parameters = thrift_put_struct(&member, annotation->logical);
    if (annotation->logical == LOGICAL_DECIMAL) {
        thrift_put_i32(&parameters, 1, (i32)annotation->scale);
        thrift_put_i32(&parameters, 2, (i32)annotation->precision);
    } else if (annotation->logical == LOGICAL_INTEGER) {
        thrift_put_byte(&parameters, 1, annotation->bits);
        thrift_put_bool(&parameters, 2, annotation->is_signed);
    } else if (annotation->logical == LOGICAL_TIMESTAMP) {
        thrift_put_bool(&parameters, 1, true);
        ThriftWriter unit = thrift_put_struct(&parameters, 2);
        thrift_put_empty_struct(&unit, annotation->scale / 3);
        thrift_end(&unit);
    }
    thrift_end(&parameters);
    thrift_end(&member);
}

static void write_element(Buffer *out, const SchemaElement *element, bool is_root)
{
    ThriftWriter writer = { out };
    if (element->physical != PHYSICAL_NONE)
        thrift_put_i32(&writer, 1, element->physical);
    if (element->physical == PHYSICAL_FIXED_BYTES)
        thrift_put_i32(&writer, 2, (i32)element->length);
    if (!is_root)
        thrift_put_i32(&writer, 3, element->repetition);
    thrift_put_binary(&writer, 4, element->name);
    if (element->child_count)
        thrift_put_i32(&writer, 5, (i32)element->child_count);
    if (element->annotation.logical != LOGICAL_NONE) {
        write_converted(&writer, &element->annotation);
        write_logical(thrift_put_struct(&writer, 10), &element->annotation);
    }
    thrift_end(&writer);
}

/* Returns the element after the subtree. */
static const SchemaElement *find_leaves(Arena *arena, const SchemaElement *parent, Path path, Leaves *leaves)
{
    const SchemaElement *next = parent + 1;
    if (!parent->child_count)
        LIST_ADD(arena, leaves, (Leaf){ parent->physical, path });
    for (u32 i = 0; i < parent->child_count; i++) {
        Path longer = { path.items, path.count };
        LIST_ADD(arena, &longer, next->name);
        next = find_leaves(arena, next, longer, leaves);
    }
    return next;
}

static void write_statistics(ThriftWriter writer, const ChunkStatistics *statistics)
{
    thrift_put_i64(&writer, 3, statistics->null_count);
    if (statistics->minimum.data) {
        thrift_put_binary(&writer, 5, statistics->maximum);
        thrift_put_binary(&writer, 6, statistics->minimum);
    }
    thrift_end(&writer);
}

static void write_chunk_metadata(ThriftWriter writer, const ColumnChunk *chunk, Leaf leaf)
{
    static const ParquetEncoding encodings[] = { PARQUET_PLAIN, PARQUET_RLE, PARQUET_RLE_DICTIONARY };
    bool has_dictionary = chunk->offset != chunk->data_offset;
    u32 encoding_count = COUNT_OF(encodings) - !has_dictionary;
    thrift_put_i32(&writer, 1, leaf.physical);
    thrift_put_list(&writer, 2, THRIFT_I32, encoding_count);
    for (u32 i = 0; i < encoding_count; i++)
        buffer_add_varint(writer.out, zigzag_from_signed(encodings[i]));
    thrift_put_list(&writer, 3, THRIFT_BINARY, leaf.path.count);
    FOR_EACH (name, leaf.path)
        buffer_add_sized(writer.out, *name);
    thrift_put_i32(&writer, 4, chunk->codec);
    thrift_put_i64(&writer, 5, (i64)chunk->value_count);
    thrift_put_i64(&writer, 6, (i64)chunk->uncompressed_size);
    thrift_put_i64(&writer, 7, (i64)chunk->compressed_size);
    thrift_put_i64(&writer, 9, (i64)chunk->data_offset);
    if (has_dictionary)
        thrift_put_i64(&writer, 11, (i64)chunk->offset);
    write_statistics(thrift_put_struct(&writer, 12), &chunk->statistics);
    thrift_end(&writer);
}

static void write_extent(ThriftWriter *chunk, u32 id, FileExtent extent)
{
    if (extent.size) {
        thrift_put_i64(chunk, id, (i64)extent.offset);
        thrift_put_i32(chunk, id + 1, (i32)extent.size);
    }
}

static void write_group(Buffer *out, const RowGroup *group, const Leaf *leaves)
{
    ThriftWriter writer = { out };
    u64 size = 0;
    thrift_put_list(&writer, 1, THRIFT_STRUCT, group->chunks.count);
    for (u32 i = 0; i < group->chunks.count; i++) {
        ThriftWriter chunk = { out };
        thrift_put_i64(&chunk, 2, 0);
        write_chunk_metadata(thrift_put_struct(&chunk, 3), &group->chunks.items[i], leaves[i]);
        write_extent(&chunk, 4, group->chunks.items[i].page_places);
        write_extent(&chunk, 6, group->chunks.items[i].page_ranges);
        thrift_end(&chunk);
        size += group->chunks.items[i].uncompressed_size;
    }
    thrift_put_i64(&writer, 2, (i64)size);
    thrift_put_i64(&writer, 3, (i64)group->rows);
    thrift_end(&writer);
}

void footer_write(Arena *arena, Buffer *out, Footer footer)
{
    Leaves leaves = { 0 };
    find_leaves(arena, footer.schema.items, (Path){ 0 }, &leaves);
    u64 rows = 0;
    FOR_EACH (group, footer.groups)
        rows += group->rows;

    ThriftWriter writer = { out };
    thrift_put_i32(&writer, 1, FORMAT_VERSION);
    thrift_put_list(&writer, 2, THRIFT_STRUCT, footer.schema.count);
    FOR_EACH (element, footer.schema)
        write_element(out, element, element == footer.schema.items);
    thrift_put_i64(&writer, 3, (i64)rows);
    thrift_put_list(&writer, 4, THRIFT_STRUCT, footer.groups.count);
    FOR_EACH (group, footer.groups)
        write_group(out, group, leaves.items);
    thrift_put_binary(&writer, 6, STR("Stoa"));
    /* Readers ignore statistics unless each leaf says that they follow its type's order. */
    thrift_put_list(&writer, 7, THRIFT_STRUCT, leaves.count);
    for (u32 i = 0; i < leaves.count; i++) {
        ThriftWriter order = { out };
        thrift_put_empty_struct(&order, 1);
        thrift_end(&order);
    }
    thrift_end(&writer);
}

void page_header_write(Buffer *out, const PageHeader *header)
{
    ThriftWriter writer = { out };
    thrift_put_i32(&writer, 1, header->kind);
    thrift_put_i32(&writer, 2, (i32)header->uncompressed_size);
    thrift_put_i32(&writer, 3, (i32)header->compressed_size);
    if (header->has_checksum)
        thrift_put_i32(&writer, 4, (i32)header->checksum);
    ThriftWriter details = thrift_put_struct(&writer, header->kind == PAGE_DATA ? 5 : 7);
    thrift_put_i32(&details, 1, (i32)header->value_count);
    thrift_put_i32(&details, 2, header->encoding);
    if (header->kind == PAGE_DATA) {
        thrift_put_i32(&details, 3, PARQUET_RLE);
        thrift_put_i32(&details, 4, PARQUET_RLE);
    }
    thrift_end(&details);
    thrift_end(&writer);
}
