/* Functions that keep one row's value: min, max, any, anyLast, argMin and argMax. */
#include "runtime/column/compare.h"
#include "runtime/column/row_binary.h"
#include "sql/aggregates/cell.h"
#include "sql/aggregates/inputs.h"
#include "sql/functions/number.h"

#define PREFETCH_ROWS 16

/* The state of min and max for native numbers. */
typedef struct {
    u8 value[8];
    u8 seen;
} Extreme;

#define TEMPLATE "sql/aggregates/extreme.inc"
#include "runtime/column/each_number.h"

/* The state of all the others. Without a separate key, the value is the key and the second cell is left out.
 * With a key that has leads, the lead of the best row so far follows the cells. */
typedef struct {
    u32 candidate; /* the best row of the current block, plus one; 0 between blocks */
    bool seen;
    Cell cells[2];
} Kept;

typedef enum { KEEP_SMALLEST, KEEP_LARGEST, KEEP_FIRST, KEEP_LAST } Keep;

typedef struct {
    AggregateOps ops;
    Keep keep;
    u32 count;
    const Type *types[2];
    bool has_leads;
} KeepOps;

static void add_numbers(const AggregateOps *ops, const AggregateWork *work, States states,
                        const Vector *const *arguments, u32 rows)
{
    static void (*const kernels[])(States, const void *, size_t, bool) = PER_NUMBER(add_numbers);
    const Vector *values = vector_flatten(work->arena, arguments[0]);
    kernels[values->type->layout](states, values->data, rows, ((const KeepOps *)ops)->keep == KEEP_LARGEST);
}

static void merge_numbers(const AggregateOps *ops, const AggregateWork *work, States into, States from, u32 count)
{
    static void (*const kernels[])(States, States, size_t, bool) = PER_NUMBER(merge_numbers);
    kernels[ops->result->layout](into, from, count, ((const KeepOps *)ops)->keep == KEEP_LARGEST);
}

static const Vector *finish_numbers(const AggregateOps *ops, const AggregateWork *work, States states, u32 count)
{
    const Type *type = ops->result;
    Vector *values = states_values(work->arena, type, states, count);
    /* Zero need not be a member of an Enum. */
    for (u32 i = 0; type->id == TYPE_ENUM && i < count; i++) {
        if (!((const Extreme *)state_at(states, i))->seen)
            vector_set_wide(values, i, wide_of_i128(type->members[0].value));
    }
    return values;
}

INLINE bool replaces(Keep keep, const Vector *later, u32 later_row, const Vector *earlier, u32 earlier_row)
{
    if (keep >= KEEP_FIRST)
        return keep == KEEP_LAST;
    int order = later->type->layout == LAYOUT_STRING
                    ? str_compare(vector_str(later, later_row), vector_str(earlier, earlier_row))
                    : value_compare(later, later_row, earlier, earlier_row, keep == KEEP_LARGEST);
    return keep == KEEP_LARGEST ? order > 0 : order < 0;
}

static States cells_of(States states, u32 cell)
{
    return (States){ states.base + offsetof(Kept, cells) + cell * sizeof(Cell), states.stride, states.ids };
}

/* The part of a key that is compared first. */
static const Type *leading_type(const Type *key)
{
    return key->id == TYPE_TUPLE && key->child_count && !key->nullable ? leading_type(key->children[0]) : key;
}

/* A word for each key. A key with a larger lead is better, so only equal leads need the keys themselves. */
static const u64 *leads_of(Arena *arena, const Vector *keys, Keep keep)
{
    while (keys->type->id == TYPE_TUPLE)
        keys = vector_flatten(arena, keys)->children[0];
    bool is_string = keys->type->layout == LAYOUT_STRING;
    u64 *leads = is_string ? ARENA_ARRAY(arena, u64, keys->rows) : (u64 *)order_keys_of(arena, keys);
    for (u32 row = 0; is_string && row < keys->rows; row++) {
        Str key = vector_str(keys, row);
        u64 past_end = key.size < sizeof(u64) ? UINT64_MAX >> 8 * key.size : 0;
        leads[row] = key.size ? __builtin_bswap64(load_u64(key.data)) & ~past_end : 0;
    }
    for (u32 row = 0; keep == KEEP_SMALLEST && row < keys->rows; row++)
        leads[row] = ~leads[row];
    const f64 *reals = type_is_float(keys->type) ? units_of(arena, keys) : NULL;
    for (u32 row = 0; reals && row < keys->rows; row++)
        leads[row] = isnan(reals[row]) ? 0 : reals[row] == 0 ? (u64)1 << 63 : leads[row];
    return leads;
}

