#include "sql/exec/join/probe.h"

#include "runtime/column/compare.h"
#include "sql/exec/evaluator.h"
#include "sql/exec/mask.h"
#include "sql/exec/spill/scatter.h"

/* Where a column of a joined row comes from. */
typedef struct {
    bool is_right;
    u32 position; /* in the left block, or among the table's columns */
    const Type *type;
} Origin;

typedef LIST(Origin) Origins;

typedef struct {
    Operator operator;
    const Rel *rel;
    JoinTable *table;
    Exprs keys;
    Origins output;
    Fields checked; /* what the condition reads */
    Origins checked_origins;
} Probe;

struct ProbeState {
    Context *context;
    const Probe *probe;
    Evaluator *keys;
    Evaluator *condition;
    Arena *piece_arena;
    Scatterer *scatterer; /* NULL unless the table has spilled */
};

/* Rows of the left block, each with a row of the table. */
typedef struct {
    u32 *left;
    u32 *right;
    u32 count;
} Pairs;

/* How far the search for a block's pairs has come. */
typedef struct {
    const JoinTable *table;
    KeyRows packed;
    u32 *links; /* for each row, the next table row to look at, plus one */
    u32 rows;
    u32 row;
    bool stops_at_first;
    const Vector *ordered; /* the left side of an ASOF's inequality */
} Search;

static Fields payload_of(Context *context, const Rel *rel)
{
    Exprs checked = rel->condition ? expr_columns(context, rel->condition) : (Exprs){ 0 };
    Fields payload = { 0 };
    FOR_EACH (field, rel->inputs.items[1]->fields) {
        bool needed = fields_have(&rel->fields, field->id);
        FOR_EACH (column, checked)
            needed |= (*column)->column == field->id;
        if (needed)
            LIST_ADD(context->arena, &payload, *field);
    }
    return payload;
}

Exprs join_table_columns(Context *context, const Rel *rel)
{
    Exprs columns = { 0 };
    FOR_EACH (key, rel->join.keys)
        LIST_ADD(context->shared, &columns, key->right);
    Fields payload = payload_of(context, rel);
    FOR_EACH (field, payload)
        LIST_ADD(context->shared, &columns, expr_column(context, field->id, field->type));
    return columns;
}

static Origins origins_of(Context *context, const Rel *rel, Fields fields)
{
    const Fields *left = &rel->inputs.items[0]->fields;
    Fields payload = payload_of(context, rel);
    Origins origins = { 0 };
    FOR_EACH (field, fields) {
        bool is_right = !fields_have(left, field->id);
        u32 position =
            is_right ? rel->join.keys.count + fields_position(&payload, field->id) : fields_position(left, field->id);
        LIST_ADD(context->shared, &origins, (Origin){ is_right, position, field->type });
    }
    return origins;
}

/* With no `left` block, its columns are defaults. NULL `pairs.left` stands for all its rows. */
static Block joined(Arena *arena, Origins origins, const Block *left, const JoinTable *table, Pairs pairs)
{
    Block block = block_new(arena, origins.count, pairs.count);
    for (u32 i = 0; i < origins.count; i++) {
        Origin origin = origins.items[i];
        if (origin.is_right)
            block.columns[i] = vector_gather(arena, table->columns.columns[origin.position], pairs.right, pairs.count);
        else if (left)
            block.columns[i] = vector_gather(arena, left->columns[origin.position], pairs.left, pairs.count);
        else
            block.columns[i] = vector_defaults(arena, origin.type, pairs.count);
    }
    return block;
}

/* The row of the run from `first` that is nearest on the allowed side, or the table's row count. */
static u32 nearest_in_run(const Search *search, u32 row, u32 first)
{
    const JoinTable *table = search->table;
    const Vector *ordered = table->columns.columns[table->shape.count];
    bool skips_equal = table->join->looks_ahead == table->join->is_strict;
    u32 low = first;
    u32 high = table->run_ends[first];
    while (low < high) {
        u32 middle = low + (high - low) / 2;
        if (value_compare(ordered, middle, search->ordered, row, false) < (int)skips_equal)
            low = middle + 1;
        else
            high = middle;
    }
    bool found = table->join->looks_ahead ? low < table->run_ends[first] : low > first;
    return found && !vector_is_null(search->ordered, row) ? low - !table->join->looks_ahead : table->rows;
}

static void pair_heads(Search *search, Pairs *pairs)
{
    u32 end = MIN(search->rows, search->row + BLOCK_ROWS);
    u32 count = 0;
    for (u32 row = search->row; row < end; row++) {
        pairs->left[count] = row;
        pairs->right[count] = search->links[row] - 1;
        count += search->links[row] != 0;
    }
    pairs->count = count;
    search->row = end;
}

