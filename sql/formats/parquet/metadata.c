/* Parses the footer and page headers. The numbers in each switch are the field ids of parquet.thrift. */
#include "sql/formats/parquet/metadata.h"

#include "sql/formats/parquet/thrift.h"

#define MOST_SCHEMA_ELEMENTS 1000000
#define MOST_GROUP_ROWS ((u64)1 << 36)

bool annotation_of_converted(u32 converted, Annotation *annotation)
{
    static const Annotation annotations[] = {
        { LOGICAL_STRING },
        { LOGICAL_MAP },
        { LOGICAL_MAP },
        { LOGICAL_LIST },
        { LOGICAL_ENUM },
        { LOGICAL_DECIMAL },
        { LOGICAL_DATE },
        { LOGICAL_TIME, .scale = 3 },
        { LOGICAL_TIME, .scale = 6 },
        { LOGICAL_TIMESTAMP, .scale = 3 },
        { LOGICAL_TIMESTAMP, .scale = 6 },
        { LOGICAL_INTEGER, 8 },
        { LOGICAL_INTEGER, 16 },
        { LOGICAL_INTEGER, 32 },
        { LOGICAL_INTEGER, 64 },
        { LOGICAL_INTEGER, 8, true },
        { LOGICAL_INTEGER, 16, true },
        { LOGICAL_INTEGER, 32, true },
        { LOGICAL_INTEGER, 64, true },
        { LOGICAL_JSON },
    };
    if (converted >= COUNT_OF(annotations))
        return false;
    *annotation = annotations[converted];
    return true;
}

u32 physical_width(const SchemaElement *element)
{
    static const u8 widths[PHYSICAL_NONE + 1] = { 1, 4, 8, 12, 4, 8 };
    return element->physical == PHYSICAL_FIXED_BYTES ? element->length : widths[element->physical];
}

/* Members 1 to 3 of the union are milliseconds, microseconds and nanoseconds. */
static u32 parse_time_scale(ThriftReader unit)
{
    u32 scale = 0;
    while (thrift_next(&unit)) {
        parquet_expect(unit.id >= 1 && unit.id <= 3, "a time has an unknown unit");
        scale = 3 * unit.id;
        thrift_skip(&unit);
    }
    return scale;
}

static Annotation parse_logical_parameters(ThriftReader field, Logical logical)
{
    Annotation annotation = { logical };
    while (thrift_next(&field)) {
        if (logical == LOGICAL_DECIMAL && field.id == 1)
            annotation.scale = thrift_u32(&field);
        else if (logical == LOGICAL_DECIMAL && field.id == 2)
            annotation.precision = thrift_u32(&field);
        else if (logical == LOGICAL_INTEGER && field.id == 1)
            annotation.bits = thrift_u32(&field);
        else if (logical == LOGICAL_INTEGER && field.id == 2)
            annotation.is_signed = thrift_bool(&field);
        else if ((logical == LOGICAL_TIME || logical == LOGICAL_TIMESTAMP) && field.id == 2)
            annotation.scale = parse_time_scale(thrift_struct(&field));
        else if (logical == LOGICAL_TIMESTAMP && field.id == 1)
            annotation.is_local = !thrift_bool(&field);
        else
            thrift_skip(&field);
    }
    return annotation;
}

static Annotation parse_logical(ThriftReader member)
{
    Annotation annotation = { 0 };
    while (thrift_next(&member))
        annotation = parse_logical_parameters(thrift_struct(&member), member.id);
    return annotation;
}

static SchemaElement parse_element(ThriftReader field)
{
    SchemaElement element = { STR(""), PHYSICAL_NONE };
    Annotation converted = { 0 };
    i64 scale = 0;
    i64 precision = 0;
    while (thrift_next(&field)) {
        switch (field.id) {
        case 1:
            element.physical = thrift_u32(&field);
            break;
        case 2:
            element.length = thrift_integer(&field);
            break;
        case 3:
            element.repetition = thrift_integer(&field);
            break;
        case 4:
            element.name = thrift_binary(&field);
            break;
        case 5:
            element.child_count = thrift_u32(&field);
            break;
        case 6:
            annotation_of_converted(thrift_integer(&field), &converted);
            break;
        case 7:
            scale = thrift_integer(&field);
            break;
        case 8:
            precision = thrift_integer(&field);
            break;
        case 10:
            element.annotation = parse_logical(thrift_struct(&field));
            break;
        default:
            thrift_skip(&field);
        }
    }
    if (converted.logical == LOGICAL_DECIMAL)
        converted = (Annotation){ LOGICAL_DECIMAL, .scale = scale, .precision = precision };
    if (element.annotation.logical == LOGICAL_NONE)
        element.annotation = converted;
    if (element.child_count)
        element.physical = PHYSICAL_NONE;
    parquet_expect(element.physical <= PHYSICAL_NONE, "a column has an unknown type");
    return element;
}

/* Fields 1 and 2, an older range, are left out: writers disagreed about their order. */
static ChunkStatistics parse_statistics(ThriftReader field)
{
    ChunkStatistics statistics = { .null_count = -1 };
    while (thrift_next(&field)) {
        if (field.id == 3)
            statistics.null_count = thrift_integer(&field);
        else if (field.id == 5)
            statistics.maximum = thrift_binary(&field);
        else if (field.id == 6)
            statistics.minimum = thrift_binary(&field);
        else
            thrift_skip(&field);
    }
    return statistics;
}

