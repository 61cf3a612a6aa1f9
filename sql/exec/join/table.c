#include "sql/exec/join/table.h"

#include "runtime/column/compare.h"
#include "sql/exec/join/columns.h"
#include "sql/exec/mask.h"
#include "sql/exec/spill/scatter.h"

#define INTEGERS_ONLY
#define TEMPLATE "sql/exec/join/table.inc"
#include "runtime/column/each_number.h"

#define MOST_ROWS ((u64)1 << 30)
/* Rows linked by one task. Tasks go from the last rows to the first, so one executor leaves chains in row order. */
#define LINK_ROWS (4 * BLOCK_ROWS)
/* A direct table may have this many slots for each row, or else this many in all. */
#define DIRECT_SLOTS_PER_ROW 32
#define DIRECT_SLOTS_FREE 262144
/* A small table has up to this many heads, so that few missing keys find a chain. */
#define SPARSE_HEADS 8192
/* A table this small has each key held against a block's bounds. */
#define MOST_KEYS_JUDGED 1024

static void (*const extremes_finders[])(void *, const void *, size_t) = PER_INTEGER(find_extremes);
static void (*const slot_finders[])(u32 *, const void *, size_t, u64, u64) = PER_INTEGER(direct_slots);

typedef struct {
    Source source;
    JoinTable *table;
} BuildStage;

typedef struct {
    Context *context;
    JoinTable *table;
} BuildState;

static void *open_stage(Context *context, Source *source)
{
    return ARENA_NEW(context->arena, BuildState, context, ((BuildStage *)source)->table);
}

static void count_rows(JoinTable *table)
{
    u64 rows = 0;
    FOR_EACH (block, table->right->blocks)
        rows += block->rows;
    if (rows > MOST_ROWS)
        fail(MEMORY_LIMIT_EXCEEDED, "The smaller side of a join has %lu rows, and can have %lu", rows, MOST_ROWS);
    table->rows = rows;
    table->columns.rows = table->rows + 1;
}

static void make_column(JoinTable *table, Arena *shared, Arena *scratch, u32 column)
{
    const Type *type = table->types[column];
    const Vector *whole = join_column(shared, scratch, type, table->right->blocks, column);
    table->columns.columns[column] = whole;
    if (column == 0 && table->shape.count == 1 && layout_is_native_integer(type->layout) && table->rows) {
        Vector *extremes = vector_new(shared, type, 2);
        extremes_finders[type->layout](extremes->data, whole->data, table->rows);
        table->extremes = extremes;
    }
}

static void make_room_for_links(Context *context, JoinTable *table, Arena *shared)
{
    const JoinSpec *join = table->join;
    table->head_count = next_power_of_two(MAX(2 * (u64)table->rows, MIN(16 * (u64)table->rows, SPARSE_HEADS)));
    if (table->extremes && !join->keys.items[0].nulls_match) {
        table->smallest = vector_integer(table->extremes, 0);
        u64 extent = (u64)vector_integer(table->extremes, 1) - table->smallest;
        u64 most_slots = MIN((u64)table->rows * DIRECT_SLOTS_PER_ROW, spill_task_bytes(context) / sizeof(u32));
        table->is_direct = extent < MIN(MOST_ROWS, MAX(MAX(most_slots, table->head_count), DIRECT_SLOTS_FREE));
        table->head_count = table->is_direct ? extent + 2 : table->head_count;
    }
    table->heads = ARENA_ZEROED(shared, _Atomic u32, table->head_count);
    table->next = ARENA_ARRAY(shared, u32, table->rows);
    if (!table->is_direct)
        table->packed = (KeyRows){ arena_array(shared, table->rows, table->shape.size), table->shape.size };
    if (join->pairing == PAIR_ASOF)
        table->run_ends = ARENA_ARRAY(shared, u32, table->rows);
    if (join_keeps_right(join) || (join->kind == KEEP_NEITHER && join->pairing == PAIR_ANY))
        table->matched = ARENA_ZEROED(shared, _Atomic u8, table->rows);
}

