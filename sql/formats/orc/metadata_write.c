#include "sql/formats/container/values.h"
#include "sql/formats/orc/metadata.h"
#include "sql/formats/orc/protobuf.h"

#define VERSION_0_12 "\0\x0c"
/* Says that the statistics lack the faults of early writers. */
#define WRITER_VERSION 6

void orc_add_stream_place(Buffer *out, u32 column, OrcStreamKind kind, u64 size)
{
    Buffer place = { out->arena };
    proto_add_number(&place, PLACE_KIND, kind);
    proto_add_number(&place, PLACE_COLUMN, column);
    proto_add_number(&place, PLACE_SIZE, size);
    proto_add_message(out, LAYOUT_STREAM, &place);
}

void orc_add_encoding(Buffer *out, u32 encoding, u32 dictionary_size)
{
    Buffer message = { out->arena };
    proto_add_number(&message, ENCODING_FLAGS, encoding);
    if (encoding & ORC_HAS_DICTIONARY)
        proto_add_number(&message, ENCODING_DICTIONARY_SIZE, dictionary_size);
    proto_add_message(out, LAYOUT_ENCODING, &message);
}

static void add_statistics(Buffer *out, u32 id, OrcColumns columns, const OrcStatistics *all)
{
    Buffer message = { out->arena };
    Buffer detail = { out->arena };
    for (u32 i = 0; i < columns.count; i++) {
        OrcKind kind = columns.items[i].kind;
        proto_add_number(&message, STATISTIC_VALUES, all[i].values);
        if (all[i].has_range) {
            proto_add_number(&detail, RANGE_LEAST, zigzag_from_signed(all[i].least));
            proto_add_number(&detail, RANGE_GREATEST, zigzag_from_signed(all[i].greatest));
            proto_add_message(&message, kind == ORC_DATE ? STATISTIC_DATES : STATISTIC_INTEGERS, &detail);
        } else if (kind == ORC_STRING || kind == ORC_BINARY) {
            proto_add_number(&detail, kind == ORC_BINARY ? BINARY_TOTAL : STRINGS_TOTAL,
                             zigzag_from_signed((i64)all[i].string_bytes));
            proto_add_message(&message, kind == ORC_BINARY ? STATISTIC_BINARY : STATISTIC_STRINGS, &detail);
        }
        proto_add_number(&message, STATISTIC_HAS_NULLS, all[i].has_nulls);
        proto_add_message(out, id, &message);
    }
}

void orc_add_stripe_statistics(Buffer *out, OrcColumns columns, const OrcStatistics *statistics)
{
    Buffer message = { out->arena };
    add_statistics(&message, ONLY_FIELD, columns, statistics);
    proto_add_message(out, ONLY_FIELD, &message);
}

static void add_stripes(Buffer *out, const OrcTail *tail)
{
    Buffer message = { out->arena };
    FOR_EACH (stripe, tail->stripes) {
        proto_add_number(&message, STRIPE_OFFSET, stripe->offset);
        proto_add_number(&message, STRIPE_INDEX_SIZE, stripe->index_size);
        proto_add_number(&message, STRIPE_DATA_SIZE, stripe->data_size);
        proto_add_number(&message, STRIPE_FOOTER_SIZE, stripe->footer_size);
        proto_add_number(&message, STRIPE_ROWS, stripe->rows);
        proto_add_message(out, TAIL_STRIPE, &message);
    }
}

static void add_columns(Buffer *out, OrcColumns columns)
{
    Buffer message = { out->arena };
    Buffer children = { out->arena };
    FOR_EACH (column, columns) {
        proto_add_number(&message, SCHEMA_KIND, column->kind);
        FOR_EACH (child, column->children)
            buffer_add_varint(&children, *child);
        if (children.size)
            proto_add_message(&message, SCHEMA_CHILD, &children);
        FOR_EACH (name, column->names)
            proto_add_bytes(&message, SCHEMA_NAME, *name);
        if (column->kind == ORC_DECIMAL) {
            proto_add_number(&message, SCHEMA_PRECISION, column->precision);
            proto_add_number(&message, SCHEMA_SCALE, column->scale);
        }
        proto_add_message(out, TAIL_TYPE, &message);
    }
}

static Str write_footer(Arena *arena, const OrcTail *tail)
{
    Buffer out = { arena };
    proto_add_number(&out, TAIL_HEADER_SIZE, strlen(ORC_MAGIC));
    proto_add_number(&out, TAIL_CONTENT_SIZE, tail->stripe_statistics.start);
    add_stripes(&out, tail);
    add_columns(&out, tail->columns);
    proto_add_number(&out, TAIL_ROWS, tail->rows);
    add_statistics(&out, TAIL_STATISTICS, tail->columns, tail->statistics.items);
    proto_add_number(&out, TAIL_INDEX_STRIDE, 0);
    return buffer_finish(&out);
}

Str orc_write_tail(Arena *arena, Packer *packer, const OrcTail *tail, Str stripe_statistics)
{
    Buffer out = { arena };
    orc_add_chunks(&out, packer, tail->codec, stripe_statistics);
    size_t footer_start = out.size;
    orc_add_chunks(&out, packer, tail->codec, write_footer(arena, tail));
    size_t script_start = out.size;
    u32 codec = 0;
    while (orc_packings[codec] != tail->codec.packing)
        codec++;
    proto_add_number(&out, SCRIPT_FOOTER_SIZE, script_start - footer_start);
    proto_add_number(&out, SCRIPT_CODEC, codec);
    proto_add_number(&out, SCRIPT_CHUNK_SIZE, tail->codec.chunk_size);
    proto_add_bytes(&out, SCRIPT_VERSION, STR(VERSION_0_12));
    proto_add_number(&out, SCRIPT_STATISTICS_SIZE, footer_start);
    proto_add_number(&out, SCRIPT_WRITER_VERSION, WRITER_VERSION);
    proto_add_bytes(&out, SCRIPT_MAGIC, STR(ORC_MAGIC));
    buffer_add_byte(&out, (char)(out.size - script_start));
    return buffer_finish(&out);
}