static void pair_chains(Search *search, Pairs *pairs)
{
    const JoinTable *table = search->table;
    const KeyShape *shape = &table->shape;
    size_t stride = shape->size;
    u32 count = 0;
    u32 row = search->row;
    for (; row < search->rows; row++) {
        if (!table->is_direct && row + 8 < search->rows && search->links[row + 8])
            __builtin_prefetch(table->packed.base + (search->links[row + 8] - 1) * stride);
        u32 link = search->links[row];
        while (link && count < BLOCK_ROWS) {
            u32 candidate = link - 1;
            bool matches = table->is_direct ||
                           keys_equal(table->packed.base + candidate * stride, search->packed.base + row * stride,
                                      shape->word_count, shape->string_count);
            link = matches && search->stops_at_first ? 0 : table->next[candidate];
            if (matches && search->ordered)
                candidate = nearest_in_run(search, row, candidate);
            pairs->left[count] = row;
            pairs->right[count] = candidate;
            count += matches && candidate < table->rows;
        }
        search->links[row] = link;
        if (link)
            break;
    }
    pairs->count = count;
    search->row = row;
}

static void keep_where(Pairs *pairs, const u8 *mask)
{
    u32 count = 0;
    for (u32 i = 0; i < pairs->count; i++) {
        pairs->left[count] = pairs->left[i];
        pairs->right[count] = pairs->right[i];
        count += mask[i];
    }
    pairs->count = count;
}

/* Notes which rows have matched, and drops the pairs that ANY and SEMI leave out. */
static void note_matches(const JoinTable *table, Arena *arena, Search *search, Pairs *pairs, u8 *left_matched)
{
    bool once = table->join->pairing != PAIR_ALL;
    u8 *kept = arena_alloc(arena, pairs->count);
    for (u32 i = 0; i < pairs->count; i++) {
        u32 row = pairs->left[i];
        kept[i] = !(once && left_matched[row]);
        left_matched[row] = 1;
        if (once)
            search->links[row] = 0;
        if (table->matched && kept[i]) {
            _Atomic u8 *matched = &table->matched[pairs->right[i]];
            bool is_first = !atomic_load_explicit(matched, memory_order_relaxed) && !atomic_exchange(matched, 1);
            kept[i] = is_first || !once;
        }
    }
    if (once)
        keep_where(pairs, kept);
}

/* Adds the unmatched rows from `*next_row` up to `end`, in their places among the pairs. */
static Pairs with_unmatched(Arena *arena, Pairs pairs, const u8 *left_matched, u32 *next_row, u32 end, u32 no_match)
{
    u32 most = pairs.count + (end - *next_row);
    Pairs all = { ARENA_ARRAY(arena, u32, most + 1), ARENA_ARRAY(arena, u32, most + 1) };
    u32 row = *next_row;
    for (u32 i = 0; i <= pairs.count; i++) {
        for (u32 until = i < pairs.count ? MIN(pairs.left[i], end) : end; row < until; row++) {
            all.left[all.count] = row;
            all.right[all.count] = no_match;
            all.count += !left_matched[row];
        }
        if (i < pairs.count) {
            all.left[all.count] = pairs.left[i];
            all.right[all.count++] = pairs.right[i];
        }
    }
    *next_row = row;
    return all;
}

bool join_probe_block(ProbeState *local, const JoinTable *table, Arena *arena, Pipe *pipe, const Block *block,
                      Step *next)
{
    const Probe *probe = local->probe;
    const JoinSpec *join = table->join;
    bool keeps_unmatched = (join->kind == KEEP_LEFT || join->kind == KEEP_BOTH) && join->pairing != PAIR_SEMI;
    Search search = { table, .rows = block->rows, .stops_at_first = join->pairing != PAIR_ALL && !local->condition };
    Block keys = evaluator_run(local->keys, arena, block);
    search.ordered = table->run_ends ? keys.columns[--keys.count] : NULL;
    search.links = join_table_find(table, arena, &keys, &search.packed);
    bool needs_heads_only = table->is_direct && !search.ordered && (!table->has_chains || search.stops_at_first);
    bool tracks = keeps_unmatched || table->matched || (join->pairing != PAIR_ALL && local->condition);
    u8 *left_matched = tracks ? ARENA_ZEROED(arena, u8, block->rows) : NULL;
    Pairs found = { ARENA_ARRAY(arena, u32, BLOCK_ROWS + 1), ARENA_ARRAY(arena, u32, BLOCK_ROWS + 1) };
    u32 settled = 0;
    bool wanted = true;
    for (; wanted && search.row < block->rows; arena_reset(local->piece_arena)) {
        Arena *scratch = local->piece_arena;
        if (needs_heads_only)
            pair_heads(&search, &found);
        else
            pair_chains(&search, &found);
        if (local->condition && found.count) {
            Block candidates = joined(scratch, probe->checked_origins, block, table, found);
            keep_where(&found, mask_of_true(scratch, evaluator_run(local->condition, scratch, &candidates).columns[0]));
        }
        if (tracks)
            note_matches(table, scratch, &search, &found, left_matched);
        Pairs pairs = { found.left, found.right, join->pairing == PAIR_ANTI ? 0 : found.count };
        if (keeps_unmatched)
            pairs = with_unmatched(scratch, pairs, left_matched, &settled, search.row, table->rows);
        if (pairs.count == block->rows && (!table->has_chains || join->pairing != PAIR_ALL))
            pairs.left = NULL;
        Block piece = joined(scratch, probe->output, block, table, pairs);
        wanted = step_push_piece(next, pipe, &piece);
    }
    return wanted;
}