/* `packed` is filled in unless the table is direct. */
static u32 *slots_of(const JoinTable *table, Arena *arena, const Block *keys, KeyRows packed, Arena *keeper)
{
    u32 *slots = ARENA_ARRAY(arena, u32, keys->rows);
    if (table->is_direct) {
        const Vector *key = vector_flatten(arena, keys->columns[0]);
        slot_finders[key->type->layout](slots, key->data, key->rows, table->smallest, table->head_count - 1);
        for (u32 row = 0; key->nulls && row < key->rows; row++)
            slots[row] = key->nulls[row] ? table->head_count - 1 : slots[row];
        return slots;
    }
    u64 *hashes = ARENA_ARRAY(arena, u64, keys->rows);
    memset(packed.base, 0, packed.count * packed.stride);
    keys_pack(arena, &table->shape, keys, packed, keeper);
    keys_hash(&table->shape, packed, hashes);
    for (u32 row = 0; row < keys->rows; row++)
        slots[row] = hashes[row] & (table->head_count - 1);
    return slots;
}

static bool same_keys(const JoinTable *table, u32 a, u32 b)
{
    bool same = true;
    for (u32 i = 0; same && i < table->shape.count; i++)
        same = value_identical(table->columns.columns[i], a, table->columns.columns[i], b);
    return same;
}

/* Marks the rows that do not start a run, and finds where the others' runs end. NULLs sort last, and are left out. */
static const u8 *find_runs(const JoinTable *table, Arena *arena, u32 first, u32 count)
{
    const Vector *ordered = table->columns.columns[table->shape.count];
    u8 *follows = arena_alloc(arena, count);
    for (u32 row = first; row < first + count; row++) {
        follows[row - first] = row > 0 && same_keys(table, row - 1, row);
        if (follows[row - first])
            continue;
        u32 end = row;
        while (end < table->rows && !vector_is_null(ordered, end) && same_keys(table, row, end))
            end++;
        table->run_ends[row] = end;
    }
    return follows;
}

static void link_rows(JoinTable *table, Arena *shared, Arena *arena, u32 first)
{
    u32 count = MIN(LINK_ROWS, table->rows - first);
    Block keys =
        block_slice(arena, &(Block){ table->columns.rows, table->shape.count, table->columns.columns }, first, count);
    KeyRows packed = table->is_direct
                         ? (KeyRows){ 0 }
                         : (KeyRows){ table->packed.base + first * table->packed.stride, table->packed.stride, count };
    /* Strings are in the region already, but the bytes of nested keys are not. */
    bool has_nested = false;
    const u8 *unlinked = table->run_ends ? find_runs(table, arena, first, count) : NULL;
    for (u32 i = 0; i < keys.count; i++) {
        has_nested |= table->types[i]->layout > LAYOUT_STRING;
        if (!table->join->keys.items[i].nulls_match)
            unlinked = mask_or(arena, unlinked, vector_nulls(arena, keys.columns[i]), count);
    }
    const u32 *slots = slots_of(table, arena, &keys, packed, has_nested ? shared : NULL);
    u32 *next = table->next + first;
    u32 chained = 0;
    for (u32 i = count; i-- > 0;) {
        __builtin_prefetch(&table->heads[slots[i > 16 ? i - 16 : 0]], 1);
        if (unlinked && unlinked[i])
            continue;
        next[i] = atomic_exchange_explicit(&table->heads[slots[i]], first + i + 1, memory_order_relaxed);
        chained |= next[i];
    }
    if (chained)
        table->has_chains = true;
}

static void prepare_columns(Context *context, Source *source)
{
    JoinTable *table = ((BuildStage *)source)->table;
    count_rows(table);
    source->estimated_rows = table->rows;
}

static bool run_column_task(void *state, u64 task, Pipe *pipe)
{
    const BuildState *builder = state;
    make_column(builder->table, builder->context->shared, pipe_arena(pipe), task);
    return true;
}

