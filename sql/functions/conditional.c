/* Functions that choose one of their arguments. */
#include "runtime/column/compare.h"
#include "sql/exec/mask.h"
#include "sql/functions/arguments.h"
#include "sql/functions/families.h"
#include "sql/functions/loops.h"

/* Copies the values where the mask is set. `step` is 0 for a constant and 1 otherwise. */
#define BLEND(Item)                                     \
    for (size_t i = 0; i < rows; i++) {                 \
        Item chosen = ((const Item *)values)[i * step]; \
        Item kept = ((Item *)out)[i];                   \
        ((Item *)out)[i] = mask[i] ? chosen : kept;     \
    }

INLINE void blend_with_step(void *restrict out, const u8 *mask, const void *values, size_t step, u32 width, size_t rows)
{
    if (width == 1)
        BLEND(u8)
    else if (width == 2)
        BLEND(u16)
    else if (width == 4)
        BLEND(u32)
    else if (width == 8)
        BLEND(u64)
    else if (width == 16)
        BLEND(u128)
    else
        BLEND(u256)
}

KERNEL void blend(void *restrict out, const u8 *mask, Operand values, u32 width, size_t rows)
{
    if (values.mask)
        blend_with_step(out, mask, values.data, 1, width, rows);
    else
        blend_with_step(out, mask, values.data, 0, width, rows);
}

/* The arguments are condition, value, ..., otherwise. */
typedef struct {
    const Batch *batch;
    u32 count;
    const u8 **masks; /* the last is all set */
    const Vector **values;
} Branches;

static void *blend_branches(const Branches *branches, const Operand *operands, u32 width)
{
    void *out = arena_array(branches->batch->arena, branches->batch->rows, width);
    u32 last = branches->count - 1;
    if (operands[last].mask)
        memcpy(out, operands[last].data, (size_t)branches->batch->rows * width);
    for (u32 i = branches->count - (operands[last].mask != 0); i-- > 0;)
        blend(out, branches->masks[i], operands[i], width, branches->batch->rows);
    return out;
}

/* A dictionary over the branches' values, one after another. */
static const Vector *choose_by_codes(const Branches *branches)
{
    const Batch *batch = branches->batch;
    Operand *codes = ARENA_ARRAY(batch->arena, Operand, branches->count);
    const Vector **pieces = ARENA_ARRAY(batch->arena, const Vector *, branches->count);
    u32 next = 0;
    for (u32 i = 0; i < branches->count; i++) {
        const Vector *value = branches->values[i];
        pieces[i] = value->entries ? value->entries : value;
        u32 *own = ARENA_ARRAY(batch->arena, u32, pieces[i]->rows);
        for (u32 row = 0; row < pieces[i]->rows; row++)
            own[row] = next++;
        codes[i] = (Operand){ own, operand_of(value).mask };
    }
    const Vector *entries = vector_concat(batch->arena, batch->call->result, pieces, branches->count);
    return vector_dictionary(batch->arena, entries, blend_branches(branches, codes, sizeof(u32)), batch->rows);
}

static const Vector *choose_by_values(const Branches *branches)
{
    static const u8 not_null = 0;
    const Batch *batch = branches->batch;
    const Type *type = batch->call->result;
    Operand *values = ARENA_ARRAY(batch->arena, Operand, branches->count);
    Operand *nulls = ARENA_ARRAY(batch->arena, Operand, branches->count);
    bool any_null = false;
    for (u32 i = 0; i < branches->count; i++) {
        const Vector *value = branches->values[i];
        const u8 *own_nulls = (value->entries ? value->entries : value)->nulls;
        values[i] = operand_of(value);
        nulls[i] = own_nulls ? (Operand){ own_nulls, values[i].mask } : (Operand){ &not_null, 0 };
        any_null = any_null || own_nulls;
    }
    return vector_over(batch->arena, type, blend_branches(branches, values, type->width),
                       any_null ? blend_branches(branches, nulls, 1) : NULL, batch->rows);
}

static const Vector *run_branches(const Batch *batch)
{
    Arena *arena = batch->arena;
    u32 count = batch->call->count / 2 + 1;
    Branches branches = { batch, count, ARENA_ARRAY(arena, const u8 *, count),
                          ARENA_ARRAY(arena, const Vector *, count) };
    bool all_constant = true;
    for (u32 i = 0; i < count; i++) {
        bool last = i + 1 == count;
        branches.masks[i] = last ? memset(arena_alloc(arena, batch->rows), 1, batch->rows)
                                 : mask_of_true(arena, batch->arguments[2 * i]);
        branches.values[i] = batch->arguments[2 * i + !last];
        all_constant = all_constant && branches.values[i]->form == VECTOR_CONSTANT;
    }
    Layout layout = batch->call->result->layout;
    bool by_codes = layout > LAYOUT_STRING || (layout == LAYOUT_STRING && all_constant);
    return by_codes ? choose_by_codes(&branches) : choose_by_values(&branches);
}

