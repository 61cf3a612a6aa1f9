/* Functions that keep every row's two numbers, as order keys, and sort them at the end. */
#include <math.h>

#include "sql/aggregates/distributions.h"
#include "sql/aggregates/inputs.h"
#include "sql/aggregates/value_list.h"
#include "sql/exec/mask.h"

enum { MOST_OVERLAPS, BUSIEST_PLACE, COVERED_LENGTH, RANK_CORRELATION, RANK_TEST };

typedef struct {
    ListOps list;
    int variant;
    Layout layouts[2];
    int side; /* of RANK_TEST: 1 for 'greater', -1 for 'less', 0 for both */
    bool corrects_continuity;
} PointOps;

static const u8 *mask_of_nonempty(Arena *arena, const Pair *intervals, u32 count)
{
    u8 *mask = ARENA_ARRAY(arena, u8, count);
    for (u32 i = 0; i < count; i++)
        mask[i] = intervals[i].first != intervals[i].second;
    return mask;
}

static void add(const AggregateOps *ops, const AggregateWork *work, States states, const Vector *const *arguments,
                u32 rows)
{
    Arena *arena = work->arena;
    const Pair *points = pairs_of(arena, order_keys_of(arena, arguments[0]), order_keys_of(arena, arguments[1]), rows);
    const u8 *mask = mask_and(arena, mask_of_numbers(arena, arguments[0]), mask_of_numbers(arena, arguments[1]), rows);
    if (((const PointOps *)ops)->variant == COVERED_LENGTH)
        mask = mask_and(arena, mask, mask_of_nonempty(arena, points, rows), rows);
    value_lists_add(work, states, points, sizeof(Pair), mask, rows);
}

static u64 overlaps(const PointOps *self, Arena *arena, const Pair *intervals, u32 count)
{
    Pair *ends = ARENA_ARRAY(arena, Pair, elements_checked(2 * (u64)count));
    for (size_t i = 0; i < count; i++) {
        ends[2 * i] = (Pair){ intervals[i].first, true };
        ends[2 * i + 1] = (Pair){ intervals[i].second, false };
    }
    pairs_sort(arena, ends, 2 * count);
    i64 open = 0;
    i64 most = 0;
    u64 place = 0;
    for (u32 i = 0; i < 2 * count; i++) {
        open += ends[i].second ? 1 : -1;
        place = open > most ? order_key_word(ends[i].first, self->layouts[0]) : place;
        most = MAX(most, open);
    }
    return self->variant == MOST_OVERLAPS ? (u64)most : place;
}

static u64 covered_length(const PointOps *self, Arena *arena, Pair *intervals, u32 count)
{
    for (Pair *each = intervals; each < intervals + count; each++)
        *each = (Pair){ MIN(each->first, each->second), MAX(each->first, each->second) };
    pairs_sort(arena, intervals, count);
    u64 whole = 0;
    f64 real = 0;
    for (u32 i = 0; i < count;) {
        Pair run = intervals[i++];
        for (; i < count && intervals[i].first <= run.second; i++)
            run.second = MAX(run.second, intervals[i].second);
        whole += run.second - run.first;
        real += order_key_units(run.second, self->layouts[0]) - order_key_units(run.first, self->layouts[0]);
    }
    return layout_is_float(self->layouts[0]) ? load_u64(&real) : whole;
}

/* Each point becomes its second word, and twice the mean rank of its first. Returns the sum of t^3 - t over ties. */
static f64 rank_firsts(Arena *arena, Pair *points, u32 count)
{
    pairs_sort(arena, points, count);
    f64 ties = 0;
    for (u32 start = 0, end = 0; start < count; start = end) {
        while (end < count && points[end].first == points[start].first)
            end++;
        for (u32 i = start; i < end; i++)
            points[i] = (Pair){ points[i].second, (u64)start + end + 1 };
        f64 tied = end - start;
        ties += tied * tied * tied - tied;
    }
    return ties;
}

static f64 rank_correlation(Arena *arena, Pair *points, u32 count)
{
    rank_firsts(arena, points, count);
    rank_firsts(arena, points, count);
    f64 squares = 0;
    for (u32 i = 0; i < count; i++) {
        f64 gap = ((f64)points[i].first - (f64)points[i].second) / 2;
        squares += gap * gap;
    }
    return 1 - 6 * squares / (count * ((f64)count * count - 1));
}

