#include "sql/engines/merge_tree/summary.h"

#include <xxhash.h>

#include "runtime/column/compare.h"
#include "runtime/column/row_binary.h"
#include "sql/engines/merge_tree/columns.h"
#include "sql/engines/merge_tree/damage.h"
#include "sql/syntax/print.h"

#define SUMMARY_VERSION 1

#define NUMBER_FIELDS(X)   \
    X(uncompressed_bytes); \
    X(segment_count);      \
    X(granule_count);      \
    X(fold_signature);     \
    X(deleted_rows);       \
    X(dead_bytes);         \
    X(schema_version);     \
    X(codec_signature);    \
    X(expiry.signature);   \
    X(expiry.applied_at);  \
    X(expiry.next_due);    \
    X(expiry.all_due)

static Cursor cursor_of(Str bytes)
{
    return cursor_over(bytes, CORRUPTED_DATA, "A part's summary in the catalog");
}

void summary_put_row(Buffer *out, const Block *block, u32 row)
{
    for (u32 i = 0; i < block->count; i++)
        value_encode(out, block->columns[i]->type, block->columns[i], row);
}

/* Takes a row of the key from each cursor. */
static Block get_rows(Arena *arena, const TableKey *key, Cursor *cursors, u32 count)
{
    Block block = block_new(arena, key->exprs.count, count);
    for (u32 column = 0; column < block.count; column++) {
        Builder builder = builder_start(arena, key->exprs.items[column]->type, count);
        for (u32 i = 0; i < count; i++)
            value_decode(&builder, &cursors[i]);
        block.columns[column] = builder_finish(&builder);
    }
    return block;
}

/* Adds the column's id and its bounds over all segments, unless one of those has none. */
static void put_column_bounds(Buffer *out, Part *part, const PartColumn *column)
{
    const Vector *low = NULL;
    const Vector *high = NULL;
    bool any_nulls = false;
    for (u32 segment = 0; segment < part_segment_count(part); segment++) {
        bool has_nulls = false;
        const Vector *bounds = part_bounds(out->arena, part, column, segment, &has_nulls);
        if (!bounds)
            return;
        any_nulls |= has_nulls;
        low = !low || value_compare(bounds, 0, low, 0, false) < 0 ? bounds : low;
        high = !high || value_compare(bounds, 1, high, 1, false) > 0 ? bounds : high;
    }
    Buffer entry = { out->arena };
    buffer_add_byte(&entry, any_nulls);
    value_encode(&entry, column->type, low, 0);
    value_encode(&entry, column->type, high, 1);
    buffer_add_varint(out, column->id);
    buffer_add_sized(out, buffer_finish(&entry));
}

u64 fold_signature(Arena *arena, const Table *table)
{
    Buffer text = { arena };
    print_engine(&text, &(EngineClauses){ table->definition->create.storage.engine });
    buffer_add_str(&text, table->sorting_key.text);
    /* A row's sums may all be zero once a column has been dropped. */
    for (u32 i = 0; table->engine == ENGINE_SUMMING && i < table->fields.count; i++)
        buffer_add_varint(&text, table->columns[i].id);
    return XXH3_64bits(text.data, text.size) | 1;
}

bool summary_is_folded(Arena *arena, const Table *table, const Summary *summary)
{
    return !engine_folds(table->engine) || summary->fold_signature == fold_signature(arena, table);
}

u64 codec_signature(const Table *table)
{
    u64 signature = 0;
    for (u32 i = 0; i < table->fields.count; i++) {
        Codec codec = table->columns[i].codec;
        signature += table->columns[i].id * (codec.kind + (u64)codec.level * (CODEC_ZSTD + 1));
    }
    return signature;
}

Summary summary_make(Arena *arena, const Table *table, Exprs bounded, Part *part, const Block *partition_value)
{
    Buffer value = { arena };
    summary_put_row(&value, partition_value, 0);

    Buffer bounds = { arena };
    FOR_EACH (expr, bounded) {
        PartColumn column = stored_column(table, (*expr)->column);
        put_column_bounds(&bounds, part, &column);
    }

    Buffer key_range = { arena };
    Block index = stored_index(arena, table, part, table->primary_key.exprs.count);
    summary_put_row(&key_range, &index, 0);
    summary_put_row(&key_range, &index, part_granule_count(part));

    return (Summary){
        .segment_count = part_segment_count(part),
        .granule_count = part_granule_count(part),
        .schema_version = table->stored.schema_version,
        .codec_signature = codec_signature(table),
        .partition_value = buffer_finish(&value),
        .column_bounds = buffer_finish(&bounds),
        .key_range = buffer_finish(&key_range),
    };
}