static void prepare_links(Context *context, Source *source)
{
    JoinTable *table = ((BuildStage *)source)->table;
    make_room_for_links(context, table, context->shared);
    source->task_count = CEIL_DIV(table->rows, LINK_ROWS);
    source->estimated_rows = table->rows;
}

static bool run_link_task(void *state, u64 task, Pipe *pipe)
{
    const BuildState *builder = state;
    u32 last = (builder->table->rows - 1) / LINK_ROWS;
    link_rows(builder->table, builder->context->shared, pipe_arena(pipe), (last - task) * LINK_ROWS);
    return true;
}

static void add_stage(Context *context, Program *program, JoinTable *table, Source source, u64 batch_rows)
{
    Feed feed = { &ARENA_NEW(context->shared, BuildStage, source, table)->source };
    program_add(context, program, &feed, 1, ARENA_NEW(context->shared, Sink, .batch_rows = batch_rows));
}

const u64 *join_spill_hashes(const void *owner, Arena *arena, const Block *keys)
{
    const JoinTable *table = owner;
    u64 *hashes = keys_hash_block(arena, &table->shape, keys);
    /* Rows that can match nothing may go anywhere, and are often too many for one share. */
    for (u32 i = 0; i < table->shape.count; i++) {
        const u8 *nulls = table->join->keys.items[i].nulls_match ? NULL : vector_nulls(arena, keys->columns[i]);
        for (u32 row = 0; nulls && row < keys->rows; row++)
            hashes[row] = nulls[row] ? hash_u64(row) : hashes[row];
    }
    return hashes;
}

JoinTable *join_table_create(Context *context, Program *program, const JoinSpec *join, Exprs columns, const Feed *feeds,
                             u32 feed_count)
{
    const Type **types = exprs_types(context->shared, columns);
    KeyShape shape = key_shape(context->shared, types, join->keys.count - (join->pairing == PAIR_ASOF));
    JoinTable *table = ARENA_NEW(context->shared, JoinTable, join, shape, types);
    /* Without a key, rows cannot be split into shares. */
    table->right = collector_create(
        context,
        (Collector){
            .hash = shape.count ? join_spill_hashes : NULL, table, 1, join_table_row_bytes(table), { SPILL_JOIN } });
    table->columns = block_new(context->shared, columns.count, 0);
    program_add(context, program, feeds, feed_count, &table->right->sink);
    add_stage(context, program, table, (Source){ prepare_columns, open_stage, run_column_task, columns.count }, 0);
    /* ANY takes the first row of a chain, and must find the first with that key. */
    add_stage(context, program, table, (Source){ prepare_links, open_stage, run_link_task },
              join->pairing == PAIR_ANY ? ONE_BATCH : 0);
    return table;
}

static Block sorted_by_keys(Arena *arena, const JoinSpec *join, const Block *rows)
{
    SortKey *keys = ARENA_ARRAY(arena, SortKey, join->keys.count);
    for (u32 i = 0; i < join->keys.count; i++)
        keys[i] = (SortKey){ i };
    return block_gather(arena, rows, sort_rows(arena, rows, keys, join->keys.count, rows->rows), rows->rows);
}

const JoinTable *join_table_of_share(Context *context, Arena *arena, const JoinTable *whole, Share share)
{
    Block rows = share_load(context, arena, &whole->right->spilled, share);
    if (rows.rows && whole->join->pairing == PAIR_ASOF)
        rows = sorted_by_keys(arena, whole->join, &rows);
    JoinTable *table =
        ARENA_NEW(arena, JoinTable, whole->join, whole->shape, whole->types, ARENA_ZEROED(arena, Collector, 1));
    if (rows.rows)
        LIST_ADD(arena, &table->right->blocks, rows);
    table->columns = block_new(arena, whole->columns.count, 0);
    count_rows(table);
    Arena *scratch = arena_child(arena);
    for (u32 column = 0; column < table->columns.count; column++, arena_reset(scratch))
        make_column(table, arena, scratch, column);
    make_room_for_links(context, table, arena);
    for (u32 task = CEIL_DIV(table->rows, LINK_ROWS); task-- > 0; arena_reset(scratch))
        link_rows(table, arena, scratch, task * LINK_ROWS);
    return table;
}

