#include "storage/catalog/part_cache.h"

#include <stdlib.h>

#include "storage/encoding/checksum.h"

#define CACHED_TABLES 64

typedef struct {
    Arena *arena; /* NULL while the entry is unused */
    u64 table;
    u64 generation; /* 0 while the parts are being brought up to date */
    u64 removed_parts;
    u64 last_use;
    CatalogParts parts; /* by id */
} Entry;

struct PartCache {
    Arena *arena;
    Store *store;
    u64 uses;
    Entry entries[CACHED_TABLES];
};

PartCache *part_cache_create(Arena *arena, Store *store)
{
    return ARENA_NEW(arena, PartCache, .arena = arena, .store = store);
}

static Entry *find_entry(PartCache *cache, u64 table)
{
    Entry *oldest = &cache->entries[0];
    for (Entry *entry = cache->entries; entry < cache->entries + CACHED_TABLES; entry++) {
        if (entry->table == table && entry->generation)
            return entry;
        if (entry->last_use < oldest->last_use)
            oldest = entry;
    }
    Arena *arena = oldest->arena ? oldest->arena : arena_child(cache->arena);
    arena_reset(arena);
    *oldest = (Entry){ arena, table };
    return oldest;
}

static CatalogPart copy_part(Arena *arena, CatalogPart part)
{
    part.partition = str_copy(arena, part.partition);
    part.summary = str_copy(arena, part.summary);
    part.pieces.items = arena_copy(arena, part.pieces.items, part.pieces.count * sizeof(PartPiece));
    FOR_EACH (piece, part.pieces) {
        if (!piece->file.transaction)
            piece->contents = str_copy(arena, piece->contents);
        if (piece->disk.size)
            piece->disk = str_copy(arena, piece->disk);
    }
    return part;
}

/* Moves the parts that remain into new memory, so that the others' is freed. */
static void drop_removed_parts(PartCache *cache, Entry *entry)
{
    Arena *old_arena = entry->arena;
    CatalogParts old = entry->parts;
    entry->arena = arena_child(cache->arena);
    entry->parts = (CatalogParts){ 0 };

    Rows *ids = store_select(cache->store, "SELECT id FROM parts WHERE table_id = ? ORDER BY id",
                             BOUND(AS_NUMBER(entry->table)));
    for (u32 at = 0; at < old.count && rows_next(ids);) {
        u64 id = rows_number(ids, 0);
        while (at < old.count && old.items[at].id < id)
            at++;
        if (at < old.count && old.items[at].id == id)
            LIST_ADD(entry->arena, &entry->parts, copy_part(entry->arena, old.items[at]));
    }
    arena_destroy(old_arena);
}

u64 part_row_checksum(const CatalogPart *part, Str pieces)
{
    u64 words[] = { part->first_block,
                    part->last_block,
                    part->level,
                    part->mutation,
                    part->rows,
                    checksum_of(part->partition),
                    checksum_of(part->summary),
                    checksum_of(pieces) };
    /* One that was found damaged stays so when it is detached. */
    return checksum_of((Str){ (const char *)words, sizeof words }) ^ part->is_damaged;
}

/* Stands in for a list that cannot be trusted, so that a detached part keeps all its bytes. */
static PartPieces salvage_pieces(Store *store, Arena *arena, u64 part, Str stored)
{
    PartPieces pieces = { 0 };
    Rows *rows = store_select(store, "SELECT file_transaction, file_number FROM part_files WHERE part_id = ?",
                              BOUND(AS_NUMBER(part)));
    while (rows_next(rows))
        LIST_ADD(arena, &pieces, (PartPiece){ .file = { rows_number(rows, 0), rows_number(rows, 1) } });
    LIST_ADD(arena, &pieces, (PartPiece){ .bytes = stored.size, .contents = stored });
    pieces.capacity = 0;
    return pieces;
}

/* Ids rise in the order of commits, so every part that the entry lacks comes after those that it has. */
static void read_new_parts(PartCache *cache, Entry *entry)
{
    u64 last_id = entry->parts.count ? entry->parts.items[entry->parts.count - 1].id : 0;
    Rows *rows = store_select(cache->store,
                              "SELECT id, first_block, last_block, level, commit_time, row_count, mutation,"
                              " partition_id, summary, pieces, checksum FROM parts"
                              " WHERE table_id = ? AND id > ? ORDER BY id",
                              BOUND(AS_NUMBER(entry->table), AS_NUMBER(last_id)));
    while (rows_next(rows)) {
        CatalogPart part = {
            .id = rows_number(rows, 0),
            .first_block = rows_number(rows, 1),
            .last_block = rows_number(rows, 2),
            .level = rows_number(rows, 3),
            .commit_time = rows_number(rows, 4),
            .rows = rows_number(rows, 5),
            .mutation = rows_number(rows, 6),
            .partition = rows_str(entry->arena, rows, 7),
            .summary = rows_str(entry->arena, rows, 8),
        };
        Str pieces = rows_str(entry->arena, rows, 9);
        part.is_damaged = part_row_checksum(&part, pieces) != rows_number(rows, 10);
        part.pieces = part.is_damaged ? salvage_pieces(cache->store, entry->arena, part.id, pieces)
                                      : pieces_decode(entry->arena, pieces);
        LIST_ADD(entry->arena, &entry->parts, part);
    }
}

static int compare_parts(const void *left, const void *right)
{
    const CatalogPart *a = left, *b = right;
    int order = str_compare(a->partition, b->partition);
    return order ? order : (a->first_block > b->first_block) - (a->first_block < b->first_block);
}

static const Entry *bring_up_to_date(PartCache *cache, const CatalogTable *table, u64 removed_parts)
{
    Entry *entry = find_entry(cache, table->id);
    if (entry->generation != table->generation) {
        /* If this fails half way, the entry is the next to be reused. */
        entry->generation = 0;
        entry->last_use = 0;
        if (entry->removed_parts != removed_parts)
            drop_removed_parts(cache, entry);
        read_new_parts(cache, entry);
        entry->removed_parts = removed_parts;
        entry->generation = table->generation;
    }
    entry->last_use = ++cache->uses;
    return entry;
}

u32 part_cache_count_newest_partition(PartCache *cache, const CatalogTable *table, u64 removed_parts)
{
    CatalogParts parts = bring_up_to_date(cache, table, removed_parts)->parts;
    u32 count = 0;
    FOR_EACH (part, parts)
        count += str_equal(part->partition, parts.items[parts.count - 1].partition);
    return count;
}

CatalogParts part_cache_get(PartCache *cache, Arena *arena, const CatalogTable *table, u64 removed_parts)
{
    const Entry *entry = bring_up_to_date(cache, table, removed_parts);
    u32 count = entry->parts.count;
    if (count != table->part_count)
        fail(CORRUPTED_DATA, "The catalog lists %u parts of table `%.*s`, which should have %lu", count,
             STR_ARG(table->name), table->part_count);
    CatalogParts parts = { ARENA_ARRAY(arena, CatalogPart, count), count };
    Str table_name = table->name.size ? str_format(arena, "%s.%s", table->database.data, table->name.data) : STR("");
    for (u32 i = 0; i < count; i++) {
        parts.items[i] = copy_part(arena, entry->parts.items[i]);
        parts.items[i].table_name = table_name;
    }
    qsort(parts.items, count, sizeof(CatalogPart), compare_parts);
    return parts;
}
