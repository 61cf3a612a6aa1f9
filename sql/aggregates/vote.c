/* Functions that hold one value and compare each row with it. */
#include "runtime/column/row_binary.h"
#include "runtime/column/selection.h"
#include "sql/aggregates/cell.h"
#include "sql/aggregates/inputs.h"
#include "sql/aggregates/value_map.h"

#define DISPUTED UINT64_MAX

enum { MAJORITY, UNANIMOUS };

typedef struct {
    Cell value;
    u64 lead; /* 0 after a tie */
    bool has_value;
} Vote;

typedef struct {
    AggregateOps ops;
    int variant;
    const Type *type;
} VoteOps;

/* For MAJORITY this is Boyer and Moore's vote. */
INLINE void cast_votes(const VoteOps *self, const AggregateWork *work, Vote *vote, Str value, u64 count)
{
    bool agrees = vote->lead && strings_equal(cell_bytes(&vote->value), value);
    if (self->variant == UNANIMOUS && vote->lead) {
        vote->lead = agrees && count != DISPUTED ? vote->lead : DISPUTED;
    } else if (agrees) {
        vote->lead += count;
    } else if (vote->has_value && vote->lead >= count) {
        vote->lead -= count;
    } else {
        cell_set(&vote->value, work, value);
        vote->lead = count - vote->lead;
        vote->has_value = true;
    }
}

static void add(const AggregateOps *ops, const AggregateWork *work, States states, const Vector *const *arguments,
                u32 rows)
{
    if (!states.stride && ((const Vote *)states.base)->lead == DISPUTED)
        return;
    const Str *values = values_encode(work->arena, ((const VoteOps *)ops)->type, arguments[0]);
    for (u32 row = 0; row < rows; row++)
        cast_votes((const VoteOps *)ops, work, state_at(states, row), values[row], 1);
}

static void merge(const AggregateOps *ops, const AggregateWork *work, States into, States from, u32 count)
{
    for (u32 i = 0; i < count; i++) {
        const Vote *source = state_at(from, i);
        if (source->has_value)
            cast_votes((const VoteOps *)ops, work, state_at(into, i), cell_bytes(&source->value), source->lead);
    }
}

static void save(const AggregateOps *ops, const AggregateWork *work, const void *state, Buffer *out)
{
    const Vote *vote = state;
    buffer_add_varint(out, vote->lead);
    if (!vote->lead)
        buffer_add_byte(out, (char)vote->has_value);
    if (vote->has_value)
        buffer_add_sized(out, cell_bytes(&vote->value));
}

static void absorb(const AggregateOps *ops, const AggregateWork *work, void *state, Cursor *stored)
{
    const VoteOps *self = (const VoteOps *)ops;
    u64 lead = cursor_varint(stored);
    if (lead || cursor_u8(stored))
        cast_votes(self, work, state, value_key_read(work->arena, self->type, stored), lead);
}

static const Vector *finish(const AggregateOps *ops, const AggregateWork *work, States states, u32 count)
{
    const Vector *values = cells_load(work->arena, ((const VoteOps *)ops)->type, states, count);
    if (!ops->result->nullable)
        return values;
    u8 *nulls = arena_alloc(work->arena, count);
    for (u32 i = 0; i < count; i++)
        nulls[i] = ((const Vote *)state_at(states, i))->lead != 1;
    return vector_with_nulls(work->arena, values, ops->result, nulls);
}

static const AggregateOps *bind_vote(Context *context, const Signature *signature)
{
    const Type *type = signature->types[0];
    int variant = signature->function->variant;
    signature_expect(context, signature, 0, variant == MAJORITY || type_can_be_nullable(type),
                     "a type that can be Nullable");
    const Type *result = variant == MAJORITY ? type : type_nullable(context->shared, type);
    AggregateOps ops = { sizeof(Vote), add, merge, finish, result, save, absorb };
    return &ARENA_NEW(context->shared, VoteOps, ops, variant, type)->ops;
}

const Aggregate vote_aggregates[] = {
    { ABOUT("anyHeavy", "The value in more than half of the rows, if there is one.",
            "anyHeavy(least(number, 2)) FROM numbers(9)", "2"),
      1, 1, bind_vote, MAJORITY },
    { ABOUT("singleValueOrNull", "The value if all rows have the same, else NULL.",
            "singleValueOrNull(7) FROM numbers(3)", "7"),
      1, 1, bind_vote, UNANIMOUS },
    { { 0 } },
};