/* Each state's best row in the block is found first, so that at most one value a state is decoded and stored. */
static void add_kept(const AggregateOps *ops, const AggregateWork *work, States states, const Vector *const *arguments,
                     u32 rows)
{
    const KeepOps *self = (const KeepOps *)ops;
    const Vector *keys = arguments[self->count - 1];
    u32 *ids = ARENA_ARRAY(work->arena, u32, rows);
    States touched = { states.base, states.stride, ids };
    u32 count = 0;
    if (self->keep == KEEP_FIRST && !states.ids)
        rows = 1;
    const u64 *leads = self->has_leads ? leads_of(work->arena, keys, self->keep) : NULL;
    for (u32 row = 0; row < rows; row++) {
        __builtin_prefetch(state_at(states, MIN(row + PREFETCH_ROWS, rows - 1)));
        Kept *kept = state_at(states, row);
        u64 *lead = (u64 *)(kept->cells + self->count);
        if (leads ? leads[row] < *lead : self->keep == KEEP_FIRST && kept->seen)
            continue;
        if (!kept->candidate)
            ids[count++] = states.ids ? states.ids[row] : 0;
        bool wins = leads && leads[row] > *lead;
        if (wins) {
            *lead = leads[row];
            kept->seen = false;
        }
        if (wins || !kept->candidate || replaces(self->keep, keys, row, keys, kept->candidate - 1))
            kept->candidate = row + 1;
    }
    u32 *contested = ARENA_ARRAY(work->arena, u32, count);
    u32 contests = 0;
    for (u32 i = 0; self->keep < KEEP_FIRST && i < count; i++) {
        contested[contests] = ids[i];
        contests += ((const Kept *)state_at(touched, i))->seen;
    }
    u32 key = self->count - 1;
    const Vector *stored = cells_load(work->arena, self->types[key],
                                      cells_of((States){ states.base, states.stride, contested }, key), contests);
    Buffer scratch = { work->arena };
    for (u32 i = 0, contest = 0; i < count; i++) {
        const Kept *soon = state_at(touched, MIN(i + PREFETCH_ROWS, count - 1));
        __builtin_prefetch(cell_bytes(&soon->cells[key]).data);
        Kept *kept = state_at(touched, i);
        u32 row = kept->candidate - 1;
        if (!kept->seen || replaces(self->keep, keys, row, stored, contest++)) {
            for (u32 cell = 0; cell < self->count; cell++)
                cell_store(&kept->cells[cell], work, &scratch, self->types[cell], arguments[cell], row);
        }
        kept->candidate = 0;
        kept->seen = true;
    }
}

static void merge_kept(const AggregateOps *ops, const AggregateWork *work, States into, States from, u32 count)
{
    const KeepOps *self = (const KeepOps *)ops;
    u32 *targets = ARENA_ARRAY(work->arena, u32, count);
    u32 *sources = ARENA_ARRAY(work->arena, u32, count);
    u32 seen = 0;
    for (u32 i = 0; i < count; i++) {
        targets[seen] = into.ids ? into.ids[i] : i;
        sources[seen] = from.ids ? from.ids[i] : i;
        seen += ((const Kept *)state_at(from, i))->seen;
    }
    into.ids = targets;
    from.ids = sources;
    const Vector *values[2];
    for (u32 cell = 0; cell < self->count; cell++)
        values[cell] = cells_load(work->arena, self->types[cell], cells_of(from, cell), seen);
    if (seen)
        add_kept(ops, work, into, values, seen);
}

static void save_kept(const AggregateOps *ops, const AggregateWork *work, const void *state, Buffer *out)
{
    const Kept *kept = state;
    buffer_add_byte(out, kept->seen);
    for (u32 cell = 0; kept->seen && cell < ((const KeepOps *)ops)->count; cell++)
        buffer_add_str(out, cell_bytes(&kept->cells[cell]));
}

static void absorb_kept(const AggregateOps *ops, const AggregateWork *work, void *state, Cursor *stored)
{
    const KeepOps *self = (const KeepOps *)ops;
    if (!cursor_u8(stored))
        return;
    const Vector *values[2];
    for (u32 cell = 0; cell < self->count; cell++) {
        Builder value = builder_start(work->arena, self->types[cell], 1);
        value_decode(&value, stored);
        values[cell] = builder_finish(&value);
    }
    add_kept(ops, work, (States){ state }, values, 1);
}

static const Vector *finish_kept(const AggregateOps *ops, const AggregateWork *work, States states, u32 count)
{
    return cells_load(work->arena, ops->result, cells_of(states, 0), count);
}

