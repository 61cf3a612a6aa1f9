#include "sql/formats/container/delivery.h"

typedef struct {
    Context *context;
    const Matches *matches;
    StoredBlock block;
    Arena *arena;
    const Vector **decoded; /* by slot */
} Delivery;

typedef struct {
    Delivery *delivery;
    Arena *arena;
    const Match *match;
    const u32 *rows;
    u32 count;
    bool *has_nulls;
    const Vector *result;
} Fetch;

static void run_fetch(void *data)
{
    Fetch *fetch = data;
    Delivery *delivery = fetch->delivery;
    const Match *match = fetch->match;
    Arena *arena = fetch->arena;
    AdaptRules rules = delivery->matches->rules;
    const Vector **decoded = &delivery->decoded[match->slot];
    if (!*decoded)
        *decoded = delivery->block.decode(delivery->block.state, delivery->arena, match->slot);
    const Vector *vector = match->part.size ? adapt_take_part(arena, *decoded, match->part, rules) : *decoded;
    vector = vector_gather(arena, vector, fetch->rows, fetch->count);
    if (!match->is_gap) {
        fetch->result = adapt(delivery->context, arena, vector, match->field->type, rules);
        return;
    }
    const u8 *nulls = vector_nulls(arena, vector);
    fetch->result = nulls ? vector_over(arena, type_of(TYPE_UINT8), nulls, NULL, fetch->count)
                          : vector_defaults(arena, type_of(TYPE_UINT8), fetch->count);
}

static const Vector *fetch_column(void *state, Arena *arena, u32 column, const u32 *rows, u32 count)
{
    Delivery *delivery = state;
    const Match *match = &delivery->matches->columns[column];
    Fetch fetch = { delivery, arena, match, rows, rows ? count : delivery->block.rows };
    if (match->constant)
        return vector_repeat(arena, match->constant, 0, fetch.count);
    origin_run(delivery->matches->origin, &match->field->name, run_fetch, &fetch);
    return fetch.result;
}

static void run_bounds(void *data)
{
    Fetch *fetch = data;
    const StoredBlock *block = &fetch->delivery->block;
    const Type *wanted = fetch->match->field->type;
    const Vector *bounds = block->bounds(block->state, fetch->arena, fetch->match->slot, fetch->has_nulls);
    /* A NULL that becomes a default may lie outside them. */
    if (bounds && (wanted->nullable || !*fetch->has_nulls))
        fetch->result = adapt_bounds(fetch->delivery->context, fetch->arena, bounds, wanted);
}

static const Vector *fetch_bounds(void *state, Arena *arena, u32 column, bool *has_nulls)
{
    Delivery *delivery = state;
    const Match *match = &delivery->matches->columns[column];
    Fetch fetch = { delivery, arena, match, .has_nulls = has_nulls };
    *has_nulls = true;
    if (!match->constant && !match->part.size && !match->is_gap)
        origin_run(delivery->matches->origin, &match->field->name, run_bounds, &fetch);
    return fetch.result;
}

bool deliver(Context *context, Pipe *pipe, const Matches *matches, StoredBlock block)
{
    Arena *arena = arena_child(context->arena);
    Delivery delivery = { context, matches, block, arena, ARENA_ZEROED(arena, const Vector *, matches->slots.count) };
    bool wants_more =
        pipe_push_lazy(pipe, &(LazyBlock){ &delivery, block.rows, fetch_column, block.bounds ? fetch_bounds : NULL });
    arena_destroy(arena);
    return wants_more;
}