static bool is_condition(const Call *call, u32 index)
{
    return index % 2 == 0 && index + 1 < call->count;
}

static const Type *type_of_choice(Context *context, const Expr *const *values, u32 count)
{
    const Type *type = common_type_or_variant(context, values, count);
    return type_with_flags(context->shared, type, type->nullable, false);
}

/* Drops the branches that constant conditions rule out. */
static void drop_dead_branches(Call *call)
{
    u32 kept = 0;
    for (u32 i = 0; i < call->count; i++) {
        const Vector *constant = is_condition(call, i) ? call_constant(call, i) : NULL;
        bool taken = constant && !vector_is_null(constant, 0) && vector_integer(constant, 0);
        i += constant != NULL;
        if (constant && !taken)
            continue;
        call->types[kept] = call->types[i];
        call->arguments[kept++] = call->arguments[i];
        if (taken)
            break;
    }
    call->count = kept;
}

static void bind_branches(Context *context, Call *call)
{
    if (call->count % 2 == 0)
        fail(NUMBER_OF_ARGUMENTS_DOESNT_MATCH, "multiIf takes an odd number of arguments, not %u", call->count);
    Exprs values = { 0 };
    for (u32 i = 0; i < call->count; i++) {
        if (!is_condition(call, i)) {
            /* Only the type counts, without the LowCardinality that would show among a Variant's alternatives. */
            const Expr *value = call->arguments[i];
            LIST_ADD(context->arena, &values,
                     value->type->low_cardinality ? expr_default(context, call->types[i]) : value);
            continue;
        }
        call_expect(context, call, i, !type_is_float(call->types[i]), "an integer or a Bool");
        call_take_condition(context, call, i);
    }
    call->result = type_of_choice(context, values.items, values.count);
    /* A cast would drop a FixedString's padding, which ClickHouse keeps in a choice of two. */
    for (u32 i = 1; call->count == 3 && call->result->id == TYPE_STRING && i < 3; i++) {
        if (call->types[i]->id == TYPE_FIXED_STRING)
            call_set_argument(context, call, i,
                              EXPR_CALL_OF(context, "concat", call->arguments[i], expr_string(context, STR(""))));
    }
    drop_dead_branches(call);
    for (u32 i = 0; i < call->count; i++) {
        if (!is_condition(call, i))
            call_cast_argument(context, call, i, call->result);
    }
    call->takes_constants = true;
    if (call->count == 1)
        call->replacement = expr_cast(context, call->arguments[0], call->result, CAST_SQL);
}

static void bind_case(Context *context, Call *call)
{
    Exprs branches = { 0 };
    for (u32 i = 1; i < call->count; i++) {
        const Expr *argument = call->arguments[i];
        if (i % 2 == 1 && i + 1 < call->count)
            argument = EXPR_CALL_OF(context, "isNotDistinctFrom", call->arguments[0], argument);
        LIST_ADD(context->arena, &branches, argument);
    }
    call->replacement = expr_call(context, STR("multiIf"), branches.items, branches.count);
}

static const Vector *run_without_nulls(const Batch *batch)
{
    return vector_retype(batch->arena, batch->arguments[0], batch->call->result);
}

static void bind_without_nulls(Context *context, Call *call)
{
    call->result = type_plain(context->shared, call->types[0]);
}

/* Shows the values that NULLs hide, so its result is for rows known not to be NULL. */
static const Function without_nulls = { "assumeNotNull",    1, 1, bind_without_nulls, run_without_nulls,
                                        .takes_nulls = true };

/* Gives a result the LowCardinality that an ordinary function of the arguments would have. */
static const Expr *with_usual_cardinality(Context *context, const Call *call, const Expr *result)
{
    u32 varying = 0;
    bool low_cardinality = false;
    for (u32 i = 0; i < call->written_count; i++) {
        const Expr *value = call->written[i];
        varying += value->kind == EXPR_CONSTANT ? 0 : value->type->low_cardinality ? 1 : 2;
        low_cardinality = low_cardinality || value->type->low_cardinality;
    }
    const Type *type = result->type;
    low_cardinality = low_cardinality && varying <= 1 && type_is_scalar(type);
    return expr_cast(context, result, type_with_flags(context->shared, type, type->nullable, low_cardinality),
                     CAST_SQL);
}

