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
#define TILE_ROWS 64

struct Deduplication {
    Tap tap;
    Fields fields;
    Str token; /* empty if the rows are hashed */
    /* Sums of the rows' hashes, which do not depend on how executors share them. */
    _Atomic u64 low;
    _Atomic u64 high;
};

/* A column as values of one width: its own, or their hashes. */
typedef struct {
    const char *data;
    size_t width;
} Cells;

static Cells cells_of(Arena *arena, const Type *type, const Vector *vector)
{
    if (layout_is_fixed(type->layout) && !type->nullable)
        return (Cells){ vector_flatten(arena, vector)->data, type->width };
    const Str *values = type->layout == LAYOUT_STRING && !type->nullable ? vector_flatten(arena, vector)->data
                                                                         : values_encode(arena, type, vector);
    XXH128_hash_t *hashes = ARENA_ARRAY(arena, XXH128_hash_t, vector->rows);
    for (u32 row = 0; row < vector->rows; row++)
        hashes[row] = XXH3_128bits(values[row].data, values[row].size);
    return (Cells){ (const char *)hashes, sizeof *hashes };
}

/* It copies whole words, whose excess the next column or the row's padding takes. */
static void spread(char *into, size_t stride, Cells cells, u32 first, u32 count)
{
    for (size_t at = 0; at < cells.width; at += sizeof(u64))
        for (u32 i = 0; i < count; i++)
            memcpy(into + i * stride + at, cells.data + (first + i) * cells.width + at, sizeof(u64));
}

static void hash_rows(Context *context, Tap *tap, Arena *arena, const Block *block)
{
    Deduplication *self = (Deduplication *)tap;
    LIST(Cells) columns = { 0 };
    size_t width = 0;
    FOR_EACH (field, self->fields) {
        Cells cells = cells_of(arena, field->type, block->columns[field->id]);
        LIST_ADD(arena, &columns, cells);
        width += cells.width;
    }
    size_t stride = width + sizeof(u64);
    char *tile = arena_array(arena, TILE_ROWS, stride);
    XXH128_hash_t sum = { 0 };
    for (u32 first = 0; first < block->rows; first += TILE_ROWS) {
        u32 count = MIN(TILE_ROWS, block->rows - first);
        char *into = tile;
        FOR_EACH (cells, columns) {
            spread(into, stride, *cells, first, count);
            into += cells->width;
        }
        for (u32 i = 0; i < count; i++) {
            XXH128_hash_t hash = XXH3_128bits(tile + i * stride, width);
            sum.low64 += hash.low64;
            sum.high64 += hash.high64;
        }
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
