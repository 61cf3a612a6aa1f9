/* groupArrayInsertAt. The state is a list with the first value put at each position, by value_encode(). */
#include "runtime/column/row_binary.h"
#include "sql/aggregates/inputs.h"
#include "sql/aggregates/value_list.h"
#include "sql/aggregates/value_map.h"
#include "sql/functions/cast.h"

#define LONGEST_ARRAY 0xffffff

typedef struct {
    AggregateOps ops;
    const Vector *filler;
    u64 length; /* 0: as long as needed */
} Placing;

static void check_position(u64 position)
{
    if (position >= LONGEST_ARRAY)
        fail(TOO_LARGE_ARRAY_SIZE, "groupArrayInsertAt makes arrays of at most %d elements", LONGEST_ARRAY);
}

/* Where a value for this position goes, or NULL if it is not kept. An empty place has no data. */
static Str *free_place(const Placing *self, const AggregateWork *work, ValueList *list, u64 position)
{
    if (self->length && position >= self->length)
        return NULL;
    check_position(position);
    if (position >= list->capacity)
        value_list_grow(list, work, position + 1 - list->count, sizeof(Str));
    Str *places = (Str *)list->items;
    while (list->count <= position)
        places[list->count++] = (Str){ 0 };
    return places[position].data ? NULL : &places[position];
}

static void put(const AggregateOps *ops, const AggregateWork *work, ValueList *list, u64 position, Str value)
{
    Str *place = free_place((const Placing *)ops, work, list, position);
    if (place)
        *place = str_copy(work->context->shared, value);
}

static void add(const AggregateOps *ops, const AggregateWork *work, States states, const Vector *const *arguments,
                u32 rows)
{
    if (!states.stride && arguments[1]->form == VECTOR_CONSTANT)
        rows = MIN(rows, 1);
    const u64 *positions = words_of(work->arena, vector_slice(work->arena, arguments[1], 0, rows));
    const Str *values =
        values_encode(work->arena, ops->result->children[0], vector_slice(work->arena, arguments[0], 0, rows));
    for (u32 row = 0; row < rows; row++)
        put(ops, work, state_at(states, row), positions[row], values[row]);
}

static void merge(const AggregateOps *ops, const AggregateWork *work, States into, States from, u32 count)
{
    for (u32 i = 0; i < count; i++) {
        ValueList *target = state_at(into, i);
        const ValueList *source = state_at(from, i);
        if (!target->count) {
            *target = *source;
            continue;
        }
        for (u32 position = source->count; position--;) {
            Str *place = free_place((const Placing *)ops, work, target, position);
            if (place)
                *place = ((const Str *)source->items)[position];
        }
    }
}

/* Each value after its position plus one, and then a zero. */
static void save(const AggregateOps *ops, const AggregateWork *work, const void *state, Buffer *out)
{
    const ValueList *list = state;
    const Str *places = (const Str *)list->items;
    for (u32 position = 0; position < list->count; position++) {
        if (places[position].data) {
            buffer_add_varint(out, position + 1);
            buffer_add_sized(out, places[position]);
        }
    }
    buffer_add_varint(out, 0);
}

static void absorb(const AggregateOps *ops, const AggregateWork *work, void *state, Cursor *stored)
{
    for (u64 after = cursor_varint(stored); after; after = cursor_varint(stored))
        put(ops, work, state, after - 1, value_key_read(work->arena, ops->result->children[0], stored));
}

static const Vector *finish(const AggregateOps *ops, const AggregateWork *work, States states, u32 count)
{
    const Placing *self = (const Placing *)ops;
    Builder arrays = builder_start(work->arena, ops->result, count);
    for (u32 i = 0; i < count; i++) {
        const ValueList *list = state_at(states, i);
        const Str *places = (const Str *)list->items;
        for (u32 position = 0; position < MAX(self->length, list->count); position++) {
            if (position < list->count && places[position].data) {
                Cursor bytes = cursor_over(places[position], LOGICAL_ERROR, "An aggregate state");
                value_decode(arrays.children, &bytes);
            } else {
                builder_add_row(arrays.children, self->filler, 0);
            }
        }
        builder_end_array(&arrays);
    }
    return builder_finish(&arrays);
}

static const AggregateOps *bind_insert_at(Context *context, const Signature *signature)
{
    const Type *type = signature->types[0];
    signature_expect_unsigned(context, signature, 1);
    Placing placing = {
        { sizeof(ValueList), add, merge, finish, type_array(context->shared, type), save, absorb },
        signature->parameters.count ? expr_cast(context, signature->parameters.items[0], type, CAST_INSERT)->value
                                    : vector_defaults(context->shared, type, 1),
        parameter_natural(signature, 1, 0),
    };
    check_position(placing.length);
    return arena_copy(context->shared, &placing, sizeof placing);
}

const Aggregate insert_at_aggregates[] = {
    { ABOUT("groupArrayInsertAt", "Puts values at positions from 0. The parameters are a filler and a length.",
            "groupArrayInsertAt(9)(number, number * 2) FROM numbers(3)", "[0,9,1,9,2]"),
      2, 2, bind_insert_at, 0, 2 },
    { { 0 } },
};