static void bind_coalesce(Context *context, Call *call)
{
    Exprs branches = { 0 };
    const Expr *otherwise = expr_default(context, type_nullable(context->shared, type_of(TYPE_NOTHING)));
    bool settled = false;
    for (u32 i = 0; i < call->count && !settled; i++) {
        const Expr *value = call->arguments[i];
        if (type_has_own_null(value->type)) {
            LIST_ADD(context->arena, &branches, EXPR_CALL_OF(context, "isNotNull", value));
            LIST_ADD(context->arena, &branches, value);
        } else if (!value->type->nullable) {
            otherwise = value;
            settled = true;
        } else if (value->type->id != TYPE_NOTHING) {
            LIST_ADD(context->arena, &branches, EXPR_CALL_OF(context, "isNotNull", value));
            LIST_ADD(context->arena, &branches, expr_bind(context, &without_nulls, &value, 1));
        }
    }
    LIST_ADD(context->arena, &branches, otherwise);
    const Expr *result =
        branches.count > 1 ? expr_call(context, STR("multiIf"), branches.items, branches.count) : otherwise;
    call->replacement = with_usual_cardinality(context, call, result);
}

static void bind_null_if(Context *context, Call *call)
{
    const Expr *value = call->arguments[0];
    call_expect(context, call, 0, type_can_be_nullable(value->type), "of a type that can be Nullable");
    const Expr *null = expr_default(context, type_nullable(context->shared, value->type));
    const Expr *equal = EXPR_CALL_OF(context, "equals", value, call->arguments[1]);
    const Expr *result = EXPR_CALL_OF(context, "if", equal, null, value);
    const Type *type = type_with_flags(context->shared, result->type, true,
                                       equal->type->low_cardinality && type_is_scalar(result->type));
    call->replacement = expr_cast(context, result, type, CAST_SQL);
}

static const Vector *run_outranks(const Batch *batch)
{
    bool wants_greatest = *(const bool *)batch->call->data;
    u8 *truths = ARENA_ARRAY(batch->arena, u8, batch->rows);
    for (u32 row = 0; row < batch->rows; row++) {
        int order = value_compare(batch->arguments[0], row, batch->arguments[1], row, wants_greatest);
        truths[row] = wants_greatest ? order > 0 : order < 0;
    }
    return vector_over(batch->arena, batch->call->result, truths, NULL, batch->rows);
}

static void bind_outranks(Context *context, Call *call)
{
    const Type *type = common_type_of(context, call->arguments, call->count);
    for (u32 i = 0; i < call->count; i++)
        call_cast_argument(context, call, i, type_plain(context->shared, type));
    call->result = type_of(TYPE_UINT8);
}

/* Whether `a` is the better of the two. A NULL or NaN inside an array or a tuple loses in both directions. */
static const Expr *outranks(Context *context, const Call *call, const Expr *a, const Expr *b)
{
    static const bool directions[] = { false, true };
    static const Function nested[] = {
        { "outranksAsLeast", 2, 2, bind_outranks, run_outranks, &directions[false] },
        { "outranksAsGreatest", 2, 2, bind_outranks, run_outranks, &directions[true] },
    };
    if ((a->type->id != TYPE_ARRAY && a->type->id != TYPE_TUPLE) || type_holds_open(a->type) ||
        type_holds_open(b->type))
        return EXPR_CALL_OF(context, call->data, a, b);
    return expr_bind(context, &nested[strcmp(call->data, "less") != 0], (const Expr *[]){ a, b }, 2);
}

/* Pairs the arguments off, so that the expression is no deeper than it must be. */
static const Expr *extreme_of(Context *context, const Call *call, const Expr *const *values, u32 count)
{
    if (count == 1)
        return values[0];
    const Expr *a = extreme_of(context, call, values, count / 2);
    const Expr *b = extreme_of(context, call, values + count / 2, count - count / 2);
    const Expr *takes_a = outranks(context, call, a, b);
    /* ClickHouse passes over NaN, unless there are just two arguments. */
    if (call->count > 2 && type_is_float(b->type)) {
        const Expr *only_a_counts =
            EXPR_CALL_OF(context, "and", EXPR_CALL_OF(context, "isNaN", b), EXPR_CALL_OF(context, "isNotNull", a));
        takes_a = EXPR_CALL_OF(context, "or", takes_a, only_a_counts);
    }
    if (b->type->nullable)
        takes_a = EXPR_CALL_OF(context, "or", takes_a, EXPR_CALL_OF(context, "isNull", b));
    return EXPR_CALL_OF(context, "if", takes_a, a, b);
}

