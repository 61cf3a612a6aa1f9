#include "sql/aggregates/wrappers.h"

#include "runtime/column/elements.h"
#include "runtime/column/selection.h"
#include "sql/exec/mask.h"

typedef struct {
    AggregateOps ops;
    const AggregateOps *inner; /* its state comes first */
    u32 argument_count;
    bool has_flag; /* a byte after that: whether any row was added */
    bool keeps_nulls;
} Wrapper;

static u8 *flag_at(const Wrapper *wrapper, States states, u32 row)
{
    return (u8 *)state_at(states, row) + wrapper->inner->size;
}

static void add_inner(const AggregateOps *ops, const AggregateWork *work, States states, const Vector *const *arguments,
                      u32 rows)
{
    const Wrapper *wrapper = (const Wrapper *)ops;
    wrapper->inner->add(wrapper->inner, work, states, arguments, rows);
    for (u32 row = 0; wrapper->has_flag && row < (states.ids ? rows : 1); row++)
        *flag_at(wrapper, states, row) = 1;
}

static void add_where(const Wrapper *wrapper, const AggregateWork *work, States states, const Vector *const *arguments,
                      u32 rows, const u8 *mask)
{
    if (mask && !wrapper->has_flag && ops_only_count(wrapper->inner)) {
        count_where(states, mask, rows);
        return;
    }
    Selection kept = mask_select(work->arena, mask, rows);
    if (kept.count == 0)
        return;
    const Vector **fewer = ARENA_ARRAY(work->arena, const Vector *, wrapper->argument_count);
    for (u32 i = 0; i < wrapper->argument_count; i++) {
        const Vector *plain = vector_retype(work->arena, arguments[i], type_plain(work->arena, arguments[i]->type));
        fewer[i] = vector_gather(work->arena, wrapper->keeps_nulls ? arguments[i] : plain, kept.rows, kept.count);
    }
    if (states.ids && kept.rows) {
        u32 *ids = ARENA_ARRAY(work->arena, u32, kept.count);
        gather_values(ids, states.ids, sizeof(u32), kept.rows, kept.count);
        states.ids = ids;
    }
    add_inner(&wrapper->ops, work, states, fewer, kept.count);
}

static void add_present(const AggregateOps *ops, const AggregateWork *work, States states,
                        const Vector *const *arguments, u32 rows)
{
    const Wrapper *wrapper = (const Wrapper *)ops;
    const u8 *nulls = NULL;
    for (u32 i = 0; i < wrapper->argument_count; i++)
        nulls = mask_or(work->arena, nulls, vector_nulls(work->arena, arguments[i]), rows);
    add_where(wrapper, work, states, arguments, rows, nulls ? mask_not(work->arena, nulls, rows) : NULL);
}

static void add_if(const AggregateOps *ops, const AggregateWork *work, States states, const Vector *const *arguments,
                   u32 rows)
{
    const Wrapper *wrapper = (const Wrapper *)ops;
    add_where(wrapper, work, states, arguments, rows, mask_of_true(work->arena, arguments[wrapper->argument_count]));
}

static void merge(const AggregateOps *ops, const AggregateWork *work, States into, States from, u32 count)
{
    const Wrapper *wrapper = (const Wrapper *)ops;
    wrapper->inner->merge(wrapper->inner, work, into, from, count);
    for (u32 i = 0; wrapper->has_flag && i < count; i++)
        *flag_at(wrapper, into, i) |= *flag_at(wrapper, from, i);
}

static const Vector *finish(const AggregateOps *ops, const AggregateWork *work, States states, u32 count)
{
    const Wrapper *wrapper = (const Wrapper *)ops;
    const Vector *values = wrapper->inner->finish(wrapper->inner, work, states, count);
    if (!wrapper->has_flag)
        return values;
    u32 *picked = ARENA_ARRAY(work->arena, u32, count);
    for (u32 i = 0; i < count; i++)
        picked[i] = *flag_at(wrapper, states, i) ? i : count;
    const Vector *choices[] = { values, vector_defaults(work->arena, ops->result, 1) };
    return vector_gather(work->arena, vector_concat(work->arena, ops->result, choices, 2), picked, count);
}

