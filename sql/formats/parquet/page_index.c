/* The numbers are the field ids of parquet.thrift's OffsetIndex and ColumnIndex. */
#include "sql/formats/parquet/page_index.h"

#include "sql/formats/parquet/thrift.h"

#define LARGEST_INDEX (64 * MIB)
#define UNORDERED 0

static PageIndex parse_places(Arena *arena, Cursor cursor)
{
    PageIndex index = { 0 };
    for (ThriftReader field = { &cursor }; thrift_next(&field);) {
        if (field.id != 1) {
            thrift_skip(&field);
            continue;
        }
        for (u32 count = thrift_struct_list(&field); count; count--) {
            PageEntry entry = { .statistics.null_count = -1 };
            for (ThriftReader place = { &cursor }; thrift_next(&place);) {
                if (place.id == 3)
                    entry.first_row = thrift_u64(&place);
                else
                    thrift_skip(&place);
            }
            parquet_expect(index.count ? entry.first_row >= index.items[index.count - 1].first_row
                                       : entry.first_row == 0,
                           "a page index is out of order");
            LIST_ADD(arena, &index, entry);
        }
    }
    return index;
}

static void parse_ranges(Cursor cursor, PageIndex index)
{
    for (ThriftReader field = { &cursor }; thrift_next(&field);) {
        if (field.id > 3 && field.id != 5) {
            thrift_skip(&field);
            continue;
        }
        parquet_expect(thrift_list(&field) == index.count, "a page index does not cover its pages");
        FOR_EACH (entry, index) {
            if (field.id == 1)
                entry->is_all_null = cursor_u8(&cursor) == THRIFT_TRUE;
            else if (field.id == 5)
                entry->statistics.null_count = zigzag_to_signed(cursor_varint(&cursor));
            else
                *(field.id == 2 ? &entry->statistics.minimum : &entry->statistics.maximum) = cursor_sized(&cursor);
        }
    }
}

PageIndex page_index_read(const OriginReader *file, Arena *arena, const ColumnChunk *chunk)
{
    FileExtent places = chunk->page_places;
    FileExtent ranges = chunk->page_ranges;
    if (!places.size || !ranges.size || MAX(places.size, ranges.size) > LARGEST_INDEX)
        return (PageIndex){ 0 };
    PageIndex index = parse_places(arena, parquet_cursor(origin_load(file, arena, places.offset, places.size)));
    parse_ranges(parquet_cursor(origin_load(file, arena, ranges.offset, ranges.size)), index);
    return index;
}

static void write_places(ThriftWriter writer, PageIndex index, u64 chunk_offset)
{
    thrift_put_list(&writer, 1, THRIFT_STRUCT, index.count);
    FOR_EACH (entry, index) {
        ThriftWriter place = { writer.out };
        thrift_put_i64(&place, 1, (i64)(chunk_offset + entry->offset));
        thrift_put_i32(&place, 2, (i32)entry->size);
        thrift_put_i64(&place, 3, (i64)entry->first_row);
        thrift_end(&place);
    }
    thrift_end(&writer);
}

static void write_ranges(ThriftWriter writer, PageIndex index)
{
    thrift_put_list(&writer, 1, THRIFT_TRUE, index.count);
    FOR_EACH (entry, index)
        buffer_add_byte(writer.out, entry->is_all_null ? THRIFT_TRUE : THRIFT_FALSE);
    thrift_put_list(&writer, 2, THRIFT_BINARY, index.count);
    FOR_EACH (entry, index)
        buffer_add_sized(writer.out, entry->statistics.minimum);
    thrift_put_list(&writer, 3, THRIFT_BINARY, index.count);
    FOR_EACH (entry, index)
        buffer_add_sized(writer.out, entry->statistics.maximum);
    thrift_put_i32(&writer, 4, UNORDERED);
    thrift_put_list(&writer, 5, THRIFT_I64, index.count);
    FOR_EACH (entry, index)
        buffer_add_varint(writer.out, zigzag_from_signed(entry->statistics.null_count));
    thrift_end(&writer);
}

void page_index_write(Buffer *out, u64 out_offset, PageIndex index, ColumnChunk *chunk)
{
    size_t start = out->size;
    write_places((ThriftWriter){ out }, index, chunk->data_offset);
    chunk->page_places = (FileExtent){ out_offset + start, out->size - start };
    FOR_EACH (entry, index) {
        if (!entry->is_all_null && !entry->statistics.minimum.data)
            return;
    }
    start = out->size;
    write_ranges((ThriftWriter){ out }, index);
    chunk->page_ranges = (FileExtent){ out_offset + start, out->size - start };
}