static const AggregateOps *bind_keep(Context *context, const Signature *signature)
{
    const Type *type = signature->types[0];
    u32 count = signature->count;
    KeepOps *self = ARENA_NEW(context->shared, KeepOps, .keep = signature->function->variant, count,
                              { type, signature->types[count - 1] });
    if (self->keep < KEEP_FIRST && type_holds_open(self->types[1]))
        signature_refuse(context, signature, count - 1, "values of one type");
    const Type *leading = leading_type(self->types[1]);
    self->has_leads = self->keep < KEEP_FIRST && !leading->nullable &&
                      (leading->layout < NATIVE_LAYOUTS || leading->layout == LAYOUT_STRING);
    if (count == 1 && self->keep < KEEP_FIRST && type->layout < NATIVE_LAYOUTS)
        self->ops = (AggregateOps){ sizeof(Extreme), add_numbers, merge_numbers, finish_numbers, type };
    else
        self->ops = (AggregateOps){ offsetof(Kept, cells) + count * sizeof(Cell) + self->has_leads * sizeof(u64),
                                    add_kept,
                                    merge_kept,
                                    finish_kept,
                                    type,
                                    save_kept,
                                    absorb_kept };
    return &self->ops;
}

static const Vector *finish_both(const AggregateOps *ops, const AggregateWork *work, States states, u32 count)
{
    Vector *pairs = vector_new(work->arena, ops->result, count);
    for (u32 cell = 0; cell < 2; cell++)
        pairs->children[cell] = cells_load(work->arena, ops->result->children[cell], cells_of(states, cell), count);
    return pairs;
}

static const AggregateOps *bind_keep_both(Context *context, const Signature *signature)
{
    KeepOps *self = arena_copy(context->shared, bind_keep(context, signature), sizeof *self);
    self->ops.finish = finish_both;
    self->ops.result = type_tuple(context->shared, self->types, NULL, 2);
    return &self->ops;
}

const Aggregate extreme_aggregates[] = {
    { { "min", .any_case = true, .doc = "The smallest value.", .example = { "min(number) FROM numbers(2, 3)", "2" } },
      1,
      1,
      bind_keep,
      KEEP_SMALLEST },
    { { "max", .any_case = true, .doc = "The largest value.", .example = { "max(number) FROM numbers(2, 3)", "4" } },
      1,
      1,
      bind_keep,
      KEEP_LARGEST },
    { { "any", "any_value first_value", .doc = "The first value met. Rows may come in any order.",
        .example = { "any(number) FROM numbers(2, 3)", "2" } },
      1,
      1,
      bind_keep,
      KEEP_FIRST },
    { { "anyLast", "last_value", .doc = "The last value met. Rows may come in any order.",
        .example = { "anyLast(number) FROM numbers(2, 3)", "4" } },
      1,
      1,
      bind_keep,
      KEEP_LAST },
    { ABOUT("any_respect_nulls", "The first value met, even if it is NULL.",
            "any_respect_nulls(nullIf(number, 0)) FROM numbers(3)", "\\N",
            .aliases = "anyRespectNulls first_value_respect_nulls firstValueRespectNulls any_value_respect_nulls "
                       "anyValueRespectNulls"),
      1, 1, bind_keep, KEEP_FIRST, .takes_nulls = true },
    { ABOUT("anyLast_respect_nulls", "The last value met, even if it is NULL.",
            "anyLast_respect_nulls(nullIf(number, 2)) FROM numbers(3)", "\\N",
            .aliases = "anyLastRespectNulls last_value_respect_nulls lastValueRespectNulls"),
      1, 1, bind_keep, KEEP_LAST, .takes_nulls = true },
    { { "argMin", "min_by", .doc = "The first argument in the row where the second is smallest.",
        .example = { "argMin(number, -number) FROM numbers(3)", "2" } },
      2,
      2,
      bind_keep,
      KEEP_SMALLEST },
    { { "argMax", "max_by", .doc = "The first argument in the row where the second is largest.",
        .example = { "argMax(number, -number) FROM numbers(3)", "0" } },
      2,
      2,
      bind_keep,
      KEEP_LARGEST },
    { ABOUT("argAndMin", "Both arguments in the row where the second is smallest.",
            "argAndMin(number, -number) FROM numbers(3)", "(2,-2)"),
      2, 2, bind_keep_both, KEEP_SMALLEST },
    { ABOUT("argAndMax", "Both arguments in the row where the second is largest.",
            "argAndMax(number, 5 - number) FROM numbers(3)", "(0,5)"),
      2, 2, bind_keep_both, KEEP_LARGEST },
    { { 0 } },
};
