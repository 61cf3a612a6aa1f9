#include "sql/engines/sampling.h"

#include <math.h>

#include "sql/engines/merge_tree/summary.h"
#include "sql/functions/arguments.h"

#define FINEST_DENOMINATOR 1e18

/* Exact, so that neighbouring samples neither overlap nor leave a gap. */
typedef struct {
    u64 numerator;
    u64 denominator;
} Ratio;

void sampling_check(const Table *table)
{
    const TableKey *key = &table->sampling_key;
    if (!table->definition->create.storage.sample_by)
        return;
    FOR_EACH (expr, key->exprs) {
        bool is_in_key = false;
        FOR_EACH (primary, table->primary_key.exprs)
            is_in_key |= expr_equal(*primary, *expr);
        if (!is_in_key)
            fail(BAD_ARGUMENTS, "SAMPLE BY %.*s must be in the primary key", STR_ARG(key->text));
    }
    const Type *type = key->exprs.count == 1 ? key->exprs.items[0]->type : NULL;
    if (!type || type->id > TYPE_UINT64 || type->nullable)
        fail(ILLEGAL_TYPE_OF_COLUMN_FOR_FILTER, "SAMPLE BY needs one unsigned integer of up to 64 bits, not (%.*s)",
             STR_ARG(key->text));
}

/* The shortest decimal that reads as this float, which is the one that was written. */
static Ratio decimal_ratio(f64 value)
{
    f64 denominator = 1;
    while (denominator < FINEST_DENOMINATOR && round(value * denominator) / denominator != value)
        denominator *= 10;
    f64 numerator = round(value * denominator);
    return (Ratio){ numerator < 0x1p64 ? (u64)numerator : UINT64_MAX, (u64)denominator };
}

static Ratio number_ratio(const Node *node)
{
    if (node_is_literal(node, LITERAL_NATURAL))
        return (Ratio){ node->literal.natural, 1 };
    if (!node_is_literal(node, LITERAL_FLOAT) || !(node->literal.real >= 0))
        fail(SYNTAX_ERROR, "SAMPLE and its OFFSET take a number that is not negative, or a fraction such as 1/10");
    return decimal_ratio(node->literal.real);
}

static Ratio written_ratio(const Node *node)
{
    if (!node)
        return (Ratio){ 0, 1 };
    if (!node_is_call(node, "divide") || node->arguments.count != 2)
        return number_ratio(node);
    Ratio above = number_ratio(node->arguments.items[0]);
    Ratio below = number_ratio(node->arguments.items[1]);
    Ratio ratio;
    if (!below.numerator || __builtin_mul_overflow(above.numerator, below.denominator, &ratio.numerator) ||
        __builtin_mul_overflow(above.denominator, below.numerator, &ratio.denominator))
        fail(ARGUMENT_OUT_OF_BOUND, "The fraction after SAMPLE divides by zero, or has too many digits");
    return ratio;
}

/* A number above 1 counts rows. */
static Ratio share_of(const Table *table, const Node *node)
{
    Ratio ratio = written_ratio(node);
    if (ratio.numerator <= ratio.denominator)
        return ratio;
    u64 rows = 0;
    FOR_EACH (part, table->stored.parts)
        rows += part->rows - summary_of(part).deleted_rows;
    u64 wanted = ratio.numerator / ratio.denominator;
    return wanted < rows ? (Ratio){ wanted, rows } : (Ratio){ 1, 1 };
}

/* (a + b) * 2^bits, rounded down. */
static u128 scaled_sum(Ratio a, Ratio b, u32 bits)
{
    u128 scaled_a = (u128)a.numerator << bits;
    u128 scaled_b = (u128)b.numerator << bits;
    bool carries =
        scaled_a % a.denominator * b.denominator >= (b.denominator - scaled_b % b.denominator) * a.denominator;
    return scaled_a / a.denominator + scaled_b / b.denominator + carries;
}

static const Expr *key_range(Context *context, const Expr *key, Ratio offset, Ratio size)
{
    u32 bits = 8 * key->type->width;
    u128 first = scaled_sum(offset, (Ratio){ 0, 1 }, bits);
    u128 end = MIN(scaled_sum(offset, size, bits), (u128)1 << bits);
    if (first >= end)
        return expr_integer(context, type_of(TYPE_UINT8), false);
    const Type *type = type_of(key->type->id);
    return EXPR_CALL_OF(context, "and",
                        EXPR_CALL_OF(context, "greaterOrEquals", key, expr_integer(context, type, first)),
                        EXPR_CALL_OF(context, "lessOrEquals", key, expr_integer(context, type, end - 1)));
}

Sampling sampling_resolve(Context *context, const Table *table, const TableSource *source)
{
    if (!source->sample)
        return (Sampling){ table };
    Ratio size = share_of(table, source->sample);
    Ratio offset = share_of(table, source->sample_offset);
    bool is_whole = size.numerator == 0 || size.numerator == size.denominator;
    if (is_whole && offset.numerator)
        fail(ARGUMENT_OUT_OF_BOUND, "This SAMPLE takes the whole table, so it can have no OFFSET");
    if (is_whole)
        return (Sampling){ table };
    Table *sampled = arena_copy(context->shared, table, sizeof *table);
    sampled->sample_factor = (f64)size.denominator / (f64)size.numerator;
    return (Sampling){ sampled, key_range(context, table->sampling_key.exprs.items[0], offset, size) };
}
