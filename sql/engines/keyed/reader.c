#include "sql/engines/keyed/reader.h"

#include "sql/engines/keyed/key_index.h"
#include "sql/engines/keyed/prefix_index.h"
#include "sql/engines/merge_tree/columns.h"
#include "sql/engines/merge_tree/segment.h"
#include "sql/engines/merge_tree/sorted_rows.h"
#include "sql/host.h"

/* Between queries, a process keeps at most this share of the server's memory. */
#define KEPT_SHARE 16

/* What has been read whole of one generation of a table. */
typedef struct Cached {
    struct Cached *next; /* less recently opened */
    Arena *arena;
    u64 table;
    u64 generation;
    u32 users;
    size_t bytes;
    Arena *unfinished; /* of what is being read, or failed to be */
    const KeyIndex *index;
    const PrefixIndex *prefixes;
    const Vector **columns; /* each ends with its fallback */
} Cached;

struct KeyedReader {
    Context *context;
    Arena *arena;
    const Keyed *keyed;
    Cached *cached;
    Part **parts;
    u64 rows_spent;
};

static Cached *cache;
static u64 most_kept_bytes;

static bool is_outdated(const Cached *old)
{
    for (const Cached *each = cache; each; each = each->next)
        if (each->table == old->table && each->generation > old->generation)
            return true;
    return false;
}

static void evict_beyond(u64 most_bytes)
{
    u64 kept = 0;
    for (Cached **link = &cache; *link;) {
        Cached *cached = *link;
        bool is_worth_keeping = cached->bytes && kept + cached->bytes <= most_bytes && !is_outdated(cached);
        if (cached->users || is_worth_keeping) {
            kept += cached->users ? 0 : cached->bytes;
            link = &cached->next;
        } else {
            *link = cached->next;
            arena_destroy(cached->arena);
        }
    }
}

void keyed_cache_clear(void)
{
    evict_beyond(0);
}

static void drop_unfinished(Cached *cached)
{
    if (cached->unfinished)
        arena_destroy(cached->unfinished);
    cached->unfinished = NULL;
}

static void release(void *resource)
{
    Cached *cached = resource;
    drop_unfinished(cached);
    cached->users--;
    evict_beyond(most_kept_bytes);
}

typedef struct {
    const Table *table;
    Arena *arena;
    Cached *made;
} Making;

static void make_cached(void *data)
{
    Making *making = data;
    const Table *table = making->table;
    making->made = ARENA_NEW(making->arena, Cached, NULL, making->arena, table->stored.id, table->stored.generation,
                             .columns = ARENA_ZEROED(making->arena, const Vector *, table->fields.count));
}

/* Takes it out of the list. */
static Cached *take_cached(const Table *table)
{
    for (Cached **link = &cache; *link; link = &(*link)->next) {
        Cached *cached = *link;
        if (cached->table == table->stored.id && cached->generation == table->stored.generation) {
            *link = cached->next;
            return cached;
        }
    }
    Making making = { table, arena_create() };
    Error error;
    if (!guard(make_cached, &making, &error)) {
        arena_destroy(making.arena);
        fail_with(&error);
    }
    return making.made;
}

KeyedReader *keyed_open(Context *context, Arena *arena, const Keyed *keyed)
{
    most_kept_bytes = context->host->memory_limit / KEPT_SHARE;
    Cached *cached = take_cached(keyed->table);
    cached->next = cache;
    cache = cached;
    cached->users++;
    arena_defer(arena, release, cached);
    return ARENA_NEW(arena, KeyedReader, context, arena, keyed, cached,
                     ARENA_ZEROED(arena, Part *, keyed->table->stored.parts.count));
}

static Arena *begin_keeping(Cached *cached)
{
    drop_unfinished(cached);
    cached->unfinished = arena_child(cached->arena);
    return cached->unfinished;
}

static void finish_keeping(Cached *cached)
{
    cached->bytes += arena_size(cached->unfinished);
    cached->unfinished = NULL;
}