static void push(void *state, Pipe *pipe, const Block *block, Step *next)
{
    ProbeState *local = state;
    JoinTable *table = local->probe->table;
    Arena *arena = pipe_arena(pipe);
    if (!join_table_has_spilled(table)) {
        join_probe_block(local, table, arena, pipe, block, next);
        return;
    }
    if (!local->scatterer)
        local->scatterer = scatterer_create(local->context, &table->spilled_left, &table->right->gauge);
    Block keys = evaluator_run(local->keys, arena, block);
    scatterer_add(local->scatterer, block, join_spill_hashes(table, arena, &keys), pipe_batch(pipe));
}

static void close_probe(void *state)
{
    scatterer_close(((ProbeState *)state)->scatterer);
}

ProbeState *join_probe_open(Context *context, const Operator *self)
{
    const Probe *probe = (const Probe *)self;
    const Rel *rel = probe->rel;
    Arena *arena = context->arena;
    Evaluator *keys =
        evaluator_create(context, arena, probe->keys.items, probe->keys.count, &rel->inputs.items[0]->fields);
    Evaluator *condition =
        rel->condition ? evaluator_create(context, arena, &rel->condition, 1, &probe->checked) : NULL;
    return ARENA_NEW(arena, ProbeState, context, probe, keys, condition, arena_child(arena));
}

static void *open_probe(Context *context, Operator *self)
{
    return join_probe_open(context, self);
}

Operator *join_probe_create(Context *context, const Rel *rel, JoinTable *table)
{
    Probe *probe = ARENA_NEW(context->shared, Probe, { open_probe, push, .close = close_probe }, rel, table);
    FOR_EACH (key, rel->join.keys)
        LIST_ADD(context->shared, &probe->keys, key->left);
    Exprs checked = rel->condition ? expr_columns(context, rel->condition) : (Exprs){ 0 };
    FOR_EACH (column, checked)
        LIST_ADD(context->shared, &probe->checked, (Field){ (*column)->column, .type = (*column)->type });
    probe->output = origins_of(context, rel, rel->fields);
    probe->checked_origins = origins_of(context, rel, probe->checked);
    return &probe->operator;
}

Block join_unmatched_rows(const Operator *probe, const JoinTable *table, Arena *arena, u32 first)
{
    Pairs pairs = { .right = ARENA_ARRAY(arena, u32, BLOCK_ROWS) };
    for (u32 row = first; row < MIN(table->rows, first + BLOCK_ROWS); row++) {
        pairs.right[pairs.count] = row;
        pairs.count += !atomic_load_explicit(&table->matched[row], memory_order_relaxed);
    }
    return joined(arena, ((const Probe *)probe)->output, NULL, table, pairs);
}

typedef struct {
    Source source;
    const Probe *probe;
} Unmatched;

static void prepare_unmatched(Context *context, Source *source)
{
    source->estimated_rows = ((const Unmatched *)source)->probe->table->rows;
    source->task_count = CEIL_DIV(source->estimated_rows, BLOCK_ROWS);
}

static bool read_unmatched(void *state, u64 task, Pipe *pipe)
{
    const Probe *probe = ((const Unmatched *)state)->probe;
    Block block = join_unmatched_rows(&probe->operator, probe->table, pipe_arena(pipe), task * BLOCK_ROWS);
    pipe_push(pipe, &block);
    return true;
}

Source *join_unmatched_create(Context *context, const Operator *probe)
{
    Source source = { prepare_unmatched, NULL, read_unmatched };
    return &ARENA_NEW(context->shared, Unmatched, source, (const Probe *)probe)->source;
}
