/* The calls that the dictGet family is written with. No statement can name them. */
#include "runtime/column/builder.h"
#include "sql/engines/keyed/reader.h"
#include "sql/engines/merge_tree/sorted_rows.h"
#include "sql/exec/evaluator.h"
#include "sql/functions/arguments.h"

/* As in ClickHouse. It also ends a cycle. */
#define DEEPEST_HIERARCHY 1000

typedef struct {
    const Keyed *keyed;
    u32 position;
    u64 levels;
    const Vector *fallback;
} Lookup;

typedef struct {
    KeyedReader *reader;
    Arena *arena;
    Block family; /* each row's parent and key, sorted; read when first needed */
} LookupState;

static void *open_lookup(Context *context, Arena *arena, const Call *call)
{
    return ARENA_NEW(arena, LookupState, keyed_open(context, arena, ((const Lookup *)call->data)->keyed), arena);
}

static const Vector *take_rows(const Batch *batch, const u32 *rows, u32 count)
{
    const Lookup *lookup = batch->call->data;
    return keyed_take(((LookupState *)batch->state)->reader, batch->arena, lookup->position, lookup->fallback, rows,
                      count);
}

static const Vector *find_kernel(const Batch *batch)
{
    Block probes = { batch->rows, batch->call->count, (const Vector **)batch->arguments };
    const u32 *rows = keyed_find(((LookupState *)batch->state)->reader, batch->arena, probes);
    return vector_over(batch->arena, batch->call->result, rows, NULL, batch->rows);
}

/* A row that the evaluator has passed over may hold any number. */
static const Vector *take_kernel(const Batch *batch)
{
    u32 none = ((const Lookup *)batch->call->data)->keyed->rows;
    const u32 *given = batch->arguments[0]->data;
    u32 *rows = ARENA_ARRAY(batch->arena, u32, batch->rows);
    for (u32 i = 0; i < batch->rows; i++)
        rows[i] = MIN(given[i], none);
    return take_rows(batch, rows, batch->rows);
}

typedef LIST(u64) Keys;

static const Vector *arrays_of(const Batch *batch, const Keys *lists)
{
    Builder arrays = builder_start(batch->arena, batch->call->result, batch->rows);
    for (u32 row = 0; row < batch->rows; row++) {
        FOR_EACH (key, lists[row])
            builder_add_integer(arrays.children, *key);
        builder_end_array(&arrays);
    }
    return builder_finish(&arrays);
}

/* Climbs a level at a time for all the rows at once. A parent that is NULL or the default is none. */
static const Vector *ancestors_kernel(const Batch *batch)
{
    Arena *arena = batch->arena;
    const Lookup *lookup = batch->call->data;
    Keys *lists = ARENA_ZEROED(arena, Keys, batch->rows);
    u64 *keys = arena_copy(arena, batch->arguments[0]->data, batch->rows * sizeof(u64));
    u32 *climbers = ARENA_ARRAY(arena, u32, batch->rows);
    for (u32 row = 0; row < batch->rows; row++)
        climbers[row] = row;
    for (u32 level = 0, count = batch->rows; count && level < DEEPEST_HIERARCHY; level++) {
        context_check(batch->context);
        Batch step = *batch;
        step.arena = arena_child(arena);
        const Vector *probes = vector_over(step.arena, type_of(TYPE_UINT64), keys, NULL, count);
        const u32 *rows = keyed_find(((LookupState *)batch->state)->reader, step.arena, (Block){ count, 1, &probes });
        const Vector *parents = take_rows(&step, rows, count);
        u32 left = 0;
        for (u32 i = 0; i < count; i++) {
            bool is_known = rows[i] != lookup->keyed->rows;
            if (is_known || level > 0)
                LIST_ADD(arena, &lists[climbers[i]], keys[i]);
            i64 parent = vector_integer(parents, i);
            bool is_root = vector_is_null(parents, i) ||
                           (!vector_is_null(lookup->fallback, 0) && parent == vector_integer(lookup->fallback, 0));
            if (is_known && !is_root) {
                climbers[left] = climbers[i];
                keys[left++] = (u64)parent;
            }
        }
        count = left;
        arena_destroy(step.arena);
    }
    return arrays_of(batch, lists);
}

static void read_family(const Batch *batch, LookupState *state)
{
    const Keyed *keyed = ((const Lookup *)batch->call->data)->keyed;
    Arena *arena = batch->arena;
    const Type *type = type_of(TYPE_UINT64);
    u32 *rows = ARENA_ARRAY(arena, u32, keyed->rows);
    for (u32 row = 0; row < keyed->rows; row++)
        rows[row] = row;
    const Vector *parents = take_rows(batch, rows, keyed->rows);
    const Vector *columns[] = {
        vector_over(arena, type_nullable(state->arena, type), vector_integers(arena, parents),
                    vector_nulls(arena, parents), keyed->rows),
        keyed_take(state->reader, arena, keyed->keys.items[0], vector_defaults(arena, type, 1), rows, keyed->rows),
    };
    Block family = { keyed->rows, COUNT_OF(columns), columns };
    family = block_gather(arena, &family, sort_by_all_columns(arena, &family), family.rows);
    state->family = block_copy(state->arena, &family);
}

