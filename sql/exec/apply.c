#include "sql/exec/apply.h"

#include "sql/exec/mask.h"
#include "sql/functions/loops.h"
#include "sql/functions/number.h"

static const Vector **new_arguments(const Batch *batch)
{
    return ARENA_ARRAY(batch->arena, const Vector *, batch->call->count);
}

static Batch with_arguments(const Batch *batch, const Vector **arguments, u32 rows)
{
    Batch changed = *batch;
    changed.arguments = arguments;
    changed.rows = rows;
    return changed;
}

static const Vector *run_kernel(const Batch *batch)
{
    const Call *call = batch->call;
    bool some_vary = false;
    for (u32 i = 0; i < call_own_count(call); i++)
        some_vary |= batch->arguments[i]->form != VECTOR_CONSTANT;
    const Vector **arguments = new_arguments(batch);
    for (u32 i = 0; i < call->count; i++) {
        const Vector *argument = vector_retype(batch->arena, batch->arguments[i], call->types[i]);
        bool stays =
            (argument->form == VECTOR_CONSTANT && call->takes_constants && some_vary) || i >= call_own_count(call);
        arguments[i] = stays ? argument : vector_flatten(batch->arena, argument);
    }
    Batch plain = with_arguments(batch, arguments, batch->rows);
    return call->kernel(&plain);
}

static const Vector *run_without_null_rows(const Batch *batch, const u8 *nulls)
{
    Selection present = mask_select(batch->arena, mask_not(batch->arena, nulls, batch->rows), batch->rows);
    if (present.count == 0)
        return vector_defaults(batch->arena, batch->call->result, batch->rows);
    const Vector **arguments = new_arguments(batch);
    for (u32 i = 0; i < batch->call->count; i++)
        arguments[i] = vector_gather(batch->arena, batch->arguments[i], present.rows, present.count);
    Batch fewer = with_arguments(batch, arguments, present.count);
    const Vector *results = run_kernel(&fewer);
    if (type_can_be_nullable(results->type))
        return vector_spread(batch->arena, results, present, batch->rows);
    /* No NULL will hide the other rows, so they get the default. */
    const Vector *both[] = { vector_defaults(batch->arena, batch->call->result, 1), results };
    u32 *places = ARENA_ARRAY(batch->arena, u32, batch->rows);
    for (u32 row = 0, next = 0; row < batch->rows; row++)
        places[row] = nulls[row] ? 0 : ++next;
    return vector_gather(batch->arena, vector_concat(batch->arena, batch->call->result, both, 2), places, batch->rows);
}

static const Vector *run_on_rows(const Batch *batch, const Type *type)
{
    Arena *arena = batch->arena;
    const u8 *nulls = NULL;
    for (u32 i = 0; !batch->call->function->takes_nulls && i < call_own_count(batch->call); i++)
        nulls = mask_or(arena, nulls, vector_nulls(arena, batch->arguments[i]), batch->rows);
    const Vector *result = nulls && batch->call->can_fail ? run_without_null_rows(batch, nulls) : run_kernel(batch);
    if (nulls && type->nullable)
        result = vector_with_nulls(arena, result, result->type,
                                   mask_or(arena, nulls, vector_nulls(arena, result), batch->rows));
    return vector_retype(arena, result, type);
}

/* An argument whose codes all the arguments that are not constant share; a constant if they all are; else NULL. */
static const Vector *leading_argument(const Batch *batch)
{
    const Vector *leader = NULL;
    for (u32 i = 0; i < batch->call->count; i++) {
        const Vector *argument = batch->arguments[i];
        if (argument->form == VECTOR_FLAT)
            return NULL;
        if (!leader || leader->form == VECTOR_CONSTANT)
            leader = argument;
        else if (argument->codes &&
                 (argument->codes != leader->codes || argument->entries->rows != leader->entries->rows))
            return NULL;
    }
    return leader;
}

static const Vector *run_on_entries(const Batch *batch, const Type *type, const Vector *leader)
{
    Arena *arena = batch->arena;
    const Call *call = batch->call;
    bool prunes = call->can_fail || call->costly;
    const Vector *shape = prunes ? vector_prune_entries(arena, leader) : leader;
    u32 entries = shape->entries->rows;
    const Vector **arguments = new_arguments(batch);
    for (u32 i = 0; i < call->count; i++) {
        const Vector *argument = batch->arguments[i];
        if (argument == leader)
            arguments[i] = shape->entries;
        else if (argument->form == VECTOR_CONSTANT)
            arguments[i] = vector_slice(arena, argument, 0, entries);
        else
            arguments[i] = (prunes ? vector_prune_entries(arena, argument) : argument)->entries;
    }
    Batch fewer = with_arguments(batch, arguments, entries);
    const Vector *results = run_on_rows(&fewer, type);
    return shape->codes ? vector_with_entries(arena, shape, results) : vector_repeat(arena, results, 0, batch->rows);
}

/* Integers in a narrow range, as a dictionary of that range. Any other vector as it is. */
static const Vector *coded_if_narrow(Arena *arena, const Vector *values)
{
    Layout layout = values->type->layout;
    if (values->form != VECTOR_FLAT || values->nulls || !layout_is_native_integer(layout) || values->rows < TILE_ROWS)
        return values;
    i128 least;
    i128 greatest;
    integers_range(values->data, layout, values->rows, &least, &greatest);
    if (greatest - least >= values->rows / 4)
        return values;
    Vector *entries = vector_new(arena, values->type, (u32)(greatest - least) + 1);
    for (u32 i = 0; i < entries->rows; i++)
        vector_set_wide(entries, i, wide_of_i128(least + i));
    u32 *codes = ARENA_ARRAY(arena, u32, values->rows);
    numbers_convert(codes, LAYOUT_U32, values->data, layout, values->rows);
    for (size_t row = 0, rows = values->rows; row < rows; row++)
        codes[row] -= (u32)least;
    return vector_dictionary(arena, entries, codes, values->rows);
}

/* A costly function of one column of few integers need only run for each of those. */
static Batch with_narrow_argument_coded(const Batch *batch)
{
    const Vector **arguments = arena_copy(batch->arena, batch->arguments, batch->call->count * sizeof(Vector *));
    const Vector **varying = NULL;
    for (u32 i = 0; i < batch->call->count; i++) {
        if (arguments[i]->form == VECTOR_CONSTANT)
            continue;
        if (varying)
            return *batch;
        varying = &arguments[i];
    }
    if (varying)
        *varying = coded_if_narrow(batch->arena, *varying);
    return with_arguments(batch, arguments, batch->rows);
}

const Vector *apply_call(const Batch *batch, const Type *type)
{
    const Call *call = batch->call;
    bool varies = call->function->varies || (call->lambda && call->lambda->body->varies);
    Batch coded = call->costly && !varies ? with_narrow_argument_coded(batch) : *batch;
    const Vector *leader = varies ? NULL : leading_argument(&coded);
    u64 most_entries = batch->call->costly ? (u64)8 * batch->rows : batch->rows;
    if (leader && leader->entries->rows <= most_entries)
        return run_on_entries(&coded, type, leader);
    return run_on_rows(batch, type);
}