static void bind_extreme(Context *context, Call *call)
{
    /* Of two arguments, ClickHouse takes a Bool for the number that it is. */
    for (u32 i = 0; call->count == 2 && i < 2; i++) {
        if (call->types[i]->id == TYPE_BOOL && call->types[1 - i]->id != TYPE_NOTHING)
            call_cast_argument(context, call, i, type_with_flags_of(context, type_of(TYPE_UINT8), call->types[i]));
    }
    /* Where no type holds both, ClickHouse settles for Float64 or Int128. */
    bool numbers = true;
    bool any_float = false;
    bool two_words = call->count == 2 && call->types[0]->width == sizeof(u64) && call->types[1]->width == sizeof(u64);
    for (u32 i = 0; i < call->count; i++) {
        numbers = numbers && (type_is_native_number(call->types[i]) || call->types[i]->id == TYPE_DECIMAL);
        any_float = any_float || type_is_float(call->types[i]);
    }
    bool settles = numbers && !common_type_or_null(context, call->types, call->count);
    for (u32 i = 0; settles && i < call->count; i++) {
        const Type *type = type_of(any_float ? TYPE_FLOAT64 : TYPE_INT128);
        call_cast_argument(context, call, i, type_with_flags_of(context, type, call->types[i]));
    }
    /* This also refuses what `if` would make a Variant of. */
    const Type *common = common_type_of(context, call->arguments, call->count);
    /* Two of them may have no common type of their own. */
    for (u32 i = 0; call->count > 2 && type_is_integer(common) && i < call->count; i++)
        call_set_argument(context, call, i, expr_cast_values(context, call->arguments[i], common));
    bool strings = common->id == TYPE_STRING;
    for (u32 i = 0; strings && i < call->count; i++) {
        if (call->types[i]->id == TYPE_FIXED_STRING || call->types[i]->id == TYPE_ENUM)
            call_set_argument(context, call, i, expr_cast_values(context, call->arguments[i], type_of(TYPE_STRING)));
    }
    call->replacement = extreme_of(context, call, call->arguments, call->count);
    /* Of an Int64 and a UInt64, the lesser fits the first and the greater fits the second. */
    if (settles && !any_float && two_words) {
        const Type *word = type_integer(strcmp(call->data, "less") == 0, sizeof(u64));
        call->replacement = expr_cast_values(context, call->replacement, word);
    }
    call->replacement = with_usual_cardinality(context, call, call->replacement);
}

// clang-format off
const Function conditional_functions[] = {
    { "if", 3, 3, bind_branches, run_branches, .any_case = true, .takes_nulls = true, .drops_low_cardinality = true,
      .laziness = LAZY_BRANCHES,
      .doc = "The second argument if the first is true, else the third.", .example = { "if(2 > 1, 'a', 'b')", "a" } },
    { "multiIf", 3, ANY_COUNT, bind_branches, run_branches, .aliases = "caseWithoutExpression caseWithoutExpr",
      .takes_nulls = true,
      .drops_low_cardinality = true, .laziness = LAZY_BRANCHES,
      .doc = "The value after the first true condition, else the last argument.",
      .example = { "multiIf(0, 'a', 1, 'b', 'c')", "b" } },
    { "caseWithExpression", 4, ANY_COUNT, bind_case, .aliases = "caseWithExpr", .takes_nulls = true,
      .doc = "The value after the first candidate that equals the first argument, else the last argument.",
      .example = { "CASE 2 WHEN 1 THEN 'a' WHEN 2 THEN 'b' ELSE 'c' END", "b" } },
    { "coalesce", 0, ANY_COUNT, bind_coalesce, .any_case = true, .takes_nulls = true,
      .doc = "The first argument that is not NULL.", .example = { "coalesce(NULL, 2, 3)", "2" } },
    { "ifNull", 2, 2, bind_coalesce, .any_case = true, .takes_nulls = true,
      .doc = "The first argument, or the second if that is NULL.", .example = { "ifNull(NULL, 2)", "2" } },
    { "nullIf", 2, 2, bind_null_if, .any_case = true, .takes_nulls = true,
      .doc = "The first argument, or NULL if it equals the second.", .example = { "nullIf(1, 1)", "\\N" } },
    { "least", 1, ANY_COUNT, bind_extreme, .data = "less", .any_case = true, .takes_nulls = true,
      .doc = "The smallest argument that is not NULL.", .example = { "least(3, NULL, -1)", "-1" } },
    { "greatest", 1, ANY_COUNT, bind_extreme, .data = "greater", .any_case = true, .takes_nulls = true,
      .doc = "The largest argument that is not NULL.", .example = { "greatest('a', 'b')", "b" } },
    { 0 },
};
// clang-format on
