#include "sql/engines/merge_tree/partition.h"

#include <time.h>
#include <xxhash.h>

#include "runtime/time/calendar.h"
#include "sql/analysis/analyze.h"
#include "sql/engines/merge_tree/summary.h"
#include "sql/formats/value_text.h"
#include "sql/functions/cast.h"

static bool has_readable_id(const Vector *value)
{
    TypeId id = value->type->id;
    return layout_is_native_integer(value->type->layout) && id != TYPE_DECIMAL && id != TYPE_DATETIME64 &&
           !vector_is_null(value, 0);
}

static void add_readable_id(Buffer *out, const Vector *value)
{
    i64 number = vector_integer(value, 0);
    if (value->type->id == TYPE_DATE) {
        struct tm day;
        gmtime_r(&(time_t){ number * SECONDS_PER_DAY }, &day);
        buffer_printf(out, "%04d%02d%02d", 1900 + day.tm_year, 1 + day.tm_mon, day.tm_mday);
    } else if (value->type->layout == LAYOUT_U64) {
        buffer_printf(out, "%lu", (u64)number);
    } else {
        buffer_printf(out, "%ld", number);
    }
}

Str partition_id(Arena *arena, const Block *value)
{
    if (value->count == 0)
        return STR("all");
    Buffer out = { arena };
    for (u32 i = 0; i < value->count; i++) {
        if (!has_readable_id(value->columns[i])) {
            out.size = 0;
            summary_put_row(&out, value, 0);
            XXH128_hash_t hash = XXH3_128bits(out.data, out.size);
            return str_format(arena, "%016lx%016lx", hash.high64, hash.low64);
        }
        if (i > 0)
            buffer_add_byte(&out, '-');
        add_readable_id(&out, value->columns[i]);
    }
    return buffer_finish(&out);
}

Str partition_named(Context *context, const Table *table, PartitionName name)
{
    if (!name.value)
        return STR("");
    if (name.kind != PARTITION_BY_VALUE) {
        const Vector *id = analyze_constant(context, name.value);
        if (!type_is_string(id->type) || vector_is_null(id, 0) || !vector_str(id, 0).size)
            fail(BAD_ARGUMENTS, "PARTITION ID and PART take a string that is not empty");
        Str text = vector_str(id, 0);
        return name.kind == PARTITION_BY_ID ? text : str_take_until(&text, '_');
    }
    Exprs key = table->partition_key.exprs;
    Nodes nodes = table_key_nodes(&name.value);
    if (nodes.count != key.count)
        fail(INVALID_PARTITION_VALUE, "The partition key has %u values, and PARTITION gives %u", key.count,
             nodes.count);
    Block value = block_new(context->arena, key.count, 1);
    for (u32 i = 0; i < key.count; i++)
        value.columns[i] = vector_cast(context, context->arena, analyze_constant(context, nodes.items[i]),
                                       key.items[i]->type, CAST_EXACT);
    return partition_id(context->shared, &value);
}

Str partition_text(Context *context, Arena *arena, const Table *table, const CatalogPart *part)
{
    Block value = summary_partition_values(arena, table, part, 1);
    if (value.count == 0)
        return STR("tuple()");
    if (value.count == 1)
        return text_of_value(arena, context->settings, value.columns[0], 0, TEXT_PLAIN);
    Buffer out = { arena };
    for (u32 i = 0; i < value.count; i++) {
        buffer_add_byte(&out, i == 0 ? '(' : ',');
        buffer_add_str(&out, text_of_value(arena, context->settings, value.columns[i], 0, TEXT_QUOTED));
    }
    buffer_add_byte(&out, ')');
    return buffer_finish(&out);
}

Exprs partition_columns(Context *context, const Table *table)
{
    Exprs all = { 0 };
    FOR_EACH (expr, table->partition_key.exprs) {
        Exprs columns = expr_columns(context, *expr);
        FOR_EACH (column, columns)
            LIST_ADD(context->arena, &all, *column);
    }
    return all;
}

u32 partition_length(const CatalogParts *parts, u32 first)
{
    u32 end = first + 1;
    while (end < parts->count && str_equal(parts->items[end].partition, parts->items[first].partition))
        end++;
    return end - first;
}
