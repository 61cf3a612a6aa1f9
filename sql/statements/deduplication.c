#include "sql/statements/deduplication.h"

#include <xxhash.h>

#include "runtime/column/row_binary.h"
#include "sql/engines/merge_tree/partition.h"
#include "sql/engines/replicated/request.h"
#include "sql/exec/tap.h"
#include "sql/host.h"
#include "storage/catalog/reader.h"

/* How many tokens a table without a window of its own remembers. */
#define DEFAULT_WINDOW 10000

struct Deduplication {
    Tap tap;
    Fields fields;
    Str token; /* empty if the rows are hashed */
    /* Sums of the rows' hashes, which do not depend on how executors share them. */
    _Atomic u64 low;
    _Atomic u64 high;
};

static void hash_rows(Context *context, Tap *tap, Arena *arena, const Block *block)
{
    Deduplication *self = (Deduplication *)tap;
    Buffer bytes = { arena };
    XXH128_hash_t sum = { 0 };
    for (u32 row = 0; row < block->rows; row++) {
        bytes.size = 0;
        FOR_EACH (field, self->fields)
            value_encode(&bytes, field->type, block->columns[field->id], row);
        XXH128_hash_t hash = XXH3_128bits(bytes.data, bytes.size);
        sum.low64 += hash.low64;
        sum.high64 += hash.high64;
    }
    self->low += sum.low64;
    self->high += sum.high64;
}

Deduplication *deduplication_create(Context *context, const Table *table, bool may_hash_rows)
{
    Str token = str_of(context->settings->insert_deduplication_token);
    if (!context->settings->insert_deduplicate ||
        (!token.size && !(may_hash_rows && table->settings.deduplication_window)))
        return NULL;
    return ARENA_NEW(context->shared, Deduplication, { hash_rows }, table->fields, token);
}

Sink *deduplication_watch(Context *context, Deduplication *deduplication, Sink *next)
{
    return deduplication->token.size ? next : tap_sink(context, &deduplication->tap, next);
}

/* No token holds a zero byte. */
static Str name_of(Arena *arena, const Deduplication *deduplication)
{
    if (deduplication->token.size)
        return deduplication->token;
    return str_format(arena, "%c%lx %lx", 0, (u64)deduplication->high, (u64)deduplication->low);
}

CatalogNames deduplication_known(Context *context, const Deduplication *deduplication, const Table *table)
{
    Str name = name_of(context->arena, deduplication);
    return table->stored.is_replicated
               ? replica_find_token(context, &table->stored, name)
               : catalog_find_token(context->host->catalog(context), context->arena, table->stored.id, name);
}

void deduplication_remember(Context *context, const Deduplication *deduplication, const Table *table, Change *change)
{
    u64 window = table->settings.deduplication_window;
    Operation operation = { CHANGE_ADD_TOKEN, .name = name_of(context->arena, deduplication), .table = table->stored.id,
                            .number = window ? window : DEFAULT_WINDOW,
                            .seconds = table->settings.replicated_window_seconds };
    const CatalogParts *parts = &table->stored.parts;
    /* Rows that leave no part still feed the views. */
    if (!parts->count)
        change_add(change, operation);
    for (u32 first = 0; first < parts->count; first += partition_length(parts, first)) {
        operation.part.partition = parts->items[first].partition;
        change_add(change, operation);
    }
}