static void save(const AggregateOps *ops, const AggregateWork *work, const void *state, Buffer *out)
{
    const Wrapper *wrapper = (const Wrapper *)ops;
    ops_save(wrapper->inner, work, state, out);
    buffer_add(out, (const u8 *)state + wrapper->inner->size, wrapper->has_flag);
}

static void absorb(const AggregateOps *ops, const AggregateWork *work, void *state, Cursor *stored)
{
    const Wrapper *wrapper = (const Wrapper *)ops;
    ops_absorb(wrapper->inner, work, state, stored);
    if (wrapper->has_flag)
        *flag_at(wrapper, (States){ state }, 0) |= cursor_u8(stored);
}

/* Does just what the inner ops do. */
static Wrapper *wrap(Context *context, const AggregateOps *inner, u32 argument_count)
{
    AggregateOps ops = {
        inner->size, add_inner, merge, finish, inner->result, inner->save ? save : NULL, inner->save ? absorb : NULL
    };
    return ARENA_NEW(context->shared, Wrapper, ops, inner, argument_count);
}

static void add_flag(Wrapper *wrapper, const Type *result)
{
    wrapper->has_flag = true;
    wrapper->ops.size++;
    wrapper->ops.result = result;
}

const AggregateOps *ops_retyped(Context *context, const AggregateOps *inner, const Type *result)
{
    Wrapper *wrapper = wrap(context, inner, 0);
    wrapper->ops.result = result;
    return &wrapper->ops;
}

const AggregateOps *ops_or_default(Context *context, const AggregateOps *inner, const Type *result)
{
    Wrapper *wrapper = wrap(context, inner, 0);
    add_flag(wrapper, result);
    return &wrapper->ops;
}

const AggregateOps *ops_skipping_nulls(Context *context, const AggregateOps *inner, u32 argument_count, bool gives_null)
{
    Wrapper *wrapper = wrap(context, inner, argument_count);
    wrapper->ops.add = add_present;
    if (gives_null)
        add_flag(wrapper, type_nullable(context->shared, inner->result));
    return &wrapper->ops;
}

const AggregateOps *ops_conditional(Context *context, const AggregateOps *inner, u32 argument_count)
{
    Wrapper *wrapper = wrap(context, inner, argument_count);
    wrapper->ops.add = add_if;
    wrapper->keeps_nulls = true;
    return &wrapper->ops;
}

static void add_nothing(const AggregateOps *ops, const AggregateWork *work, States states,
                        const Vector *const *arguments, u32 rows)
{
}

static void merge_nothing(const AggregateOps *ops, const AggregateWork *work, States into, States from, u32 count)
{
}

static const Vector *finish_default(const AggregateOps *ops, const AggregateWork *work, States states, u32 count)
{
    return vector_defaults(work->arena, ops->result, count);
}

const AggregateOps *ops_constant(Context *context, const Type *result)
{
    return ARENA_NEW(context->shared, AggregateOps, 0, add_nothing, merge_nothing, finish_default, result);
}

static const Vector *finish_as_states(const AggregateOps *ops, const AggregateWork *work, States states, u32 count)
{
    Vector *result = vector_new(work->arena, ops->result, count);
    size_t width = ops->result->width;
    for (u32 i = 0; width && i < count; i++)
        copy_words((u8 *)result->data + i * width, state_at(states, i), width);
    return result;
}

const AggregateOps *ops_giving_states(Context *context, const AggregateOps *inner)
{
    Wrapper *wrapper = wrap(context, inner, 0);
    wrapper->ops.finish = finish_as_states;
    wrapper->ops.gives_states = true;
    wrapper->ops.result = type_opaque(context->shared, ROUND_UP(inner->size, sizeof(u64)));
    return &wrapper->ops;
}

