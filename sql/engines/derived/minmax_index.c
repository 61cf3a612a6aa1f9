/* minmax: the bounds of each input, judged as the primary index's are. */
#include "sql/engines/derived/skip_index.h"
#include "sql/exec/mask.h"
#include "sql/plan/pruning.h"
#include "storage/encoding/bounds.h"

/* An entry's columns for each input. */
enum { LOW, HIGH, IS_UNKNOWN, HAS_NULLS, COLUMNS_PER_INPUT };

static void resolve(Context *context, SkipIndex *index, Nodes arguments)
{
    FOR_EACH (input, index->derived.inputs)
        for (u32 i = 0; i < COLUMNS_PER_INPUT; i++)
            skip_index_add_column(context, index,
                                  i <= HIGH ? type_plain(context->shared, (*input)->type) : type_of(TYPE_UINT8));
}

static void put_bounds(Arena *arena, const Type *type, const Vector *values, const Vector **out)
{
    const u8 *nulls = vector_nulls(arena, values);
    Selection present = mask_select(arena, nulls ? mask_not(arena, nulls, values->rows) : NULL, values->rows);
    /* Any bounds hold for no values. */
    const Vector *known =
        present.count ? vector_gather(arena, values, present.rows, present.count) : vector_defaults(arena, type, 1);
    const Vector *bounds = bounds_of(arena, vector_flatten(arena, vector_retype(arena, known, type)));
    out[LOW] = bounds ? vector_slice(arena, bounds, 0, 1) : vector_defaults(arena, type, 1);
    out[HIGH] = bounds ? vector_slice(arena, bounds, 1, 1) : out[LOW];
    out[IS_UNKNOWN] = vector_of_integer(arena, type_of(TYPE_UINT8), !bounds);
    out[HAS_NULLS] = vector_of_integer(arena, type_of(TYPE_UINT8), present.count < values->rows);
}

static Block summarize(Arena *arena, const SkipIndex *index, const Block *values)
{
    Block entry = block_new(arena, index->columns.count, 1);
    for (u32 i = 0, first = 0; i < values->count; i++, first += COLUMNS_PER_INPUT)
        put_bounds(arena, index->columns.items[first].type, values->columns[i], entry.columns + first);
    return entry;
}

static const void *plan(Context *context, const SkipIndex *index, Exprs subjects, const Expr *condition)
{
    return range_test_create(context, condition, subjects.items, subjects.count);
}

static const u8 *judge(Context *context, Arena *arena, const SkipIndex *index, const void *test, const Block *entries)
{
    Exprs inputs = index->derived.inputs;
    Bounds *bounds = ARENA_ARRAY(arena, Bounds, inputs.count);
    const Vector **columns = entries->columns;
    for (u32 i = 0; i < inputs.count; i++, columns += COLUMNS_PER_INPUT)
        bounds[i] = (Bounds){ vector_retype(arena, columns[LOW], inputs.items[i]->type),
                              vector_retype(arena, columns[HIGH], inputs.items[i]->type),
                              vector_flatten(arena, columns[IS_UNKNOWN])->data,
                              vector_flatten(arena, columns[HAS_NULLS])->data };
    _Static_assert(NO_ROW_PASSES == 0, "verdicts are the result");
    return pruner_judge(pruner_create(context, arena, test), arena, bounds, entries->rows);
}

const IndexKind minmax_index = { resolve, summarize, plan, judge };
