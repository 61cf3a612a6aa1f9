/* Statistics of how often values occur. A pair of values is tallied as 32 bits of hash for each. */
#include <math.h>

#include "sql/aggregates/inputs.h"
#include "sql/aggregates/tally.h"

enum { ENTROPY, CRAMER, CRAMER_CORRECTED, CONTINGENCY, THEIL };

typedef struct {
    AggregateOps ops;
    int variant;
    u32 count;
} FrequencyOps;

static void add(const AggregateOps *ops, const AggregateWork *work, States states, const Vector *const *arguments,
                u32 rows)
{
    const FrequencyOps *self = (const FrequencyOps *)ops;
    if (self->variant == ENTROPY) {
        const u64 *words = fingerprints_of(work->arena, arguments, self->count);
        const u8 *counted = self->count == 1 ? mask_of_numbers(work->arena, arguments[0]) : NULL;
        for (u32 row = 0; row < rows; row++)
            tally_add(state_at(states, row), work, words[row], !counted || counted[row]);
        return;
    }
    const u64 *a = fingerprints_of(work->arena, arguments, 1);
    const u64 *b = fingerprints_of(work->arena, arguments + 1, 1);
    for (u32 row = 0; row < rows; row++)
        tally_add(state_at(states, row), work, sketch_hash64(a[row]) << 32 | (u32)sketch_hash64(b[row]), 1);
}

static f64 total_weight(const Tally *tally)
{
    f64 total = 0;
    for (u32 i = 0; i < tally->capacity; i++)
        total += (f64)tally->slots[i].second;
    return total;
}

static f64 entropy(const Tally *tally)
{
    f64 total = total_weight(tally);
    f64 bits = 0;
    for (u32 i = 0; i < tally->capacity; i++) {
        f64 share = (f64)tally->slots[i].second / total;
        bits -= share > 0 ? share * log2(share) : 0;
    }
    return bits;
}

static f64 association(int variant, const AggregateWork *scratch, const Tally *pairs)
{
    f64 total = total_weight(pairs);
    if (total < 2)
        return NAN;
    Tally a = { 0 };
    Tally b = { 0 };
    for (const Pair *pair = pairs->slots; pair < pairs->slots + pairs->capacity; pair++) {
        tally_add(&a, scratch, pair->first >> 32, pair->second);
        tally_add(&b, scratch, (u32)pair->first, pair->second);
    }
    /* Rounding could leave the share just outside 0 to 1. */
    if (variant == THEIL)
        return a.count < 2 ? 0 : fmin(fmax(1 - (entropy(pairs) - entropy(&b)) / entropy(&a), 0), 1);
    f64 sum = 0;
    for (const Pair *pair = pairs->slots; pair < pairs->slots + pairs->capacity; pair++) {
        if (pair->second)
            sum += (f64)pair->second * (f64)pair->second / (f64)tally_slot(&a, pair->first >> 32)->second /
                   (f64)tally_slot(&b, (u32)pair->first)->second;
    }
    f64 phi_squared = fmax(sum - 1, 0);
    f64 a_freedom = a.count - 1;
    f64 b_freedom = b.count - 1;
    if (variant == CONTINGENCY)
        return sqrt(phi_squared / (phi_squared + 1));
    if (variant == CRAMER_CORRECTED) {
        phi_squared = fmax(phi_squared - a_freedom * b_freedom / (total - 1), 0);
        a_freedom -= a_freedom * a_freedom / (total - 1);
        b_freedom -= b_freedom * b_freedom / (total - 1);
    }
    return sqrt(phi_squared / fmin(a_freedom, b_freedom));
}

static const Vector *finish(const AggregateOps *ops, const AggregateWork *work, States states, u32 count)
{
    int variant = ((const FrequencyOps *)ops)->variant;
    Context local = *work->context;
    local.shared = work->arena;
    Vector *result = vector_new(work->arena, ops->result, count);
    for (u32 i = 0; i < count; i++) {
        const Tally *tally = state_at(states, i);
        ((f64 *)result->data)[i] =
            variant == ENTROPY ? entropy(tally) : association(variant, &(AggregateWork){ &local, work->arena }, tally);
    }
    return result;
}

static const AggregateOps *bind_frequencies(Context *context, const Signature *signature)
{
    AggregateOps ops = { sizeof(Tally), add, tally_merge, finish, type_of(TYPE_FLOAT64), tally_save, tally_absorb };
    return &ARENA_NEW(context->shared, FrequencyOps, ops, signature->function->variant, signature->count)->ops;
}

#define ASSOCIATION(name, variant, doc, result)                                                        \
    {                                                                                                  \
        ABOUT(name, doc, "round(" name "(number % 4, number % 6), 3) FROM numbers(60)", result), 2, 2, \
            bind_frequencies, variant                                                                  \
    }

const Aggregate frequency_aggregates[] = {
    { ABOUT("entropy", "Shannon's entropy of the values, in bits.", "entropy(number % 4) FROM numbers(8)", "2"), 1,
      UINT32_MAX, bind_frequencies, ENTROPY },
    ASSOCIATION("cramersV", CRAMER, "Cramér's V: how closely two columns go together, from 0 to 1.", "0.577"),
    ASSOCIATION("cramersVBiasCorrected", CRAMER_CORRECTED, "As cramersV, with Bergsma's correction.", "0.512"),
    ASSOCIATION("contingency", CONTINGENCY, "Pearson's contingency coefficient of two columns.", "0.707"),
    ASSOCIATION("theilsU", THEIL, "Theil's U: the share of the first column's entropy that the second explains.",
                "0.5"),
    { { 0 } },
};