/* Whether reading this many more granules still costs less, with all before them, than reading every row. */
static bool spend_granules(KeyedReader *reader, u64 granules)
{
    reader->rows_spent += granules * reader->keyed->table->settings.index_granularity;
    return reader->rows_spent < reader->keyed->rows;
}

static Part *part_at(KeyedReader *reader, u32 number)
{
    if (!reader->parts[number])
        reader->parts[number] =
            stored_open(reader->context, reader->arena, &reader->keyed->table->stored.parts.items[number]);
    return reader->parts[number];
}

typedef LIST(u32) RowNumbers;

/* The `wanted` rows, which ascend, or with NULL all. Then the one row of `extra`, if that is given. */
static const Vector *read_rows(KeyedReader *reader, Arena *arena, u32 position, const RowNumbers *wanted,
                               const Vector *extra)
{
    const Table *table = reader->keyed->table;
    LIST(const Vector *) pieces = { 0 };
    u32 next = 0;
    for (u32 number = 0, part_start = 0; number < table->stored.parts.count; number++) {
        Part *part = part_at(reader, number);
        for (u32 segment = 0; segment < part_segment_count(part); segment++) {
            StoredRows rows = stored_segment(part, segment);
            u32 start = part_start + part_segments(part)[segment].first_row;
            RowNumbers within = { 0 };
            for (; wanted && next < wanted->count && wanted->items[next] < start + rows.count; next++)
                LIST_ADD(arena, &within, wanted->items[next] - start);
            if (wanted && !within.count)
                continue;
            context_check(reader->context);
            rows = stored_choose(arena, rows, within.items, within.count);
            LIST_ADD(arena, &pieces, stored_read(arena, table, position, rows));
        }
        part_start += part_rows(part);
    }
    if (extra)
        LIST_ADD(arena, &pieces, extra);
    return vector_concat(arena, table->fields.items[position].type, pieces.items, pieces.count);
}

static KeyIndex *index_rows(KeyedReader *reader, Arena *arena, const RowNumbers *wanted)
{
    const Keyed *keyed = reader->keyed;
    Arena *scratch = arena_child(arena);
    Block keys = block_new(scratch, keyed->keys.count + 2 * keyed->has_range, wanted ? wanted->count : keyed->rows);
    for (u32 i = 0; i < keys.count; i++)
        keys.columns[i] = read_rows(reader, scratch, i < keyed->keys.count ? keyed->keys.items[i] : i, wanted, NULL);
    KeyIndex *index = key_index_create(arena, keys, keyed->has_range, keyed->takes_last);
    arena_destroy(scratch);
    return index;
}

static void add_candidates(KeyedReader *reader, Arena *arena, Part *part, u32 part_start, const Block *probes,
                           RowNumbers *rows)
{
    u32 key_count = reader->keyed->keys.count;
    u32 granule_count = part_granule_count(part);
    Block index = stored_index(arena, reader->keyed->table, part, key_count);
    const SortKey *order = ascending_keys(arena, key_count);
    bool *is_wanted = ARENA_ZEROED(arena, bool, granule_count);
    for (u32 row = 0; row < probes->rows; row++) {
        u32 first = sorted_search(&index, 0, probes, row, order, false);
        u32 end = sorted_search(&index, first, probes, row, order, true);
        for (u32 granule = MAX(first, 1) - 1; granule < MIN(end, granule_count); granule++)
            is_wanted[granule] = true;
    }
    for (u32 granule = 0; granule < granule_count; granule++) {
        if (!is_wanted[granule])
            continue;
        const PartSegment *segment = &part_segments(part)[segment_of_granule(part, granule)];
        Span span = segment_span(segment, granule, granule + 1);
        for (u32 row = 0; row < span.size; row++)
            LIST_ADD(arena, rows, part_start + segment->first_row + span.start + row);
    }
}