static void add_states(const AggregateOps *ops, const AggregateWork *work, States states,
                       const Vector *const *arguments, u32 rows)
{
    const Vector *given = vector_flatten(work->arena, arguments[0]);
    States from = { given->data, given->type->width };
    if (!ops->save || !work->context->query->spilled_bytes) {
        merge(ops, work, states, from, rows);
        return;
    }
    /* States that were read back from disk end with their block, so their memory cannot be taken over. */
    Buffer bytes = { work->arena };
    for (u32 row = 0; row < rows; row++) {
        bytes.size = 0;
        ops->save(ops, work, state_at(from, row), &bytes);
        Cursor stored = cursor_over(buffer_finish(&bytes), LOGICAL_ERROR, "A state");
        ops->absorb(ops, work, state_at(states, row), &stored);
    }
}

const AggregateOps *ops_taking_states(Context *context, const AggregateOps *inner)
{
    Wrapper *wrapper = wrap(context, inner, 1);
    wrapper->ops.add = add_states;
    return &wrapper->ops;
}

static const Vector *finish_saved(const AggregateOps *ops, const AggregateWork *work, States states, u32 count)
{
    Vector *result = vector_new(work->arena, ops->result, count);
    Buffer bytes = { work->arena };
    for (u32 i = 0; i < count; i++) {
        bytes.size = 0;
        buffer_add_byte(&bytes, STATE_VERSION);
        ops_save(ops, work, state_at(states, i), &bytes);
        ((Str *)result->data)[i] = str_copy(work->arena, (Str){ bytes.data, bytes.size });
    }
    return result;
}

const AggregateOps *ops_saving(Context *context, const AggregateOps *inner, const Type *result)
{
    Wrapper *wrapper = wrap(context, inner, 0);
    wrapper->ops.finish = finish_saved;
    wrapper->ops.result = result;
    return &wrapper->ops;
}

/* States that are their own bytes are merged all at once. */
static void add_saved(const AggregateOps *ops, const AggregateWork *work, States states, const Vector *const *arguments,
                      u32 rows)
{
    size_t stride = ops_stride(ops);
    u8 *plain = ops->absorb ? NULL : arena_zeroed(work->arena, rows, stride);
    for (u32 row = 0; row < rows; row++) {
        if (vector_str(arguments[0], row).size == 0)
            continue;
        Cursor stored = stored_state_open(vector_str(arguments[0], row));
        if (plain)
            memcpy(plain + row * stride, cursor_take(&stored, ops->size), ops->size);
        else
            ops->absorb(ops, work, state_at(states, row), &stored);
        cursor_expect(&stored, cursor_left(&stored) == 0, "it is too long");
    }
    if (plain)
        merge(ops, work, states, (States){ plain, stride }, rows);
}

const AggregateOps *ops_absorbing(Context *context, const AggregateOps *inner)
{
    Wrapper *wrapper = wrap(context, inner, 1);
    wrapper->ops.add = add_saved;
    return &wrapper->ops;
}

static void add_elements(const AggregateOps *ops, const AggregateWork *work, States states,
                         const Vector *const *arguments, u32 rows)
{
    Elements elements = elements_of(work->arena, arguments, ((const Wrapper *)ops)->argument_count, rows);
    u32 count = elements.values.rows;
    if (states.ids) {
        u32 *ids = ARENA_ARRAY(work->arena, u32, count);
        gather_values(ids, states.ids, sizeof(u32), elements.rows, count);
        states.ids = ids;
    }
    if (count)
        add_inner(ops, work, states, elements.values.columns, count);
}

const AggregateOps *ops_over_elements(Context *context, const AggregateOps *inner, u32 argument_count)
{
    Wrapper *wrapper = wrap(context, inner, argument_count);
    wrapper->ops.add = add_elements;
    return &wrapper->ops;
}