static void rank_test(const PointOps *self, Arena *arena, Pair *points, u32 count, f64 *u, f64 *p)
{
    f64 ties = rank_firsts(arena, points, count);
    f64 firsts = 0;
    f64 ranks = 0;
    for (u32 i = 0; i < count; i++) {
        bool is_first = order_key_units(points[i].first, self->layouts[1]) == 0;
        firsts += is_first;
        ranks += is_first ? (f64)points[i].second / 2 : 0;
    }
    f64 n = count;
    f64 pairs = firsts * (n - firsts);
    *u = pairs > 0 ? ranks - firsts * (firsts + 1) / 2 : NAN;
    f64 excess = self->side ? self->side * (*u - pairs / 2) : fabs(*u - pairs / 2);
    f64 deviation = sqrt((1 - ties / (n * n * n - n)) * pairs * (n + 1) / 12);
    /* When every value ties, nothing tells the samples apart. */
    f64 z = deviation == 0 && pairs > 0 ? 0 : (excess - (self->corrects_continuity ? 0.5 : 0)) / deviation;
    *p = self->side ? normal_tail(z) : 2 * normal_tail(fabs(z));
}

static const Vector *finish(const AggregateOps *ops, const AggregateWork *work, States states, u32 count)
{
    const PointOps *self = (const PointOps *)ops;
    u64 *words = ARENA_ARRAY(work->arena, u64, count);
    f64 *reals = ARENA_ARRAY(work->arena, f64, 2 * (size_t)count);
    for (u32 i = 0; i < count; i++) {
        const ValueList *list = state_at(states, i);
        Pair *points = arena_copy(work->arena, list->items, list->count * sizeof(Pair));
        if (self->variant <= BUSIEST_PLACE)
            words[i] = overlaps(self, work->arena, points, list->count);
        else if (self->variant == COVERED_LENGTH)
            words[i] = covered_length(self, work->arena, points, list->count);
        else if (self->variant == RANK_CORRELATION)
            reals[i] = rank_correlation(work->arena, points, list->count);
        else
            rank_test(self, work->arena, points, list->count, &reals[i], &reals[count + i]);
    }
    return self->variant < RANK_CORRELATION ? vector_of_words(work->arena, ops->result, words, count)
                                            : vector_of_units(work->arena, ops->result, reals, count);
}

static const AggregateOps *bind_points(Context *context, const Signature *signature)
{
    const Type *const *types = signature->types;
    int variant = signature->function->variant;
    for (u32 i = 0; i < 2; i++)
        signature_expect(context, signature, i, types[i]->layout < NATIVE_LAYOUTS, "a number of at most 64 bits");
    bool are_bytes = types[0]->layout == LAYOUT_U8 && types[1]->layout == LAYOUT_U8;
    if (variant < RANK_CORRELATION)
        signature_expect(context, signature, 1, are_bytes || type_equal(types[0], types[1]), "the type of the first");
    Str side = parameter_text(signature, 0, "two-sided");
    PointOps *self =
        ARENA_NEW(context->shared, PointOps, list_ops(sizeof(Pair)), variant, { types[0]->layout, types[1]->layout },
                  str_is(side, "greater") - str_is(side, "less"), parameter_natural(signature, 1, true) != 0);
    if (!self->side && !str_is(side, "two-sided"))
        fail(BAD_ARGUMENTS, "The alternative must be 'two-sided', 'greater' or 'less'");
    const Type *real = type_of(TYPE_FLOAT64);
    const Type *results[] = { type_of(TYPE_UINT64), are_bytes ? type_of(TYPE_UINT8) : types[0],
                              type_is_float(types[0]) ? real : type_of(TYPE_UINT64), real,
                              type_named_tuple(context, "u_statistic p_value", (const Type *[]){ real, real }, 2) };
    self->list.ops.add = add;
    self->list.ops.finish = finish;
    self->list.ops.result = results[variant];
    return &self->list.ops;
}

const Aggregate point_aggregates[] = {
    { ABOUT("maxIntersections", "The most intervals, each a start and an end, that overlap at one place.",
            "maxIntersections(number, number + 2) FROM numbers(5)", "2"),
      2, 2, bind_points, MOST_OVERLAPS },
    { ABOUT("maxIntersectionsPosition", "The first place where the most intervals overlap.",
            "maxIntersectionsPosition(number, number + 2) FROM numbers(5)", "1"),
      2, 2, bind_points, BUSIEST_PLACE },
    { ABOUT("intervalLengthSum", "The length that intervals cover together.",
            "intervalLengthSum(number, number + 2) FROM numbers(5)", "6"),
      2, 2, bind_points, COVERED_LENGTH, .never_null = true },
    { ABOUT("rankCorr", "Spearman's correlation of ranks.", "rankCorr(number, number * number) FROM numbers(5)", "1"),
      2, 2, bind_points, RANK_CORRELATION },
    { ABOUT("mannWhitneyUTest", "Mann and Whitney's U and its p-value, for values and their sample, 0 or 1.",
            "round(mannWhitneyUTest(number, number % 2).2, 3) FROM numbers(7)", "0.86"),
      2, 2, bind_points, RANK_TEST, 2 },
    { { 0 } },
};