Str summary_encode(Arena *arena, const Summary *summary)
{
    Buffer out = { arena };
    buffer_add_byte(&out, SUMMARY_VERSION);
#define PUT_NUMBER(field) buffer_add_varint(&out, summary->field)
    NUMBER_FIELDS(PUT_NUMBER);
    for (u32 i = 0; i < MOST_MOVE_RULES; i++)
        PUT_NUMBER(expiry.move_due[i]);
    buffer_add_sized(&out, summary->partition_value);
    buffer_add_sized(&out, summary->column_bounds);
    buffer_add_sized(&out, summary->key_range);
    return buffer_finish(&out);
}

Summary summary_of(const CatalogPart *part)
{
    damage_check_row(part);
    Cursor in = cursor_of(part->summary);
    cursor_expect(&in, cursor_u8(&in) == SUMMARY_VERSION, "its version is unknown");
    Summary summary;
#define GET_NUMBER(field) summary.field = cursor_varint(&in)
    NUMBER_FIELDS(GET_NUMBER);
    for (u32 i = 0; i < MOST_MOVE_RULES; i++)
        GET_NUMBER(expiry.move_due[i]);
    summary.partition_value = cursor_sized(&in);
    summary.column_bounds = cursor_sized(&in);
    summary.key_range = cursor_sized(&in);
    cursor_expect(&in, summary.segment_count > 0, "it has no segments");
    return summary;
}

Summary summary_to_list(const CatalogPart *part)
{
    return part->is_damaged ? (Summary){ 0 } : summary_of(part);
}

Block summary_partition_values(Arena *arena, const Table *table, const CatalogPart *parts, u32 count)
{
    Cursor *cursors = ARENA_ARRAY(arena, Cursor, count);
    for (u32 i = 0; i < count; i++)
        cursors[i] = cursor_of(summary_of(&parts[i]).partition_value);
    return get_rows(arena, &table->partition_key, cursors, count);
}

void summary_key_ranges(Arena *arena, const Table *table, const CatalogPart *parts, u32 count, Block *first,
                        Block *last)
{
    Cursor *cursors = ARENA_ARRAY(arena, Cursor, count);
    for (u32 i = 0; i < count; i++)
        cursors[i] = cursor_of(summary_of(&parts[i]).key_range);
    *first = get_rows(arena, &table->primary_key, cursors, count);
    *last = get_rows(arena, &table->primary_key, cursors, count);
}

/* Empty if the part has no bounds for the column. */
static Str find_column_bounds(const CatalogPart *part, u64 column_id)
{
    for (Cursor in = cursor_of(summary_of(part).column_bounds); cursor_left(&in);) {
        u64 id = cursor_varint(&in);
        Str entry = cursor_sized(&in);
        if (id == column_id)
            return entry;
    }
    return (Str){ 0 };
}

Bounds summary_column_bounds(Arena *arena, const Table *table, u32 position, const CatalogPart *parts, u32 count)
{
    const Type *type = table->fields.items[position].type;
    Builder low = builder_start(arena, type, count);
    Builder high = builder_start(arena, type, count);
    u8 *unknown = ARENA_ZEROED(arena, u8, count);
    u8 *has_nulls = ARENA_ZEROED(arena, u8, count);
    for (u32 i = 0; i < count; i++) {
        Str entry = find_column_bounds(&parts[i], table->columns[position].id);
        if (entry.size == 0) {
            unknown[i] = true;
            builder_add_default(&low);
            builder_add_default(&high);
            continue;
        }
        Cursor in = cursor_of(entry);
        has_nulls[i] = cursor_u8(&in);
        value_decode(&low, &in);
        value_decode(&high, &in);
    }
    return (Bounds){ builder_finish(&low), builder_finish(&high), unknown, has_nulls };
}