static u32 *find_in_parts(KeyedReader *reader, Arena *arena, Block probes)
{
    const Keyed *keyed = reader->keyed;
    RowNumbers candidates = { 0 };
    for (u32 number = 0, part_start = 0; number < keyed->table->stored.parts.count; number++) {
        add_candidates(reader, arena, part_at(reader, number), part_start, &probes, &candidates);
        part_start += part_rows(part_at(reader, number));
    }
    u32 *found = key_index_find(index_rows(reader, arena, &candidates), arena, probes);
    for (u32 row = 0; row < probes.rows; row++)
        found[row] = found[row] < candidates.count ? candidates.items[found[row]] : keyed->rows;
    return found;
}

static u32 *find_prefixes(KeyedReader *reader, Arena *arena, const Vector *addresses)
{
    Cached *cached = reader->cached;
    if (!cached->prefixes) {
        cached->prefixes = prefix_index_create(begin_keeping(cached), read_rows(reader, arena, 0, NULL, NULL));
        finish_keeping(cached);
    }
    return prefix_index_find(cached->prefixes, arena, addresses);
}

u32 *keyed_find(KeyedReader *reader, Arena *arena, Block given)
{
    const Keyed *keyed = reader->keyed;
    Cached *cached = reader->cached;
    if (keyed->has_prefixes)
        return find_prefixes(reader, arena, given.columns[0]);
    Block probes = block_new(arena, given.count, given.rows);
    for (u32 i = 0; i < given.count; i++) {
        u32 position = i < keyed->keys.count ? keyed->keys.items[i] : i;
        probes.columns[i] = vector_retype(arena, given.columns[i], keyed->table->fields.items[position].type);
    }
    if (!cached->index && spend_granules(reader, (u64)probes.rows * keyed->table->stored.parts.count))
        return find_in_parts(reader, arena, probes);
    if (!cached->index) {
        cached->index = index_rows(reader, begin_keeping(cached), NULL);
        finish_keeping(cached);
    }
    return key_index_find(cached->index, arena, probes);
}

static const Vector *take_from_parts(KeyedReader *reader, Arena *arena, u32 position, const Vector *fallback,
                                     const u32 *rows, u32 count)
{
    const Vector *numbers = vector_over(arena, type_of(TYPE_UINT32), rows, NULL, count);
    const u32 *order = sort_by_all_columns(arena, &(Block){ count, 1, &numbers });
    RowNumbers distinct = { 0 };
    u32 *codes = ARENA_ARRAY(arena, u32, count);
    for (u32 i = 0; i < count; i++) {
        if (!i || rows[order[i]] != rows[order[i - 1]])
            LIST_ADD(arena, &distinct, rows[order[i]]);
        codes[order[i]] = distinct.count - 1;
    }
    return vector_gather(arena, read_rows(reader, arena, position, &distinct, fallback), codes, count);
}

const Vector *keyed_take(KeyedReader *reader, Arena *arena, u32 position, const Vector *fallback, const u32 *rows,
                         u32 count)
{
    Cached *cached = reader->cached;
    const Type *type = reader->keyed->table->fields.items[position].type;
    if (!cached->columns[position] && spend_granules(reader, count))
        return take_from_parts(reader, arena, position, fallback, rows, count);
    if (!cached->columns[position]) {
        Arena *lasting = begin_keeping(cached);
        Arena *scratch = arena_child(lasting);
        const Vector *whole = read_rows(reader, scratch, position, NULL, fallback);
        cached->columns[position] = vector_copy(lasting, vector_retype(scratch, whole, type_copy(lasting, type)));
        arena_destroy(scratch);
        finish_keeping(cached);
    }
    const Vector *column = vector_retype(arena, cached->columns[position], type);
    bool repeats_text = !layout_is_fixed(type->layout) && column->rows < count;
    return (repeats_text ? vector_dictionary : vector_gather)(arena, column, rows, count);
}