static ColumnChunk parse_chunk_metadata(ThriftReader field)
{
    ColumnChunk chunk = { .statistics.null_count = -1 };
    while (thrift_next(&field)) {
        switch (field.id) {
        case 4:
            chunk.codec = thrift_u32(&field);
            parquet_expect(chunk.codec <= PACKING_LZ4, "a column has an unknown codec");
            break;
        case 5:
            chunk.value_count = thrift_u64(&field);
            break;
        case 6:
            chunk.uncompressed_size = thrift_u64(&field);
            break;
        case 7:
            chunk.compressed_size = thrift_u64(&field);
            break;
        case 9:
            chunk.data_offset = thrift_integer(&field);
            break;
        case 11:
            chunk.offset = thrift_integer(&field);
            break;
        case 12:
            chunk.statistics = parse_statistics(thrift_struct(&field));
            break;
        default:
            thrift_skip(&field);
        }
    }
    /* Some writers put zero for a dictionary that is absent. */
    if (chunk.offset == 0 || chunk.offset > chunk.data_offset)
        chunk.offset = chunk.data_offset;
    return chunk;
}

static ColumnChunk parse_chunk(ThriftReader field)
{
    ColumnChunk chunk = { 0 };
    bool has_metadata = false;
    FileExtent places = { 0 };
    FileExtent ranges = { 0 };
    while (thrift_next(&field)) {
        if (field.id == 1) {
            if (thrift_binary(&field).size)
                fail(NOT_IMPLEMENTED, "Parquet columns that lie in another file are not supported");
        } else if (field.id == 3) {
            chunk = parse_chunk_metadata(thrift_struct(&field));
            has_metadata = true;
        } else if (field.id == 4 || field.id == 6) {
            (field.id == 4 ? &places : &ranges)->offset = thrift_integer(&field);
        } else if (field.id == 5 || field.id == 7) {
            (field.id == 5 ? &places : &ranges)->size = thrift_integer(&field);
        } else if (field.id == 8) {
            fail(NOT_IMPLEMENTED, "Encrypted Parquet columns are not supported");
        } else {
            thrift_skip(&field);
        }
    }
    parquet_expect(has_metadata, "a column has no metadata");
    chunk.page_places = places;
    chunk.page_ranges = ranges;
    return chunk;
}

static RowGroup parse_group(Arena *arena, ThriftReader field)
{
    RowGroup group = { 0 };
    while (thrift_next(&field)) {
        if (field.id == 1) {
            u32 count = thrift_struct_list(&field);
            parquet_expect(count <= MOST_SCHEMA_ELEMENTS, "a row group has over a million columns");
            for (; count; count--)
                LIST_ADD(arena, &group.chunks, parse_chunk((ThriftReader){ field.cursor }));
        } else if (field.id == 3) {
            group.rows = thrift_u64(&field);
        } else {
            thrift_skip(&field);
        }
    }
    parquet_expect(group.rows <= MOST_GROUP_ROWS, "a row group claims too many rows");
    parquet_expect(group.rows == 0 || group.chunks.count, "a row group has no columns");
    FOR_EACH (chunk, group.chunks)
        parquet_expect(chunk->value_count >= group.rows, "a column has fewer values than its row group has rows");
    return group;
}

Footer footer_parse(Arena *arena, Str bytes)
{
    Footer footer = { 0 };
    Cursor cursor = parquet_cursor(bytes);
    for (ThriftReader field = { &cursor }; thrift_next(&field);) {
        if (field.id == 2) {
            for (u32 count = thrift_struct_list(&field); count; count--) {
                parquet_expect(footer.schema.count + count <= MOST_SCHEMA_ELEMENTS, "it has over a million columns");
                LIST_ADD(arena, &footer.schema, parse_element((ThriftReader){ &cursor }));
            }
        } else if (field.id == 4) {
            for (u32 count = thrift_struct_list(&field); count; count--) {
                RowGroup group = parse_group(arena, (ThriftReader){ &cursor });
                if (group.rows)
                    LIST_ADD(arena, &footer.groups, group);
            }
        } else {
            thrift_skip(&field);
        }
    }
    return footer;
}

/* A dictionary page's header starts with the same two fields, and has no others of these kinds. */
static void parse_page_v1(ThriftReader field, PageHeader *header)
{
    while (thrift_next(&field)) {
        if (field.id == 1)
            header->value_count = thrift_u32(&field);
        else if (field.id == 2)
            header->encoding = thrift_u32(&field);
        else if (field.id == 3 && field.kind == THRIFT_I32)
            header->definition_encoding = thrift_u32(&field);
        else if (field.id == 4 && field.kind == THRIFT_I32)
            header->repetition_encoding = thrift_u32(&field);
        else
            thrift_skip(&field);
    }
}

static void parse_page_v2(ThriftReader field, PageHeader *header)
{
    while (thrift_next(&field)) {
        if (field.id == 1)
            header->value_count = thrift_u32(&field);
        else if (field.id == 4)
            header->encoding = thrift_u32(&field);
        else if (field.id == 5)
            header->definition_size = thrift_u32(&field);
        else if (field.id == 6)
            header->repetition_size = thrift_u32(&field);
        else if (field.id == 7)
            header->is_stored_raw = !thrift_bool(&field);
        else
            thrift_skip(&field);
    }
}

PageHeader page_header_parse(Cursor *cursor)
{
    PageHeader header = { 0 };
    for (ThriftReader field = { cursor }; thrift_next(&field);) {
        switch (field.id) {
        case 1:
            header.kind = thrift_u32(&field);
            break;
        case 2:
            header.uncompressed_size = thrift_u32(&field);
            break;
        case 3:
            header.compressed_size = thrift_u32(&field);
            break;
        case 4:
            header.checksum = thrift_integer(&field);
            header.has_checksum = true;
            break;
        case 5:
        case 7:
            parse_page_v1(thrift_struct(&field), &header);
            break;
        case 8:
            parse_page_v2(thrift_struct(&field), &header);
            break;
        default:
            thrift_skip(&field);
        }
    }
    return header;
}