u32 *join_table_find(const JoinTable *table, Arena *arena, const Block *keys, KeyRows *packed)
{
    *packed = (KeyRows){ arena_array(arena, table->is_direct ? 0 : keys->rows, table->shape.size), table->shape.size,
                         keys->rows };
    u32 *heads = ARENA_ARRAY(arena, u32, keys->rows);
    gather_values(heads, (const void *)table->heads, sizeof(u32), slots_of(table, arena, keys, *packed, NULL),
                  keys->rows);
    return heads;
}

typedef struct {
    RowHint hint;
    const JoinTable *table;
} TableHint;

static Verdict judge(const RowHint *hint, Pipe *pipe, Bounds bounds)
{
    const JoinTable *table = ((const TableHint *)hint)->table;
    if (join_table_has_spilled(table))
        return EVERY_ROW_PASSES;
    if (table->rows == 0 || !table->extremes || !bounds.low)
        return table->rows ? SOME_ROWS_MAY_PASS : NO_ROW_PASSES;
    /* Offsets from the low bound, which put either signedness in order. */
    u64 low = vector_integer(bounds.low, 0);
    u64 extent = (u64)vector_integer(bounds.high, 0) - low;
    bool overlaps = value_compare(bounds.high, 0, table->extremes, 0, false) >= 0 &&
                    value_compare(bounds.low, 0, table->extremes, 1, false) <= 0;
    if (!overlaps || table->rows > MOST_KEYS_JUDGED)
        return overlaps ? SOME_ROWS_MAY_PASS : NO_ROW_PASSES;
    for (u32 row = 0; row < table->rows; row++) {
        if ((u64)vector_integer(table->columns.columns[0], row) - low <= extent)
            return SOME_ROWS_MAY_PASS;
    }
    return NO_ROW_PASSES;
}

/* Exact, and without hashing. NULL unless the keys are few integers and the column's range is narrow. */
static const u8 *mask_by_range(const JoinTable *table, Arena *arena, const Vector *column)
{
    if (table->is_direct || !table->extremes || table->rows > MOST_KEYS_JUDGED || column->form != VECTOR_FLAT)
        return NULL;
    Layout layout = column->type->layout;
    Vector *ends = vector_new(arena, column->type, 2);
    extremes_finders[layout](ends->data, column->data, column->rows);
    u64 low = vector_integer(ends, 0);
    u64 extent = (u64)vector_integer(ends, 1) - low;
    if (extent >= DIRECT_SLOTS_FREE)
        return NULL;
    u8 *is_key = ARENA_ZEROED(arena, u8, extent + 2);
    for (u32 row = 0; row < table->rows; row++)
        is_key[MIN((u64)vector_integer(table->columns.columns[0], row) - low, extent + 1)] = 1;
    u32 *slots = ARENA_ARRAY(arena, u32, column->rows);
    slot_finders[layout](slots, column->data, column->rows, low, extent + 1);
    u8 *mask = arena_alloc(arena, column->rows);
    gather_values(mask, is_key, 1, slots, column->rows);
    return mask;
}

static const u8 *mask_with_chain(const RowHint *hint, Pipe *pipe, const Vector *column)
{
    const JoinTable *table = ((const TableHint *)hint)->table;
    Arena *arena = pipe_arena(pipe);
    const u8 *exact = mask_by_range(table, arena, column);
    if (exact)
        return exact;
    KeyRows packed;
    const u32 *heads = join_table_find(table, arena, &(Block){ column->rows, 1, &column }, &packed);
    return mask_of_true(arena, vector_over(arena, type_of(TYPE_UINT32), heads, NULL, column->rows));
}

const RowHint *join_table_hint(Context *context, const JoinTable *table)
{
    return &ARENA_NEW(context->shared, TableHint, { judge, mask_with_chain }, table)->hint;
}