/* A row has one parent, so only the key that the search began with can come round again. */
static void add_children(Arena *arena, const Block *family, u64 parent, u64 origin, Keys *keys)
{
    const Vector *wanted = &(Vector){ family->columns[0]->type, .rows = 1, .data = &parent };
    Block parents = { family->rows, 1, family->columns };
    Block probe = { 1, 1, &wanted };
    u32 first = sorted_search(&parents, 0, &probe, 0, &(SortKey){ 0 }, false);
    u32 end = sorted_search(&parents, first, &probe, 0, &(SortKey){ 0 }, true);
    for (u32 row = first; row < end; row++) {
        u64 child = (u64)vector_integer(family->columns[1], row);
        if (child != origin)
            LIST_ADD(arena, keys, child);
    }
}

static const Vector *descendants_kernel(const Batch *batch)
{
    const Lookup *lookup = batch->call->data;
    LookupState *state = batch->state;
    const u64 *origins = batch->arguments[0]->data;
    Keys *lists = ARENA_ZEROED(batch->arena, Keys, batch->rows);
    if (!state->family.count && lookup->keyed->rows)
        read_family(batch, state);
    for (u32 row = 0; row < batch->rows && lookup->keyed->rows; row++) {
        Keys *keys = &lists[row];
        context_check(batch->context);
        add_children(batch->arena, &state->family, origins[row], origins[row], keys);
        u32 next = 0;
        for (u64 level = 1; level != lookup->levels && next < keys->count; level++)
            for (u32 end = keys->count; next < end; next++)
                add_children(batch->arena, &state->family, keys->items[next], origins[row], keys);
        if (lookup->levels && next)
            *keys = (Keys){ keys->items + next, keys->count - next };
    }
    return arrays_of(batch, lists);
}

static const Expr *lookup_call(Context *context, const Function *function, Lookup lookup, Exprs arguments,
                               const Type *result)
{
    const Table *table = lookup.keyed->table;
    const Node *fallback =
        table->engine == ENGINE_DICTIONARY ? table->columns[lookup.position].definition->default_value : NULL;
    const Type *column_type = table->fields.items[lookup.position].type;
    lookup.fallback =
        fallback && function->kernel != find_kernel
            ? expr_cast(context, table_analyze_stored(context, table, fallback), column_type, CAST_INSERT)->value
            : vector_defaults(context->shared, column_type, 1);
    if (!lookup.fallback)
        fail(BAD_ARGUMENTS, "The DEFAULT of `%s` is not a constant", table->fields.items[lookup.position].name.data);

    /* Calls are compared by the constants that they were written with. */
    const u64 identity[] = { table->stored.id, table->stored.generation, lookup.position, lookup.levels };
    Exprs written = { 0 };
    for (size_t i = 0; i < COUNT_OF(identity); i++)
        LIST_ADD(context->shared, &written, expr_integer(context, type_of(TYPE_UINT64), identity[i]));
    bool is_constant = true;
    FOR_EACH (argument, arguments) {
        LIST_ADD(context->shared, &written, *argument);
        is_constant &= (*argument)->kind == EXPR_CONSTANT;
    }
    const Call *call = ARENA_NEW(context->shared, Call, function, arguments.count, written.items + COUNT_OF(identity),
                                 exprs_types(context->shared, arguments), .result = result, .kernel = function->kernel,
                                 .data = arena_copy(context->shared, &lookup, sizeof lookup), .open = open_lookup,
                                 .costly = true, .written = written.items, .written_count = written.count);
    const Expr *expr = expr_of_call(context, call, result);
    if (!is_constant)
        return expr;
    Arena *scratch = arena_child(context->arena);
    expr = expr_constant(context, evaluate(context, scratch, expr, &(Block){ .rows = 1 }));
    arena_destroy(scratch);
    return expr;
}

const Expr *keyed_expr_find(Context *context, const Keyed *keyed, Exprs key)
{
    static const Function function = { "rowOfKey", .kernel = find_kernel, .takes_nulls = true };
    return lookup_call(context, &function, (Lookup){ keyed }, key, type_of(TYPE_UINT32));
}

const Expr *keyed_expr_take(Context *context, const Keyed *keyed, u32 position, const Expr *row)
{
    static const Function function = { "valueInRow", .kernel = take_kernel, .takes_nulls = true };
    return lookup_call(context, &function, (Lookup){ keyed, position }, (Exprs){ &row, 1 },
                       keyed->table->fields.items[position].type);
}

const Expr *keyed_expr_ancestors(Context *context, const Keyed *keyed, u32 position, const Expr *key)
{
    static const Function function = { "ancestorsOfKey", .kernel = ancestors_kernel, .takes_nulls = true };
    return lookup_call(context, &function, (Lookup){ keyed, position }, (Exprs){ &key, 1 },
                       type_array(context->shared, type_of(TYPE_UINT64)));
}

const Expr *keyed_expr_descendants(Context *context, const Keyed *keyed, u32 position, const Expr *key, u64 levels)
{
    static const Function function = { "descendantsOfKey", .kernel = descendants_kernel, .takes_nulls = true };
    return lookup_call(context, &function, (Lookup){ keyed, position, levels }, (Exprs){ &key, 1 },
                       type_array(context->shared, type_of(TYPE_UINT64)));
}
